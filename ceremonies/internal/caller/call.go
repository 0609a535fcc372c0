package caller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/roles"
)

const (
	// A limit that names no end is waited out for twice as long each time.
	firstLimitWait   = 15 * time.Second
	longestLimitWait = 15 * time.Minute
	// maxLimitStreak ends the waiting on an agent that never gets through.
	maxLimitStreak = 100
	// retroPatience is the longest that a retro waits for a limit to lift.
	retroPatience = 5 * time.Minute
)

// errNotYet means that a call waits for money, for a rate limit to lift or for an outage to pass.
var errNotYet = errors.New("not yet")

// call runs an agent once, between its two events.
func (t *Team) call(ctx context.Context, b brief) error {
	call := b.Call
	started, err := t.start(ctx, &call, b.started)
	if err != nil {
		return err
	}
	if started.Agent != b.resumer {
		call.Resume = nil
	}
	result, err := t.run(ctx, started, call)
	t.freeSlot()
	if err != nil {
		return leftOpen{err}
	}
	return t.afterOutage(ctx, started, result.Reply)
}

func (t *Team) run(ctx context.Context, started sprints.CallStarted, call job.Call) (calls.Result, error) {
	t.clock.count(+1)
	result, err := t.metered(ctx, call.ID, func(ctx context.Context) (calls.Result, error) { return t.runner.Call(ctx, call) })
	t.clock.count(-1)
	if err != nil {
		return result, fmt.Errorf("call the %s: %w", started.Assignee, err)
	}
	t.outages.pace(started, &result.Reply, awake.Now())
	return result, t.finish(ctx, started, result)
}

// leftOpen is why a call has no result in the journal. Only the next driver can
// collect one, so it hides its cause from callers that would try again.
type leftOpen struct{ error }

// start waits until the call may run, and returns with its event recorded and a slot taken.
func (t *Team) start(ctx context.Context, call *job.Call, started sprints.CallStarted) (sprints.CallStarted, error) {
	for {
		if err := t.takeSlot(ctx); err != nil {
			return started, err
		}
		_, changed := t.journal.Watch()
		var until time.Time
		err := t.journal.Decide(ctx, func(state sprints.State) (_ []sprints.Fact, err error) {
			route, ok := state.Route(started.Assignee, time.Now())
			if !ok || state.Assignment(started.Assignee) != started.Assignment {
				return nil, sprints.ErrStale
			}
			call.Agent, call.DefaultUSD = route.Agent, state.DefaultUSD
			if call.Deny, err = t.denyRules(ctx, state, route.Agent); err != nil {
				return nil, err
			}
			started.Agent, started.Model, started.Effort, started.Detour = route.Name, route.Agent.Model, route.Agent.Effort, route.Why
			started.ID = callID(state.Calls+1, started.Assignee)
			call.ID, until = started.ID, state.Limits[started.Agent].Until
			call.LimitUSD, err = t.admit(t.meter.addTo(state), started)
			call.Allowance = state.Allowance(started, call.LimitUSD)
			return []sprints.Fact{started}, err
		})
		if err == nil {
			return started, nil
		}
		t.freeSlot()
		if !errors.Is(err, errNotYet) {
			return started, err
		}
		wait(ctx, changed, until)
	}
}

func callID(n int, seat calls.Assignee) calls.ID {
	if seat.Story == "" {
		return calls.ID(fmt.Sprintf("%04d-%s", n, seat.Role))
	}
	return calls.ID(fmt.Sprintf("%04d-%s-%s", n, seat.Role, gitops.RefSafe(string(seat.Story))))
}

// admit returns what the call may spend, or why it cannot start now.
func (t *Team) admit(state sprints.State, call sprints.CallStarted) (limitUSD float64, err error) {
	if err := t.mayStart(state); err != nil {
		return 0, err
	}
	if stop := notWorthTheWait(state, call); stop != nil {
		return 0, stop
	}
	limitUSD, funded := state.Fund(call.Role)
	switch {
	case !funded && len(state.Running) == 0:
		return 0, &sprints.Stop{Cause: sprints.CauseBudget, Detail: state.Shortfall(call.Role, estimate.Needs(state))}
	case !funded, time.Now().Before(state.Limits[call.Agent].Until):
		return 0, errNotYet
	default:
		return limitUSD, nil
	}
}

// notWorthTheWait gives up on a retro's agent that is locked out, or away for
// long. Any other role would halt the sprint or be waited for, but audited work
// does not wait for its retro.
func notWorthTheWait(state sprints.State, call sprints.CallStarted) *sprints.Stop {
	if call.Role != roles.RetroWriter {
		return nil
	}
	stop, limited := &sprints.Stop{Cause: sprints.CauseAgentFailed, Role: call.Role}, 0
	for _, earlier := range state.Thread(call.Assignee) {
		switch outcome := earlier.Result.Outcome; {
		case earlier.Agent != call.Agent:
		case outcome == calls.LoginFailed:
			stop.Detail = earlier.Result.Detail
			return stop
		case outcome.Limited():
			limited++
		}
	}
	if limited >= sprints.MaxFailures || time.Until(state.Limits[call.Agent].Until) > retroPatience {
		stop.Detail = fmt.Sprintf("%s is rate-limited. `scrum retro` asks it again.", call.Agent)
		return stop
	}
	return nil
}

// wait returns when the state changes, or at a time that is still to come.
func wait(ctx context.Context, changed <-chan struct{}, until time.Time) {
	// Timers stand still while a laptop sleeps, so the wall clock is read again now and then.
	pause := time.Minute
	if left := time.Until(until); left > -time.Second {
		pause = min(max(left, 10*time.Millisecond), pause)
	}
	select {
	case <-ctx.Done():
	case <-changed:
	case <-time.After(pause):
	}
}

// finish records a call's result, and halts the sprint where calling again cannot help.
func (t *Team) finish(ctx context.Context, call sprints.CallStarted, result calls.Result) error {
	busy := t.clock.take()
	return t.journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		result, streak := result, state.Limits[call.Agent].Streak
		result.Reply = t.meter.addTo(state).Costed(call, result.Reply, time.Now())
		hopeless := ""
		switch result.Outcome {
		case calls.LoginFailed:
			if !state.HasStandIn(call, time.Now()) {
				hopeless = result.Detail
			}
		case calls.RateLimited, calls.PlanUsedUp:
			if result.RetryAt.IsZero() {
				result.RetryAt = time.Now().Add(min(firstLimitWait<<min(streak, 10), longestLimitWait))
			}
			if (streak+1)%maxLimitStreak == 0 {
				hopeless = fmt.Sprintf("%s was rate-limited %d times in a row.", call.Agent, streak+1)
			}
		}
		outbox := result.Outbox
		result.Outbox = nil
		facts := []sprints.Fact{sprints.CallFinished{ID: call.ID, Result: result, Busy: busy}}
		if len(outbox) > 0 && state.Wanted(call) {
			after, err := state.After(facts...)
			if err != nil {
				return nil, err
			}
			facts = append(facts, after.Posting(call.Assignee, outbox)...)
		}
		if hopeless != "" && !state.Finished() && call.Role != roles.RetroWriter {
			facts = append(facts, sprints.Halted{Stop: sprints.Stop{Cause: sprints.CauseAgentFailed, Detail: hopeless}})
		}
		return facts, nil
	})
}
