package sprints

import (
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// CallStarted is recorded before an agent starts, so that no crash hides a call.
type CallStarted calls.Start

func (f CallStarted) validate(s *State) error {
	if s.Stops.Halt() != nil {
		return Refuse("%s is halted (%s), so no call starts", s.ID, s.Stops.Halt().Cause)
	}
	if !slices.Contains(roles.All(), f.Role) {
		return Refuse("unknown role %q", f.Role)
	}
	if _, running := s.Calls.Find(f.ID); running || s.Calls.Busy(f.Assignee) {
		return Refuse("%s is running already", f.Assignee)
	}
	if f.Story != "" {
		if story := s.Story(f.Story); story == nil || !story.Unfinished() || story.Step() == pipeline.StepRevert || story.Assignment != f.Assignment {
			return Refuse("%s has no work for an agent", f.Story)
		}
	}
	return nil
}

func (f CallStarted) apply(s *State, at time.Time) error {
	s.Calls.Begin(calls.Start(f), at)
	return nil
}

// CallFinished holds all that a call gave, so that it is never paid for again.
type CallFinished struct {
	ID     calls.ID     `json:"id"`
	Result calls.Result `json:"result"`
	// Busy is the time for which jobs have run since the last event that recorded it.
	Busy config.Duration `json:"busy,omitempty"`
}

func (f CallFinished) apply(s *State, at time.Time) error {
	if _, running := s.Calls.Find(f.ID); !running {
		return Refuse("call %s is not running", f.ID)
	}
	call := s.Calls.Finish(f.ID, f.Result, at)
	addBusy(s, f.Busy)

	if call.Story != "" {
		// A rewritten backlog may lack the story. The call is paid for all the same.
		if s.Story(call.Story) == nil {
			return nil
		}
		story, _ := s.edit(call.Story)
		story.Spend = story.Spend.Add(f.Result.Reply)
		if !s.Wanted(call.Start) {
			story.keepLateWork(call)
			return nil
		}
		if call.Role == roles.Implementer && story.Released() && story.Round().Claim == nil {
			story.last().takeWork(f.Result)
		}
		if story.Released() && !story.Round().Finished() {
			story.last().takeArtifacts(call)
		}
	}
	if f.Result.Outcome == calls.Replied {
		s.Messages.deliver(call)
	}
	s.Calls.Keep(call)
	return nil
}

// Wanted reports whether a call's result is still needed: its story has been
// neither reassigned nor dropped.
func (s State) Wanted(call calls.Start) bool {
	story := s.Story(call.Story)
	return call.Story == "" || story != nil && story.Assignment == call.Assignment && (!story.Dropped || story.Round().Removal)
}

// Withdrawn reports whether the user has taken a story from whoever began
// work on it: it has since been reassigned or dropped.
func Withdrawn(s State, began *Story) bool {
	now := s.Story(began.ID)
	return now == nil || now.Assignment != began.Assignment || now.Dropped && !began.Dropped
}

// Assignment is that of the assignee's story, if it has one.
func (s State) Assignment(assignee calls.Assignee) int {
	if story := s.Story(assignee.Story); story != nil {
		return story.Assignment
	}
	return 0
}

func addBusy(s *State, busy config.Duration) {
	if busy > 0 {
		now := s.Ceremony()
		s.Busy = immutable.Set(s.Busy, now, s.Busy[now]+busy)
	}
}

// CallRecounted replaces what a finished call's lost attempts consumed. A
// fleet's worker that was cut off can tell that only once it is back.
type CallRecounted struct {
	ID   calls.ID      `json:"id"`
	Lost []calls.Usage `json:"lost_usage"`
}

func (f CallRecounted) apply(s *State, _ time.Time) error {
	call, finished := FinishedCall(s.Events(), f.ID)
	if !finished {
		return Refuse("call %s has not finished", f.ID)
	}
	change := call.Recount(f.Lost)
	s.Calls.Charge(call.Role, change)
	if s.Story(call.Story) != nil {
		story, _ := s.edit(call.Story)
		story.Spend = story.Spend.Join(change)
	}
	return nil
}

// RecountFacts returns the fact that prices and counts a call's lost attempts
// anew, or none if that would change nothing.
func RecountFacts(s State, id calls.ID, lost []calls.Usage) []Fact {
	call, finished := FinishedCall(s.Events(), id)
	lost = call.PricedLost(s.Config.Prices, lost)
	if !finished || s.Finished() || call.Recount(lost) == (calls.Spend{}) {
		return nil
	}
	return []Fact{CallRecounted{ID: id, Lost: lost}}
}

// FinishedCall returns a call as it is counted now. It searches the events,
// since a recount is too rare to have every state keep all calls.
func FinishedCall(events []Event, id calls.ID) (call calls.Call, finished bool) {
	for _, event := range events {
		switch f := event.Fact.(type) {
		case CallStarted:
			if f.ID == id {
				call.Start = calls.Start(f)
			}
		case CallFinished:
			if f.ID == id {
				call.Result, finished = f.Result, true
			}
		case CallRecounted:
			if f.ID == id {
				call.Result.Lost = f.Lost
			}
		}
	}
	return call, finished
}

// SetupDelayed is a setup that failed in an outage, and will be run again.
type SetupDelayed struct {
	// Detail is the network error.
	Detail  string    `json:"detail"`
	RetryAt time.Time `json:"retry_at"`
}

func (f SetupDelayed) apply(s *State, _ time.Time) error {
	s.Calls.DelaySetup(f.Detail, f.RetryAt)
	return nil
}

// Outages lists what the sprint waits for at a moment. One that has stopped waits for nothing.
func (s State) Outages(now time.Time) []calls.OutageWait {
	if s.Stops.Halt() != nil || s.Finished() {
		return nil
	}
	return s.Calls.Outages(now)
}

// Rerouted gives a role, or a role on one lane, to another agent, model or
// effort from its next call on. It outlasts a reloaded configuration.
type Rerouted struct {
	calls.Assignee
	Choice config.AgentChoice `json:"route"`
	Reason string             `json:"reason,omitempty"`
}

func (f Rerouted) validate(s *State) error {
	if !slices.Contains(roles.All(), f.Role) {
		return Refuse("unknown role %.40q: use one of %s", f.Role, text.List(roles.All()))
	}
	if f.Choice == (config.AgentChoice{}) {
		return Refuse("a route needs an agent, a model or an effort")
	}
	if f.Story != "" {
		if _, err := requireOpenLane(s, f.Story); err != nil {
			return err
		}
		if f.Role != roles.TechLead && f.Role != roles.Implementer && !slices.Contains(s.Rules.Pipelines.Callers(), f.Role) {
			return Refuse("the %s works on no single lane: leave the lane out", f.Role)
		}
	}
	if f.Role == roles.Auditor {
		if err := requirePause(s, "replacing the auditor"); err != nil {
			return err
		}
		if strings.TrimSpace(f.Reason) == "" {
			return Refuse("the auditor is replaced only with a reason: add --reason")
		}
	}
	return requireChangeable(s)
}

func (f Rerouted) apply(s *State, at time.Time) error {
	what := string(f.Role) + " to " + s.Calls.Reroute(s.Config, f.Assignee, f.Choice).String()
	s.change(Change{Kind: ChangeRerouted, Story: f.Story, What: what, Reason: f.Reason, Time: at})
	return nil
}

// Budget returns the sprint's calls under its settings.
func (s State) Budget() calls.Budget { return calls.Budget{Ledger: s.Calls, Settings: s.Settings} }

// Request adds to the budget what only the sprint knows of an assignee's next call.
func (s State) Request(assignee calls.Assignee) calls.Request {
	request := calls.Request{Budget: s.Budget(), Assignee: assignee, Hints: s.Story(assignee.Story).Hints()}
	request.HeldBack = request.Likely(s.Closers(assignee.Role)...)
	request.Sharers = concurrentCalls(&s, request)
	return request
}

// Closers lists the roles that must still be called to close the sprint after this one.
func (s State) Closers(role roles.Role) []roles.Role {
	switch {
	case role == roles.RetroWriter, !s.IsSprint(), role == roles.GateMeasurer && s.Retro != nil:
		return nil
	case role == roles.Auditor, role == roles.ProductOwner && s.Reviewed, role == roles.GateMeasurer && s.audited:
		return retroAhead(s.Closing)
	default:
		return append([]roles.Role{roles.Auditor}, retroAhead(s.Closing)...)
	}
}

// retroAhead is empty for a sprint that has closed before, which gets no second retro call.
func retroAhead(c Closing) []roles.Role {
	if len(c.Tags) > 0 {
		return nil
	}
	return []roles.Role{roles.RetroWriter}
}

// concurrentCalls is how many calls like the requested one may come to run at once on the money that remains.
func concurrentCalls(s *State, r calls.Request) int {
	usd := r.Left().USD - r.HeldBack.USD
	if r.Role == roles.TechLead && s.Ceremony() == InPlanning {
		undesigned := s.Stories.where(func(story *Story) bool { return story.Step() == pipeline.StepDesign })
		return max(countAffordable(usd, r.Likely(r.Role).USD, min(len(undesigned), s.Config.MaxJobs)), 1)
	}
	possible := min(s.Config.Parallel, len(s.Stories.where((*Story).Unfinished)))
	// As in canFundLane, the last lane to start needs only its implementer's money.
	affordable := 1 + countAffordable(usd-r.Likely(roles.Implementer).USD, r.Likely(append(s.PipelineFor(&Story{}).Callers(), roles.Implementer)...).USD, possible)
	inProgress := s.Stories.where(func(story *Story) bool { return story.inProgress() && s.Runnable(story) })
	lanes := max(min(possible, max(affordable, len(inProgress))), 1)
	return lanes * max(len(s.Rules.Pipelines[pipeline.Full].StepOf(r.Role).Verdicts), 1)
}

// countAffordable returns how many times usd covers the price, up to a limit.
func countAffordable(usd, price float64, limit int) int {
	if usd >= price*float64(limit) || price == 0 {
		return limit
	}
	return int(max(usd, 0) / price)
}

// canFundLane reports whether the budget covers another implementer on top of what
// the active lanes still need. Money goes to finishing stories before starting more.
func canFundLane(s *State, active []backlog.StoryID) bool {
	budget := s.Budget()
	needed := budget.Committed().Plus(budget.Likely(append(s.Closers(roles.Implementer), roles.Implementer)...))
	for _, id := range active {
		needed = needed.Plus(budget.Likely(s.CallsAhead(s.Story(id))...))
	}
	return needed.Within(s.Config.Budget)
}

// CallsAhead lists the calls that a story needs and has not started, if it passes from here on.
func (s State) CallsAhead(story *Story) []roles.Role {
	p := s.PipelineFor(story)
	var ahead []roles.Role
	switch step := story.Step(); {
	case step == pipeline.StepDesign:
		ahead = append([]roles.Role{roles.TechLead, roles.Implementer}, p.Callers()...)
	case step == pipeline.StepQueued, step == pipeline.StepRework, step == pipeline.StepImplement:
		ahead = append([]roles.Role{roles.Implementer}, p.Callers()...)
	case story.Judging():
		ahead = story.Round().CallsFor(p.Steps...)
	}
	return slices.DeleteFunc(ahead, func(role roles.Role) bool {
		return role == roles.Implementer && story.Taken() || s.Calls.Busy(calls.Assignee{Role: role, Story: story.ID})
	})
}

// NeedsCall reports whether an assignee's report is still needed. It is not while an implementer
// waits for a reply to its question, or once another step has ended a reviewer's round.
func (s State) NeedsCall(assignee calls.Assignee) bool {
	switch story := s.Story(assignee.Story); {
	case story == nil:
		return true
	case assignee.Role == roles.Implementer:
		return s.Stops.Of(story.ID) == nil && s.Messages.OpenQuestion(story) == nil
	default:
		return assignee.Role.Profile().Review == "" || story.Judging()
	}
}
