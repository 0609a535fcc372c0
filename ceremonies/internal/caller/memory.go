package caller

import (
	"context"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/messages"
)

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
	request := calls.Request{Budget: m.budget, Assignee: draft.Assignee}
	start, err := complete(request)
	if err == nil {
		err = m.record(ctx, sprints.CallStarted(start))
	}
	if err == nil {
		m.budget.Begin(start, request.Limit(start.Agent), time.Now())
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

// AwaitSetup implements Store.
func (m *Memory) AwaitSetup(ctx context.Context, delay sprints.SetupDelayed) error {
	if err := m.record(ctx, delay); err != nil {
		return err
	}
	return setupwait.Noting(nil)(ctx, delay)
}
