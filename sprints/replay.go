package sprints

import (
	"iter"
	"slices"
	"time"
)

// moment links an event to the one before it, so that states share their past.
type moment struct {
	event    Event
	previous *moment
}

// Events lists the events that the state is the fold of, oldest first.
func (s State) Events() []Event {
	var events []Event
	for m := s.past; m != nil; m = m.previous {
		events = append(events, m.event)
	}
	slices.Reverse(events)
	return events
}

// transition is an event, between the states on either side of it.
type transition struct {
	Event
	before, after State
	// idle means that nothing drove the sprint since the event before.
	idle bool
}

// replay folds the state's events again. Its times never run backwards, whatever the clock did.
func (s State) replay() iter.Seq[transition] {
	return func(yield func(transition) bool) {
		var state State
		var latest time.Time
		events := s.Events()
		for i, event := range events {
			// These very events made s, so none fails.
			next, _ := state.Fold(event)
			latest = later(latest, event.Time)
			event.Time = latest
			if !yield(transition{event, state, next, state.atRest() || resumes(events[i:])}) {
				return
			}
			state = next
		}
	}
}

func (s State) atRest() bool {
	return s.ID == "" || s.prepared || s.Finished() || len(s.Running) == 0 && s.Standstill() != nil
}

// resumes reports whether a new driver's Resumed comes next, but for what the
// user did meanwhile and the results of the calls that the last driver left.
func resumes(events []Event) bool {
	for _, event := range events {
		switch event.Fact.(type) {
		case Resumed:
			return true
		case CallFinished, Reconfigured, Noticed:
		default:
			if event.Actor != User {
				return false
			}
		}
	}
	return false
}
