package caller

import (
	"context"
	"sync"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// meter holds what the running calls have consumed, which the journal learns only when they end.
type meter struct {
	mu       sync.Mutex
	readings map[calls.ID][]calls.Usage
}

func (m *meter) set(id calls.ID, attempts []calls.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.readings == nil {
		m.readings = map[calls.ID][]calls.Usage{}
	}
	m.readings[id] = attempts
}

// addTo returns the state with the readings of the calls that it has running.
func (m *meter) addTo(state sprints.State) sprints.State {
	m.mu.Lock()
	defer m.mu.Unlock()
	return state.Metered(m.readings)
}

// metered runs or collects a call, and ends it when all calls together have used up the budget.
func (t *Team) metered(ctx context.Context, id calls.ID, run func(context.Context) (calls.Result, error)) (calls.Result, error) {
	return job.Metered(ctx, func(attempts []calls.Usage) bool {
		t.meter.set(id, attempts)
		return t.meter.addTo(t.journal.State()).AtCap()
	}, run)
}
