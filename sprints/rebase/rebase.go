// Package rebase carries the user's decisions from one clone's journal over to another's.
package rebase

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/roadmap"
)

// Result is what becomes of a journal's own events when another clone's journal takes its place.
type Result struct {
	// Events follow the other journal's last, and record the Carried decisions there.
	Events  []sprints.Event
	Carried []sprints.Event
	// Conflicts are the user's decisions that cannot be carried over.
	Conflicts []Conflict
	// Unrelated means that the two are different sprints of one name, and
	// HasCalls that this one has agent calls which the other lacks.
	Unrelated, HasCalls bool
}

// Conflict is a decision of the user's, and why it does not apply in the other journal.
type Conflict struct {
	Event  sprints.Event
	Reason string
}

func (c Conflict) String() string { return Command(c.Event) + " (" + c.Reason + ")" }

// Onto repeats the user's decisions that only the local state has, at the given
// time, after the other's events. A driver redoes the rest of what only it has.
func Onto(local, other sprints.State, now time.Time) Result {
	ours, theirs := local.Events(), other.Events()
	rebase, shared := compare(ours, theirs)
	// These very events made the local state, so none fails.
	before, _ := sprints.State{}.Fold(ours[:shared]...)
	for _, event := range ours[shared:] {
		if isDecision(before, event) {
			other = rebase.carry(event, before, other, theirs[shared:], now)
		}
		before, _ = before.Fold(event)
	}
	return rebase
}

// PlanOnto is Onto for a master plan, whose only decisions are its settings and its trust.
func PlanOnto(local, other roadmap.State, now time.Time) Result {
	ours := local.Events()
	rebase, shared := compare(ours, other.Events())
	before, _ := roadmap.State{}.Fold(ours[:shared]...)
	for _, event := range ours[shared:] {
		after, _ := before.Fold(event)
		decided := func(s roadmap.State) any { return s.Settings }
		if _, isTrust := event.Fact.(sprints.TrustChanged); isTrust {
			decided = func(s roadmap.State) any { return s.Trust }
		}
		switch {
		case reflect.DeepEqual(decided(after), decided(before)), reflect.DeepEqual(decided(after), decided(other)), before.ID == "":
			// It is not a decision, or the other clone made it too.
		case rebase.Unrelated || !reflect.DeepEqual(decided(before), decided(other)):
			rebase.Conflicts = append(rebase.Conflicts, Conflict{event, "what it is about has changed there"})
		default:
			again := sprints.Event{Time: now, Actor: event.Actor, Fact: event.Fact}
			other, _ = other.Fold(again)
			rebase.Events = append(rebase.Events, again)
			rebase.Carried = append(rebase.Carried, event)
		}
		before = after
	}
	return rebase
}

// compare counts the events that two journals start with, and says what only ours has.
func compare(ours, theirs []sprints.Event) (_ Result, shared int) {
	for shared < min(len(ours), len(theirs)) && reflect.DeepEqual(ours[shared], theirs[shared]) {
		shared++
	}
	result := Result{Unrelated: shared == 0 && len(ours) > 0}
	for _, event := range ours[shared:] {
		switch event.Fact.(type) {
		case sprints.CallStarted, sprints.CallFinished:
			result.HasCalls = true
		}
	}
	return result, shared
}

// carry adds a decision that was made in the state before, and returns onto as that leaves it.
func (r *Result) carry(decision sprints.Event, before, onto sprints.State, theirs []sprints.Event, now time.Time) sprints.State {
	if r.Unrelated {
		r.Conflicts = append(r.Conflicts, Conflict{decision, "it was made in another sprint of that name"})
		return onto
	}
	facts, err := redo(onto, decision.Fact)
	var events []sprints.Event
	for _, fact := range facts {
		events = append(events, sprints.Event{Time: now, Actor: decision.Actor, Fact: fact})
	}
	after := onto
	if err == nil {
		after, err = onto.Apply(events...)
	}
	if err == nil && !reflect.DeepEqual(subjectOf(before, decision.Fact), subjectOf(onto, decision.Fact)) {
		err = errors.New("what it is about has changed there")
	}
	switch {
	case err == nil:
		r.Events = append(r.Events, events...)
		r.Carried = append(r.Carried, decision)
		return after
	case !slices.ContainsFunc(theirs, func(made sprints.Event) bool { return sameDecision(made.Fact, decision.Fact) }):
		r.Conflicts = append(r.Conflicts, Conflict{decision, err.Error()})
	}
	return onto
}

