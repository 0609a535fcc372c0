package calls

import (
	"maps"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/artifacts"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Ledger is the record of some agent calls. The zero Ledger has none. Its
// methods copy what they change, so a copy of a Ledger is a snapshot.
type Ledger struct {
	// Count is the number of calls that were started.
	Count   int
	Running []Call
	Spend   map[roles.Role]Spend
	// Limits holds the rate limit or the outage that each agent last ran into.
	Limits map[string]Limit
	// Reroutes are the agents that the user has chosen over the configured ones.
	Reroutes map[Assignee]config.AgentChoice

	threads map[Assignee]Thread
	// setupWait is the outage that a setup last ran into.
	setupWait OutageWait
}

// Thread lists an assignee's finished calls that nothing has been decided on yet.
type Thread []Call

// Replies lists the reports that the agents gave.
func (t Thread) Replies() []string {
	var replies []string
	for _, call := range t {
		if call.Result.Outcome == Replied {
			replies = append(replies, call.Result.Report)
		}
	}
	return replies
}

// Last returns the last call that was not cut short, or the zero Call.
func (t Thread) Last() Call {
	for _, call := range slices.Backward(t) {
		if !call.Result.Outcome.CutShort() {
			return call
		}
	}
	return Call{}
}

// failures counts the failed calls since the last reply, by agent and in all.
func (t Thread) failures() (byAgent map[string]int, total int) {
	byAgent = map[string]int{}
	for _, call := range slices.Backward(t) {
		if call.Result.Outcome == Replied {
			break
		}
		if !call.Result.Outcome.CutShort() {
			byAgent[call.Agent]++
			total++
		}
	}
	return byAgent, total
}

// Begin adds a running call.
func (l *Ledger) Begin(start Start, at time.Time) {
	l.Count++
	l.Running = immutable.Append(l.Running, Call{Start: start, Began: at})
}

// Finish counts what a running call cost, and returns the call. It joins no
// thread until Keep, since its result may no longer be wanted.
func (l *Ledger) Finish(id ID, result Result, at time.Time) Call {
	call, _ := l.Find(id)
	call.Result = result
	l.Running = slices.DeleteFunc(slices.Clone(l.Running), func(c Call) bool { return c.ID == id })
	l.Charge(call.Role, Spend{}.Add(result.Reply))
	l.Limits = immutable.Set(l.Limits, call.Agent, l.Limits[call.Agent].after(result.Reply, at))
	return call
}

// Charge adds to what a role has spent.
func (l *Ledger) Charge(role roles.Role, spend Spend) {
	l.Spend = immutable.Set(l.Spend, role, l.Spend[role].Join(spend))
}

// Keep adds a finished call to its assignee's thread.
func (l *Ledger) Keep(call Call) {
	l.threads = immutable.Set(l.threads, call.Assignee, immutable.Append(l.threads[call.Assignee], call))
}

// Find returns a running call.
func (l Ledger) Find(id ID) (call Call, running bool) {
	if i := slices.IndexFunc(l.Running, func(c Call) bool { return c.ID == id }); i >= 0 {
		return l.Running[i], true
	}
	return Call{}, false
}

// Busy reports whether the assignee has a running call.
func (l Ledger) Busy(assignee Assignee) bool {
	return slices.ContainsFunc(l.Running, func(c Call) bool { return c.Assignee == assignee })
}

// Thread returns an assignee's thread. A driver that resumes finds there what the last one paid for.
func (l Ledger) Thread(assignee Assignee) Thread { return l.threads[assignee] }

// Clear ends the assignees' threads, so that their next calls start afresh.
func (l *Ledger) Clear(assignees ...Assignee) {
	l.ClearFunc(func(a Assignee) bool { return slices.Contains(assignees, a) })
}

// ClearStory ends all threads on a story.
func (l *Ledger) ClearStory(id backlog.StoryID) {
	l.ClearFunc(func(a Assignee) bool { return a.Story == id })
}

// ClearFunc ends the threads of the assignees that match.
func (l *Ledger) ClearFunc(match func(Assignee) bool) {
	l.threads = maps.Clone(l.threads)
	maps.DeleteFunc(l.threads, func(a Assignee, _ Thread) bool { return match(a) })
}

// Spent sums all finished calls.
func (l Ledger) Spent() Spend {
	var total Spend
	for _, role := range roles.All() {
		total = total.Join(l.Spend[role])
	}
	return total
}

// skipTime is how long a failing agent is passed over for a fallback.
const skipTime = 15 * time.Minute

// Limit is what keeps an agent from working.
type Limit struct {
	// Until is when a rate limit lifts, a plan renews, or the next try in an outage is due.
	Until time.Time
	// Outage is the network error, if that is what the wait is for.
	Outage string
	// Streak counts the calls that met a limit or an outage since the agent last replied.
	Streak int

	usedUp bool
	// failures counts the calls, for any assignee, that its CLI has failed since it last replied.
	failures     int
	skippedUntil time.Time
}

// after returns the limit once a call has ended.
func (l Limit) after(reply Reply, at time.Time) Limit {
	switch outcome := reply.Outcome; {
	case outcome == Replied:
		return Limit{Until: l.Until, Outage: l.Outage, usedUp: l.usedUp && at.Before(l.Until)}
	case outcome == Outage:
		l.Streak++
		if reply.RetryAt.After(l.Until) {
			l.Until = reply.RetryAt
			l.Outage = reply.Detail
			l.usedUp = false
		}
	case outcome.Limited():
		l.Outage = ""
		l.usedUp = outcome == PlanUsedUp || l.usedUp && at.Before(l.Until)
		l.Until = later(l.Until, reply.RetryAt)
		l.Streak++
	case outcome.NeedsUser():
		l.skippedUntil = at.Add(skipTime)
	case outcome == Failed, outcome == Disconnected:
		l.failures++
		if l.failures >= maxFailures {
			l.skippedUntil = at.Add(skipTime)
		}
	}
	return l
}

// awayUntil is until when a fallback does better. A brief rate limit is waited out instead.
func (l Limit) awayUntil() time.Time {
	if l.usedUp || l.Streak >= maxFailures {
		return later(l.Until, l.skippedUntil)
	}
	return l.skippedUntil
}

// ForgetFailures gives every agent another try, since the user may have fixed it.
func (l *Ledger) ForgetFailures() {
	for name, limit := range l.Limits {
		limit.failures, limit.skippedUntil = 0, time.Time{}
		if limit.Outage != "" {
			limit.Until, limit.Outage = time.Time{}, ""
		}
		l.Limits = immutable.Set(l.Limits, name, limit)
	}
	l.setupWait = OutageWait{}
}

// OutageWait is something that is down, and is waited for.
type OutageWait struct {
	// Agent is the one whose model is down. It is empty where a setup waits.
	Agent string `json:"agent,omitempty"`
	// Detail is the network error.
	Detail  string    `json:"detail"`
	RetryAt time.Time `json:"retry_at"`
}

// DelaySetup notes that a setup failed on a network error, and will run again.
func (l *Ledger) DelaySetup(detail string, retryAt time.Time) {
	l.setupWait = OutageWait{Detail: detail, RetryAt: later(retryAt, l.setupWait.RetryAt)}
}

// Outages lists what is down at a moment.
func (l Ledger) Outages(now time.Time) []OutageWait {
	var waits []OutageWait
	for _, agent := range slices.Sorted(maps.Keys(l.Limits)) {
		if limit := l.Limits[agent]; limit.Outage != "" && now.Before(limit.Until) {
			waits = append(waits, OutageWait{Agent: agent, Detail: limit.Outage, RetryAt: limit.Until})
		}
	}
	if now.Before(l.setupWait.RetryAt) {
		waits = append(waits, l.setupWait)
	}
	return waits
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Artifacts returns what the thread's calls left as evidence.
func (t Thread) Artifacts() (sets artifacts.Sets) {
	for _, call := range t {
		sets = sets.With(call.Result.Artifacts)
	}
	return sets
}
