package calls

import (
	"maps"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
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

// Begin adds a running call. limitUSD is what it may spend, if its agent takes a limit.
func (l *Ledger) Begin(start Start, limitUSD float64, at time.Time) {
	l.Count++
	l.Running = immutable.Append(l.Running, Call{Start: start, Began: at, limitUSD: limitUSD})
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
