package caller

import (
	"context"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
)

// Memory is the Store of work that is not resumed, and so needs no journal.
type Memory struct {
	note progress.Note

	mu      sync.Mutex
	budget  calls.Budget
	halt    *sprints.Stop
	changed chan struct{}
}

// NewMemory returns an empty ledger under the settings. note is told of calls that give no reply.
func NewMemory(settings config.Settings, note progress.Note) *Memory {
	return &Memory{note: note, budget: calls.Budget{Settings: settings}, changed: make(chan struct{})}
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
func (m *Memory) Begin(_ context.Context, draft calls.Start, complete func(calls.Request) (calls.Start, error)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.halt != nil {
		return m.halt
	}
	request := calls.Request{Budget: m.budget, Assignee: draft.Assignee}
	start, err := complete(request)
	if err == nil {
		m.budget.Begin(start, request.Limit(start.Agent), time.Now())
	}
	return err
}

// Finish implements Store.
func (m *Memory) Finish(_ context.Context, call calls.Start, conclude func(calls.Request) (calls.Result, string)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	result, halt := conclude(calls.Request{Budget: m.budget, Assignee: call.Assignee})
	m.budget.Keep(m.budget.Finish(call.ID, result, time.Now()))
	if halt != "" {
		m.halt = &sprints.Stop{Cause: sprints.CauseAgentFailed, Detail: halt}
	}
	if result.Outcome != calls.Replied {
		m.note.Printf("The call ended as %s. %s", result.Outcome, templates.Line(result.Detail))
	}
	close(m.changed)
	m.changed = make(chan struct{})
	return nil
}

// AwaitSetup implements Store.
func (m *Memory) AwaitSetup(ctx context.Context, delay sprints.SetupDelayed) error {
	return setupwait.Noting(m.note)(ctx, delay)
}
