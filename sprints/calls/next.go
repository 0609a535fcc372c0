package calls

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

const (
	maxNudges = 2
	// A limit that names no end is waited out for twice as long each time.
	firstLimitWait   = 15 * time.Second
	longestLimitWait = 15 * time.Minute
	// maxLimitStreak ends the waiting on an agent that never gets through.
	maxLimitStreak = 100
	// optionalWait is the longest that an optional role waits for a limit to lift.
	optionalWait = 5 * time.Minute
)

// Request is all that decides an assignee's next call. Work outside a sprint
// needs only the Budget and the Assignee.
type Request struct {
	Budget
	Assignee
	Hints Hints
	// HeldBack is kept for calls that must be able to follow this one.
	HeldBack Cost
	// Sharers is how many such calls may come to run at once.
	Sharers int
}

// Action is what an assignee needs next.
type Action string

// The actions. The last three are stops.
const (
	// Answered means that the thread holds a usable report.
	Answered Action = "answered"
	// Ask starts a call with the task, and Nudge one that asks for what the report lacks.
	Ask   Action = "ask"
	Nudge Action = "nudge"
	// Wait is for a running call to end, a rate limit to lift or an outage to pass.
	Wait Action = "wait"

	NoVerdict   Action = "no-verdict"
	AgentFailed Action = "agent-failed"
	OverBudget  Action = "over-budget"
)

// Decision is an action, with what it takes.
type Decision struct {
	Action Action
	// Route and LimitUSD are those of the call to start.
	Route    config.Route
	LimitUSD float64
	// Until is when a wait is over, if time alone ends it.
	Until time.Time
	// Detail explains a stop.
	Detail string
}

// Next decides what the assignee needs. lack says what is missing from the
// replies in its thread, and is "" where they make a usable report.
func (r Request) Next(lack string, now time.Time) Decision {
	thread := r.Thread(r.Assignee)
	replies, last := len(thread.Replies()), thread.Last().Result
	route, routed := r.Route(now)
	switch {
	case replies > 0 && lack == "":
		return Decision{Action: Answered}
	case r.Busy(r.Assignee):
		return Decision{Action: Wait}
	case replies > maxNudges:
		detail := fmt.Sprintf("The %s was asked %d times, and its report still cannot be used: %s.\nTranscript: %s", r.Role, replies, lack, last.Log)
		return Decision{Action: NoVerdict, Detail: detail}
	case !routed:
		_, failures := thread.failures()
		detail := fmt.Sprintf("The %s failed %d times in a row: %s\nTranscript: %s", r.Role, failures, last.Detail, last.Log)
		return Decision{Action: AgentFailed, Detail: detail}
	}
	if detail, skip := r.notWorthWaiting(route.Name, now); skip {
		return Decision{Action: AgentFailed, Detail: detail}
	}
	limitUSD, funded := r.Fund()
	switch until := r.Limits[route.Name].Until; {
	case !funded && len(r.Running) == 0:
		return Decision{Action: OverBudget, Detail: r.Shortfall(r.needed().USD)}
	case !funded, now.Before(until):
		return Decision{Action: Wait, Until: until}
	case replies > 0:
		return Decision{Action: Nudge, Route: route, LimitUSD: limitUSD}
	default:
		return Decision{Action: Ask, Route: route, LimitUSD: limitUSD}
	}
}

// notWorthWaiting gives up on an optional role's agent that is locked out, or
// away for long. Any other role would halt the work or be waited for.
func (r Request) notWorthWaiting(agent string, now time.Time) (detail string, skip bool) {
	if !r.Role.Profile().Optional {
		return "", false
	}
	limited := 0
	for _, earlier := range r.Thread(r.Assignee) {
		switch outcome := earlier.Result.Outcome; {
		case earlier.Agent != agent:
		case outcome == LoginFailed:
			return earlier.Result.Detail, true
		case outcome.Limited():
			limited++
		}
	}
	if limited >= maxFailures || r.Limits[agent].Until.Sub(now) > optionalWait {
		return fmt.Sprintf("%s is rate-limited. `scrum retro` asks it again.", agent), true
	}
	return "", false
}

// Ended returns the reply of a running call as it is to be recorded. Where
// calling again cannot help and all work must halt, halt says why.
func (r Request) Ended(call Start, reply Reply, now time.Time) (_ Reply, halt string) {
	reply = r.Costed(call, reply, now)
	streak := r.Limits[call.Agent].Streak
	if reply.Outcome.Limited() && reply.RetryAt.IsZero() {
		reply.RetryAt = now.Add(min(firstLimitWait<<min(streak, 10), longestLimitWait))
	}
	switch {
	case r.Role.Profile().Optional:
	case reply.Outcome.NeedsUser() && !r.hasFallback(call.Agent, now):
		halt = reply.Detail
	case reply.Outcome.Limited() && (streak+1)%maxLimitStreak == 0:
		halt = fmt.Sprintf("%s was rate-limited %d times in a row.", call.Agent, streak+1)
	}
	return reply, halt
}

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
	// If no agent is available, the call waits for the one that is back first.
	return slices.MinFunc(routes, func(a, b config.Route) int {
		return later(r.Limits[a.Name].awayUntil(), now).Compare(later(r.Limits[b.Name].awayUntil(), now))
	}), true
}

// hasFallback reports whether another agent could take the call, now or after a limit.
func (r Request) hasFallback(agent string, now time.Time) bool {
	return slices.ContainsFunc(r.usableRoutes(), func(route config.Route) bool {
		return route.Name != agent && !now.Before(r.Limits[route.Name].skippedUntil)
	})
}
