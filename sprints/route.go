package sprints

import (
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

const (
	// MaxFailures is how many calls in a row an agent may fail before it is given up.
	MaxFailures = 3
	// attemptsBeforeEscalation is how often a story fails before a stronger model takes it.
	attemptsBeforeEscalation = 2
	// benchTime is how long a failing agent is passed over for a fallback.
	benchTime = 15 * time.Minute
)

// Route says who takes the seat's next call. The result is false when every
// agent that the configuration allows has failed that seat too often.
//
// It only ever returns an agent that the configuration names.
func (s State) Route(seat calls.Assignee, now time.Time) (config.Route, bool) {
	routes := slices.DeleteFunc(s.Candidates(seat), func(r config.Route) bool { return s.failures(seat, r.Name) >= MaxFailures })
	if len(routes) == 0 {
		return config.Route{}, false
	}
	// With nobody fit, the call waits for whoever is back first.
	return slices.MinFunc(routes, func(a, b config.Route) int {
		return later(s.Limits[a.Name].awayUntil(), now).Compare(later(s.Limits[b.Name].awayUntil(), now))
	}), true
}

// HasStandIn reports whether another agent than the call's could take its seat, now or after a limit.
func (s State) HasStandIn(call CallStarted, now time.Time) bool {
	return slices.ContainsFunc(s.Candidates(call.Assignee), func(r config.Route) bool {
		return r.Name != call.Agent && !now.Before(s.Limits[r.Name].benchedUntil) && s.failures(call.Assignee, r.Name) < MaxFailures
	})
}

// Candidates lists who may take a seat, best first.
func (s State) Candidates(seat calls.Assignee) []config.Route {
	c := s.Config
	casting, why := s.seated(seat), config.Detour("")
	_, pinned := s.Reroutes[seat]
	if story := s.Story(seat.Story); story != nil && seat.Role == roles.Implementer && !pinned {
		if specialist, ok := specialistFor(c, story); ok {
			casting, why = specialist.Over(casting), config.ToSpecialist
		}
		if c.Escalate != (config.AgentChoice{}) && story.failedAttempts() >= attemptsBeforeEscalation {
			casting, why = c.Escalate.Over(s.seated(seat)), config.ToStronger
		}
	}
	routes := []config.Route{c.Resolve(casting, seat.Role, why)}
	for _, fallback := range c.Fallback {
		if fallback.Agent != casting.Agent {
			routes = append(routes, c.Resolve(fallback.Over(c.DefaultChoice()), seat.Role, config.ToFallback))
		}
	}
	return routes
}

// failures counts an agent's failed calls on a seat since the last reply there.
func (s State) failures(seat calls.Assignee, agent string) int {
	n := 0
	for _, call := range s.Thread(seat) {
		switch outcome := call.Result.Outcome; {
		case outcome == calls.Replied:
			n = 0
		case call.Agent == agent && !outcome.CutShort():
			n++
		}
	}
	return n
}

func (s *Story) failedAttempts() int {
	n := 0
	for _, round := range s.Rounds {
		if round.Counts() && round.Setback != nil {
			n++
		}
	}
	return n
}

// specialistFor ignores a name that the user did not define: a design is an agent's text.
func specialistFor(c config.Config, story *Story) (config.Specialist, bool) {
	if story.Design == nil {
		return config.Specialist{}, false
	}
	specialist, ok := c.Specialists[strings.ToLower(story.Design.Specialist)]
	return specialist, ok
}
