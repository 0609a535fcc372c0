package caller

import (
	"context"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/messages"
)

// Store keeps the ledger of a Caller. It is safe for concurrent use.
type Store interface {
	// Watch returns an assignee's request, and a channel that closes when it is outdated.
	Watch(calls.Assignee) (calls.Request, <-chan struct{})
	// Begin records the call that complete makes of the draft, with no change to the ledger in between.
	Begin(ctx context.Context, draft calls.Start, complete func(calls.Request) (calls.Start, error)) error
	// Finish records a call's result as conclude returns it. With a reason to halt, no later call begins.
	Finish(ctx context.Context, call calls.Start, conclude func(calls.Request) (_ calls.Result, halt string)) error
	// Wanted reports whether a running call's result is still needed.
	Wanted(calls.Start) bool
	// AwaitSetup returns when a setup that failed in an outage is due again.
	AwaitSetup(context.Context, sprints.SetupDelayed) error
}

// Memory is the Store of calls that belong to no sprint, and that only this process makes.
type Memory struct {
	record func(context.Context, ...sprints.Fact) error

	mu      sync.Mutex
	budget  calls.Budget
	halt    *sprints.Stop
	changed chan struct{}
}

// NewMemory returns a store that starts from the budget. Each change goes to record first.
func NewMemory(budget calls.Budget, record func(context.Context, ...sprints.Fact) error) *Memory {
	return &Memory{record: record, budget: budget, changed: make(chan struct{})}
}

// Spent sums the finished calls.
func (m *Memory) Spent() calls.Spend {
	request, _ := m.Watch(calls.Assignee{})
	return request.Spent()
}

// Watch implements Store.
func (m *Memory) Watch(assignee calls.Assignee) (calls.Request, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return calls.Request{Budget: m.budget, Assignee: assignee}, m.changed
}

// Begin implements Store.
func (m *Memory) Begin(ctx context.Context, draft calls.Start, complete func(calls.Request) (calls.Start, error)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.halt != nil {
		return m.halt
	}
	start, err := complete(calls.Request{Budget: m.budget, Assignee: draft.Assignee})
	if err == nil {
		err = m.record(ctx, sprints.CallStarted(start))
	}
	if err == nil {
		m.budget.Begin(start, time.Now())
	}
	return err
}

// Finish implements Store.
func (m *Memory) Finish(ctx context.Context, call calls.Start, conclude func(calls.Request) (calls.Result, string)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	result, halt := conclude(calls.Request{Budget: m.budget, Assignee: call.Assignee})
	outbox := result.Outbox
	result.Outbox = nil
	facts := []sprints.Fact{sprints.CallFinished{ID: call.ID, Result: result}}
	for _, draft := range outbox[:min(len(outbox), messages.MaxOutbox)] {
		// Outside a sprint there is no story to write about, and no message to reply to.
		if draft.Clipped().Fault() == "" && draft.Story == "" && draft.ReplyTo == 0 {
			facts = append(facts, sprints.MessageSent{From: messages.Party(call.Role), Draft: draft})
		}
	}
	if err := m.record(ctx, facts...); err != nil {
		return err
	}
	m.budget.Keep(m.budget.Finish(call.ID, result, time.Now()))
	if halt != "" {
		m.halt = &sprints.Stop{Cause: sprints.CauseAgentFailed, Detail: halt}
	}
	close(m.changed)
	m.changed = make(chan struct{})
	return nil
}

// Wanted implements Store.
func (*Memory) Wanted(calls.Start) bool { return true }

// AwaitSetup implements Store.
func (m *Memory) AwaitSetup(ctx context.Context, delay sprints.SetupDelayed) error {
	if err := m.record(ctx, delay); err != nil {
		return err
	}
	return setupwait.WithNotes(nil)(ctx, delay)
}

// sprintStore keeps a ledger in a sprint's journal.
type sprintStore struct{ *Team }

func (s sprintStore) Watch(assignee calls.Assignee) (calls.Request, <-chan struct{}) {
	state, changed := s.journal.Watch()
	return state.Request(assignee), changed
}

func (s sprintStore) Begin(ctx context.Context, draft calls.Start, complete func(calls.Request) (calls.Start, error)) error {
	return s.journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		if state.Assignment(draft.Assignee) != draft.Assignment {
			return nil, sprints.ErrStale
		}
		if err := s.mayStart(state); err != nil {
			return nil, err
		}
		start, err := complete(state.Request(draft.Assignee))
		if IsStop(err, sprints.CauseBudget) {
			// The sprint can tell what all its work needs, and not only this call.
			err = &sprints.Stop{Cause: sprints.CauseBudget, Detail: estimate.Shortfall(state, draft.Role)}
		}
		return []sprints.Fact{sprints.CallStarted(start)}, err
	})
}

func (s sprintStore) Finish(ctx context.Context, call calls.Start, conclude func(calls.Request) (calls.Result, string)) error {
	busy := s.clock.take()
	return s.journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		result, halt := conclude(state.Request(call.Assignee))
		outbox := result.Outbox
		result.Outbox = nil
		facts := []sprints.Fact{sprints.CallFinished{ID: call.ID, Result: result, Busy: busy}}
		if len(outbox) > 0 && state.Wanted(call) {
			after, err := state.After(facts...)
			if err != nil {
				return nil, err
			}
			facts = append(facts, sprints.OutboxFacts(after, call.Assignee, outbox)...)
		}
		if halt != "" && !state.Finished() {
			facts = append(facts, sprints.Halted{Stop: sprints.Stop{Cause: sprints.CauseAgentFailed, Detail: halt}})
		}
		return facts, nil
	})
}

func (s sprintStore) Wanted(call calls.Start) bool { return s.journal.State().Wanted(call) }

// AwaitSetup shows the wait in the sprint's status, and ends it when the sprint halts.
func (s sprintStore) AwaitSetup(ctx context.Context, delay sprints.SetupDelayed) error {
	if err := s.journal.Record(ctx, delay); err != nil {
		return err
	}
	for ctx.Err() == nil && time.Now().Before(delay.RetryAt) {
		state, changed := s.journal.Watch()
		if halt := state.Stops.Halt(); halt != nil {
			return halt
		}
		wait(ctx, changed, delay.RetryAt)
	}
	return ctx.Err()
}
