package calls

import (
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

const (
	// maxFailures is how many calls in a row an agent may fail before it is given up.
	maxFailures = 3
	// attemptsBeforeEscalation is how often a story fails before a stronger model takes it.
	attemptsBeforeEscalation = 2
)

// Hints are what a story says about who should implement it.
type Hints struct {
	// Specialist is an agent's text, so a name that the user did not define is ignored.
	Specialist     string
	FailedAttempts int
}

// Reroute gives an assignee to another agent, model or effort, and returns its new route.
func (l *Ledger) Reroute(c config.Config, assignee Assignee, to config.AgentChoice) config.Route {
	l.Reroutes = immutable.Set(l.Reroutes, assignee, to.Over(l.choice(c, assignee)))
	return c.Resolve(l.Reroutes[assignee], assignee.Role, "")
}

// choice is an assignee's agent before any specialist, escalation or fallback.
func (l Ledger) choice(c config.Config, assignee Assignee) config.AgentChoice {
	for _, key := range []Assignee{assignee, {Role: assignee.Role}} {
		if choice, rerouted := l.Reroutes[key]; rerouted {
			return choice
		}
	}
	return c.ChoiceFor(assignee.Role)
}

// Routes lists who may take an assignee's call, best first. The configuration names them all.
func (l Ledger) Routes(c config.Config, assignee Assignee, hints Hints) []config.Route {
	own := l.choice(c, assignee)
	choice, why := own, config.Detour("")
	if _, pinned := l.Reroutes[assignee]; assignee.Role == roles.Implementer && !pinned {
		if specialist, ok := c.Specialists[strings.ToLower(hints.Specialist)]; ok {
			choice, why = specialist.Over(own), config.ToSpecialist
		}
		if c.Escalate != (config.AgentChoice{}) && hints.FailedAttempts >= attemptsBeforeEscalation {
			choice, why = c.Escalate.Over(own), config.ToStronger
		}
	}
	routes := []config.Route{c.Resolve(choice, assignee.Role, why)}
	for _, fallback := range c.Fallback {
		if fallback.Agent != choice.Agent {
			routes = append(routes, c.Resolve(fallback.Over(c.DefaultChoice()), assignee.Role, config.ToFallback))
		}
	}
	return routes
}

// usableRoutes leaves out the agents that have failed this assignee too often.
func (r Request) usableRoutes() []config.Route {
	failures, _ := r.Thread(r.Assignee).failures()
	return slices.DeleteFunc(r.Routes(r.Config, r.Assignee, r.Hints), func(route config.Route) bool { return failures[route.Name] >= maxFailures })
}

// Route says who takes the call. The result is false when no agent is left.
func (r Request) Route(now time.Time) (config.Route, bool) {
	routes := r.usableRoutes()
	if len(routes) == 0 {
		return config.Route{}, false
	}
	// With nobody fit, the call waits for whoever is back first.
	return slices.MinFunc(routes, func(a, b config.Route) int {
		return later(r.Limits[a.Name].awayUntil(), now).Compare(later(r.Limits[b.Name].awayUntil(), now))
	}), true
}

// hasFallback reports whether another agent could take the call, now or after a limit.
func (r Request) hasFallback(agent string, now time.Time) bool {
	return slices.ContainsFunc(r.usableRoutes(), func(route config.Route) bool {
		return route.Name != agent && !now.Before(r.Limits[route.Name].benchedUntil)
	})
}
