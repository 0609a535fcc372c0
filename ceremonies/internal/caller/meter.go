package caller

import (
	"context"
	"sync"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints"
)

// meter holds what the running calls have consumed, which the journal learns only when they end.
type meter struct {
	mu       sync.Mutex
	readings map[sprints.CallID][]sprints.Usage
}

func (m *meter) set(id sprints.CallID, attempts []sprints.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.readings == nil {
		m.readings = map[sprints.CallID][]sprints.Usage{}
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
func (t *Team) metered(ctx context.Context, id sprints.CallID, run func(context.Context) (sprints.CallResult, error)) (sprints.CallResult, error) {
	return job.Metered(ctx, func(attempts []sprints.Usage) bool {
		t.meter.set(id, attempts)
		return t.meter.addTo(t.journal.State()).AtCap()
	}, run)
}
