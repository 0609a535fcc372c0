package sprints

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/oid"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// State is a sprint as its events leave it. The zero State is a sprint that has
// not opened. A State never changes, so it can be read without a lock; readers
// must not change what it points to.
type State struct {
	Params
	Rules          Rules
	Began, Updated time.Time
	// Version rises with each user action. A step that began at an older one is discarded.
	Version int
	// Notices are problems that the program recovered from.
	Notices []string

	// The plan.
	Backlog  backlog.Backlog
	Stories  Stories
	Planning Planning
	// Changes are the user's changes to the plan.
	Changes []Change

	Mainline
	Following
	Control
	Closing

	// The work on GitHub.
	Delivery Delivery
	Pulls    Pulls
	// MergedElsewhere describes story pull requests that somebody merged on
	// GitHub, until those merges are adopted.
	MergedElsewhere []string

	// What the user is asked, has decided and has said.
	Stops     Stops
	Decisions []Decision
	Messages  Messages

	Calls calls.Ledger
	// Busy is the time for which jobs ran in each ceremony.
	Busy map[Ceremony]config.Duration

	prepared, closed, aborted bool

	// lastClose is the sprint as it was before a revision or an update reopened it.
	lastClose *closedState

	position map[backlog.StoryID]int
	past     *eventNode
}

// Fold returns the state after events that are on record. It judges nothing,
// so a journal opens whatever the rules have since become. An error means that
// the journal is damaged.
func (s State) Fold(events ...Event) (State, error) {
	next := s
	for _, event := range events {
		if err := fold(&next, event); err != nil {
			return s, err
		}
	}
	return next, nil
}

func fold(s *State, event Event) error {
	if err := event.Fact.apply(s, event.Time); err != nil {
		return err
	}
	s.Updated = event.Time
	s.past = &eventNode{event, s.past}
	return nil
}

// Apply is Fold for events that are about to be recorded, or that come from
// elsewhere. One that breaks a rule gives a Refusal and no change.
func (s State) Apply(events ...Event) (State, error) {
	next := s
	for _, event := range events {
		if err := validate(&next, event.Fact); err != nil {
			return s, err
		}
		if err := fold(&next, event); err != nil {
			return s, err
		}
	}
	return next, nil
}

// After returns the state that the facts would lead to if they were recorded now.
func (s State) After(facts ...Fact) (State, error) {
	events := immutable.Map(facts, func(fact Fact) Event { return Event{Time: s.Updated, Fact: fact} })
	return s.Apply(events...)
}

func validate(s *State, fact Fact) error {
	if err := requireOpen(s, fact); err != nil {
		return err
	}
	if c, ok := fact.(conditional); ok {
		return c.validate(s)
	}
	return nil
}

// requireOpen refuses a fact before the sprint has opened, or after it has ended.
func requireOpen(s *State, fact Fact) error {
	switch fact.(type) {
	case Opened:
		return nil
	case DeliveryChosen, Revised, BaseChecked, Checked, SetupDelayed:
		// A closed sprint can be offered, revised, and checked against its base.
		if s.closed {
			return nil
		}
	case CallFinished, Noticed:
		// Calls that an abort cuts off still cost money and leave work.
		if s.ID != "" {
			return nil
		}
	}
	switch {
	case s.ID == "":
		return Refuse("the sprint has not opened")
	case s.closed:
		return refuseClosed(s)
	case s.aborted:
		return refuseAborted(s)
	}
	return nil
}

func refuseAborted(s *State) error {
	return Refuse("%s was aborted, and that is final: start a new sprint", s.ID)
}

// Story returns the story with that id, or nil.
func (s State) Story(id backlog.StoryID) *Story {
	if i, ok := s.position[id]; ok {
		return s.Stories[i]
	}
	return nil
}

// CanonicalID returns the id of the story that a user means, whatever its case. Any other id stays as it is.
func CanonicalID(s State, id backlog.StoryID) backlog.StoryID {
	i := slices.IndexFunc(s.Stories, func(story *Story) bool { return strings.EqualFold(string(story.ID), string(id)) })
	if i < 0 || s.Story(id) != nil {
		return id
	}
	return s.Stories[i].ID
}

func (s State) noStory(id backlog.StoryID) error {
	return Refuse("%s has no story %s: `scrum status` lists those that it has", s.ID, id)
}

// requireStep returns a story that is at one of the steps, and not blocked.
func requireStep(s *State, id backlog.StoryID, steps ...pipeline.Step) (*Story, error) {
	switch story := s.Story(id); {
	case story == nil:
		return nil, s.noStory(id)
	case s.Stops.Of(story.ID) != nil:
		return nil, Refuse("%s is blocked (%s)", id, s.Stops.Of(story.ID).Cause)
	case !slices.Contains(steps, story.Step()):
		return nil, Refuse("%s is at the step %q, not %q", id, story.Step(), steps[0])
	default:
		return story, nil
	}
}

// edit returns a copy of the story that is this state's own to change.
func (s *State) edit(id backlog.StoryID) (*Story, error) {
	i, ok := s.position[id]
	if !ok {
		return nil, s.noStory(id)
	}
	story := *s.Stories[i]
	story.Rounds = slices.Clone(story.Rounds)
	s.Stories = slices.Clone(s.Stories)
	s.Stories[i] = &story
	return &story, nil
}

// editRound changes the story and its latest round.
func (s *State) editRound(id backlog.StoryID, change func(*Story, *Round)) error {
	story, err := s.edit(id)
	if err != nil {
		return err
	}
	if len(story.Rounds) == 0 {
		return Refuse("%s has no round", id)
	}
	change(story, story.last())
	return nil
}

// editClaimed is editRound for a fact about the commit that the round judges.
func (s *State) editClaimed(id backlog.StoryID, change func(*Story, *Round)) error {
	if story := s.Story(id); story != nil && story.Round().Claim == nil {
		return Refuse("%s has handed in no commit", id)
	}
	return s.editRound(id, change)
}

// eventNode links an event to the one before it, so that states share their history.
type eventNode struct {
	event    Event
	previous *eventNode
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

// Refusal is an event that the rules do not allow, or a request that would need one.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Refuse formats a Refusal.
func Refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// IsRefusal reports whether an error is or wraps a Refusal.
func IsRefusal(err error) bool {
	_, refused := errors.AsType[Refusal](err)
	return refused
}

// ErrStale means that a step was abandoned because the state changed meanwhile.
// The caller should read the state again.
var ErrStale = errors.New("the state has changed")

// Hash is the id of a git object.
type Hash = oid.Hash
