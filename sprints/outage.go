package sprints

import (
	"maps"
	"slices"
	"time"
)

// OutageWait is something that is down, and is waited for.
type OutageWait struct {
	// Agent is the one whose model is down. It is empty where a setup waits.
	Agent string `json:"agent,omitempty"`
	// Detail is the network error.
	Detail  string    `json:"detail"`
	RetryAt time.Time `json:"retry_at"`
}

// Outages lists what is waited for at a moment.
func (s State) Outages(now time.Time) []OutageWait {
	if s.Halt != nil || s.Finished() {
		return nil
	}
	var waits []OutageWait
	for _, agent := range slices.Sorted(maps.Keys(s.Limits)) {
		if limit := s.Limits[agent]; limit.Outage != "" && now.Before(limit.Until) {
			waits = append(waits, OutageWait{Agent: agent, Detail: limit.Outage, RetryAt: limit.Until})
		}
	}
	if now.Before(s.setupWait.RetryAt) {
		waits = append(waits, s.setupWait)
	}
	return waits
}

// SetupDelayed is a setup that failed in an outage, and will be run again.
type SetupDelayed struct {
	// Detail is the network error.
	Detail  string    `json:"detail"`
	RetryAt time.Time `json:"retry_at"`
}

func (f SetupDelayed) apply(s *State, _ time.Time) error {
	s.setupWait = OutageWait{Detail: f.Detail, RetryAt: later(f.RetryAt, s.setupWait.RetryAt)}
	return nil
}