// isDecision reports whether the event that follows this state is one that the user chose.
func isDecision(s sprints.State, event sprints.Event) bool {
	switch fact := event.Fact.(type) {
	// A driver records these four for the flags that it was given.
	case sprints.Reconfigured:
		return !reflect.DeepEqual(fact.Settings, s.Settings)
	case sprints.DeliveryChosen:
		return fact.Delivery != s.Delivery
	case sprints.Adopted:
		return fact.Origin == ""
	case sprints.PhaseMoved:
		return fact.Approved || event.Actor == sprints.User
	// These three only come with a decision, and redo works them out again.
	case sprints.GatesMeasured, sprints.PlanReturned:
		return false
	case sprints.StoryAdded:
		return fact.ByUser
	default:
		return event.Actor == sprints.User
	}
}

// redo returns the facts that record a decision in this state.
func redo(s sprints.State, decision sprints.Fact) ([]sprints.Fact, error) {
	switch fact := decision.(type) {
	case sprints.Answered:
		return sprints.AnswerFacts(s, fact)
	case sprints.PhaseMoved:
		return append(sprints.ComputedGateFacts(s, fact.To), fact), nil
	case sprints.Adopted:
		return nil, errors.New("those commits are not on the other clone's branch: `scrum salvage` will have them")
	default:
		return []sprints.Fact{fact}, nil
	}
}

// sameDecision reports whether two facts decide the same, for whatever reasons.
func sameDecision(a, b sprints.Fact) bool {
	bare := func(fact sprints.Fact) sprints.Fact {
		switch f := fact.(type) {
		case sprints.Aborted:
			return sprints.Aborted{}
		case sprints.StoryCancelled:
			return sprints.StoryCancelled{Story: f.Story}
		case sprints.TrustChanged:
			return sprints.TrustChanged{From: f.From, To: f.To}
		case sprints.PhaseMoved:
			return sprints.PhaseMoved{From: f.From, To: f.To}
		default:
			return fact
		}
	}
	return reflect.DeepEqual(bare(a), bare(b))
}

// subjectOf returns what a decision relies on or replaces, beyond what its own
// rules check. The rules would let an answer lift a newer question, or a route
// replace one that the user set in another clone, so a decision is carried over
// only where its subject is the same.
func subjectOf(s sprints.State, decision sprints.Fact) any {
	switch f := decision.(type) {
	case sprints.Halted, sprints.Aborted, sprints.TrustChanged, sprints.SpecRebound, sprints.StoryAdded, sprints.StoriesReleased, sprints.IterationAsked, sprints.UpdateAsked:
		return nil
	case sprints.StoryCancelled:
		return storyOrZero(s, f.Story).Text
	case sprints.StoryReplanned:
		return storyOrZero(s, f.Spec.ID).Spec
	case sprints.StoryRecalled:
		return progressOf(s, f.Story)
	case sprints.StoryResolved:
		return progressOf(s, f.Story)
	case sprints.StoryTaken:
		return progressOf(s, f.Story)
	case sprints.StoryHandedIn:
		return progressOf(s, f.Story)
	case sprints.PullTakenOver:
		return progressOf(s, f.Story)
	case sprints.Answered:
		if f.Story == "" {
			answers := immutable.Filter(s.Decisions, func(d sprints.Decision) bool { return d.Story == "" })
			return []any{s.Stops.Of(""), len(answers)}
		}
		return progressOf(s, f.Story)
	case sprints.MessageSent:
		keyUsed := f.Draft.Key != "" && slices.ContainsFunc(s.Messages, func(m sprints.Message) bool { return m.Key == f.Draft.Key })
		return []any{messageOf(s, f.Draft.ReplyTo), keyUsed}
	case sprints.MessageHandled:
		return messageOf(s, f.Message)
	case sprints.Rerouted:
		return s.Calls.Reroutes[f.Assignee]
	case sprints.FeatureAdded:
		var features []string
		for _, id := range f.Stories {
			features = append(features, storyOrZero(s, id).Feature)
		}
		return features
	case sprints.FeatureRemoved:
		group, _ := s.Group(f.Name)
		return sprints.Stories(group.Stories).IDs()
	case sprints.Reconfigured:
		return s.Settings
	case sprints.DeliveryChosen:
		return s.Delivery
	default:
		// An approval, an edited backlog and any kind of decision that is not listed rest on the whole plan.
		plan := []any{s.Product, s.Backlog.Text}
		for _, story := range s.Stories {
			plan = append(plan, story.Spec, story.Design, story.Dropped)
		}
		return plan
	}
}

