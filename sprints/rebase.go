package sprints

import (
	"errors"
	"reflect"
	"slices"
	"time"
)

// Rebase is what becomes of a journal's own events when another clone's journal takes its place.
type Rebase struct {
	// Events follow the other journal's last, and record the Carried decisions there.
	Events  []Event
	Carried []Event
	// Conflicts are the user's decisions that cannot be carried over.
	Conflicts []Conflict
	// Unrelated means that the two are different sprints of one name, and
	// HasCalls that this one has agent calls which the other lacks.
	Unrelated, HasCalls bool
}

// Conflict is a decision of the user's, and why it does not apply in the other journal.
type Conflict struct {
	Event  Event
	Reason string
}

func (c Conflict) String() string { return c.Event.Command() + " (" + c.Reason + ")" }

// RebaseOnto makes the user's decisions that only this state has again, at the
// given time, after the other's events. What else only this state has is left
// for a driver to do again.
func (s State) RebaseOnto(other State, now time.Time) Rebase {
	ours, theirs := s.Events(), other.Events()
	shared := 0
	for shared < min(len(ours), len(theirs)) && reflect.DeepEqual(ours[shared], theirs[shared]) {
		shared++
	}
	rebase := Rebase{Unrelated: shared == 0 && len(ours) > 0}
	// These very events made s, so none fails.
	before, _ := State{}.Fold(ours[:shared]...)
	for _, event := range ours[shared:] {
		switch event.Fact.(type) {
		case CallStarted, CallFinished:
			rebase.HasCalls = true
		}
		if before.isDecision(event) {
			other = rebase.carry(event, before, other, theirs[shared:], now)
		}
		before, _ = before.Fold(event)
	}
	return rebase
}

// carry adds a decision that was made in the state before, and returns onto as that leaves it.
func (r *Rebase) carry(decision Event, before, onto State, theirs []Event, now time.Time) State {
	if r.Unrelated {
		r.Conflicts = append(r.Conflicts, Conflict{decision, "it was made in another sprint of that name"})
		return onto
	}
	facts, err := onto.redo(decision.Fact)
	var events []Event
	for _, fact := range facts {
		events = append(events, Event{Time: now, Actor: decision.Actor, Fact: fact})
	}
	after := onto
	if err == nil {
		after, err = onto.Apply(events...)
	}
	if err == nil && !reflect.DeepEqual(before.subjectOf(decision.Fact), onto.subjectOf(decision.Fact)) {
		err = errors.New("what it is about has changed there")
	}
	switch {
	case err == nil:
		r.Events, r.Carried = append(r.Events, events...), append(r.Carried, decision)
		return after
	case !slices.ContainsFunc(theirs, func(made Event) bool { return sameDecision(made.Fact, decision.Fact) }):
		r.Conflicts = append(r.Conflicts, Conflict{decision, err.Error()})
	}
	return onto
}

// isDecision reports whether the event that follows this state is one that the user chose.
func (s State) isDecision(event Event) bool {
	switch fact := event.Fact.(type) {
	// A driver records these four for the flags that it was given.
	case Reconfigured:
		return !reflect.DeepEqual(fact.Settings, s.Settings)
	case DeliveryChosen:
		return fact.Delivery != s.Delivery
	case Adopted:
		return fact.Origin == ""
	case PhaseMoved:
		return fact.Approved || event.Actor == User
	// These three only come with a decision, and redo works them out again.
	case GatesMeasured, PlanReturned:
		return false
	case StoryAdded:
		return fact.ByUser
	default:
		return event.Actor == User
	}
}

// redo returns the facts that record a decision in this state.
func (s State) redo(decision Fact) ([]Fact, error) {
	switch fact := decision.(type) {
	case Answered:
		return s.Answering(fact)
	case PhaseMoved:
		return append(s.Tallied(fact.To), fact), nil
	case Adopted:
		return nil, refuse("those commits are not on the other clone's branch: `scrum salvage` will have them")
	default:
		return []Fact{fact}, nil
	}
}

// sameDecision reports whether two facts decide the same, for whatever reasons.
func sameDecision(a, b Fact) bool {
	bare := func(fact Fact) Fact {
		switch f := fact.(type) {
		case Aborted:
			return Aborted{}
		case StoryCancelled:
			return StoryCancelled{Story: f.Story}
		case TrustChanged:
			return TrustChanged{From: f.From, To: f.To}
		case PhaseMoved:
			return PhaseMoved{From: f.From, To: f.To}
		default:
			return fact
		}
	}
	return reflect.DeepEqual(bare(a), bare(b))
}