func storyOrZero(s sprints.State, id backlog.StoryID) *sprints.Story {
	return cmp.Or(s.Story(id), &sprints.Story{})
}

// progressOf is what a story asks for, how far its work has come and what it waits for.
func progressOf(s sprints.State, id backlog.StoryID) any {
	story := s.Story(id)
	if story == nil {
		return nil
	}
	answers := immutable.Filter(s.Decisions, func(d sprints.Decision) bool { return d.Story == id })
	return []any{story.Text, story.Step(), len(story.Rounds), story.Work(), story.UserWork, s.Stops.Of(story.ID), len(answers)}
}

// messageOf is who wrote what. Each clone numbers its own new messages, so a number alone may mean another.
func messageOf(s sprints.State, id messages.ID) any {
	m, _ := s.Message(id)
	return []any{m.From, m.Draft}
}

// Command names a decision of the user's by the command that records it.
func Command(e sprints.Event) string {
	var words []any
	switch f := e.Fact.(type) {
	case sprints.Halted:
		words = []any{"pause"}
	case sprints.Aborted:
		words = []any{"abort"}
	case sprints.TrustChanged:
		words = []any{"trust --to", f.To}
	case sprints.PhaseMoved:
		words = []any{"phase --to", f.To}
	case sprints.Answered:
		words = []any{"answer"}
		if f.Story != "" {
			words = append(words, "--story", f.Story)
		}
		if f.Choice != sprints.Explain {
			words = append(words, f.Choice.Usage())
		}
		if f.Text != "" {
			words = append(words, fmt.Sprintf("%.60q", f.Text))
		}
	case sprints.StoryAdded:
		words = []any{"lane add", f.Spec.ID}
	case sprints.StoryReplanned:
		words = []any{"lane replan", f.Spec.ID}
	case sprints.StoryCancelled:
		words = []any{"lane cancel", f.Story}
	case sprints.StoryRecalled:
		words = []any{"lane recall", f.Story}
	case sprints.StoryResolved:
		words = []any{"lane resolve", f.Story, "--to", f.To}
	case sprints.StoryTaken:
		words = []any{"lane take", f.Story}
	case sprints.StoryHandedIn:
		words = []any{"lane hand-in", f.Story, f.Commit.Short()}
	case sprints.StoriesReleased:
		words = []any{"dispatch"}
	case sprints.PullTakenOver:
		words = []any{"reconcile-pr --pr", f.Number, "--story", f.Story}
	case sprints.MessageSent:
		words = []any{"send", fmt.Sprintf("%.60q", f.Draft.Body)}
	case sprints.MessageHandled:
		words = []any{"accept", f.Message}
		if f.Declined {
			words = []any{"decline", f.Message}
		}
	case sprints.Rerouted:
		words = []any{"reroute --role", f.Role}
	case sprints.SpecRebound:
		words = []any{"rebind-spec"}
	case sprints.FeatureAdded:
		words = []any{"feature add", f.Name}
	case sprints.FeatureRemoved:
		words = []any{"feature remove", f.Name}
	case sprints.BacklogEdited:
		words = []any{"edit"}
	case sprints.IterationAsked:
		words = []any{"iterate"}
	case sprints.Revised:
		words = []any{"revise", fmt.Sprintf("%.60q", f.Spec.Title)}
	case sprints.UpdateAsked:
		words = []any{"update"}
	case sprints.Adopted:
		words = []any{"resume --adopt"}
	case sprints.Reconfigured:
		words = []any{"resume with new settings"}
	case sprints.DeliveryChosen:
		words = []any{"resume with --pr or --merge"}
	default:
		words = []any{e.Type()}
	}
	return strings.TrimSpace(fmt.Sprintln(words...))
}
