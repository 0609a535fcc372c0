package sprints

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// State is a sprint as its events leave it. The zero State is a sprint that has
// not opened. A State never changes, so it can be read without a lock; readers
// must not change what it points to.
type State struct {
	Charter
	Control
	Began, Updated time.Time

	// Tip is where the sprint branch belongs, and Product the product tree there.
	Tip, Product Hash
	// History lists the merges that changed the product, oldest first.
	History []Merge

	Backlog  Backlog
	Stories  []*Story
	Planning Planning

	// Reviewed means that review.md describes the present product.
	Reviewed bool
	Audits   []Audit
	// Retro is set when the retro is written, and EarlierRetro outlasts a reopening.
	Retro, EarlierRetro *RetroWritten

	// Tag is the close tag's id, once there is one, and Tagged the commit that it is on.
	Tag, Tagged Hash

	// Roadmap is the result of a master plan.
	Roadmap *RoadmapWritten

	Delivery Delivery
	Pulls    map[StoryID]Pull
	// MergedElsewhere tells of story pull requests that somebody merged on
	// GitHub, until those merges are adopted.
	MergedElsewhere []string

	// Block is a sprint-wide question, and Halt the reason why nothing new starts.
	Block, Halt *Stop
	Decisions   []Decision
	Notices     []string

	// Changes are the user's changes to the plan, and Reroutes the routes that those set.
	Changes  []Change
	Reroutes map[Seat]Casting
	Messages []Message
	// Steered counts what the user has recorded that can overtake a step under way.
	Steered int

	// Calls counts the agent calls that were started.
	Calls   int
	Running []Call
	Spend   map[Role]Spend
	// Limits holds the rate limit that each agent last ran into.
	Limits map[string]Limit
	// Busy is the time for which jobs ran in each ceremony.
	Busy map[Ceremony]Duration

	prepared, audited, sealed, closed, aborted bool

	// reentries counts the audits that added lanes since the user last spoke.
	reentries int

	position map[StoryID]int
	threads  map[Seat][]Call
	green    *greenTree
	past     *moment
}

// Refusal is an event that the rules do not allow, or a request that would need one.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// ErrOvertaken means that a step was given up because the state has moved on.
// Whoever called it looks at the state again.
var ErrOvertaken = errors.New("overtaken by events")

func refuse(format string, args ...any) error {
	return Refusal(fmt.Sprintf(format, args...))
}

// Apply returns the state after the events, or a Refusal and no change.
func (s State) Apply(events ...Event) (State, error) {
	next := s
	for _, event := range events {
		if err := next.admit(event.Fact); err != nil {
			return s, err
		}
		if err := event.Fact.apply(&next, event.Time); err != nil {
			return s, err
		}
		next.Updated, next.past = event.Time, &moment{event, next.past}
	}
	return next, nil
}

// After returns the state that the facts would lead to if they were recorded now.
func (s State) After(facts ...Fact) (State, error) {
	events := make([]Event, len(facts))
	for i, fact := range facts {
		events[i] = Event{Time: s.Updated, Fact: fact}
	}
	return s.Apply(events...)
}

func (s State) admit(fact Fact) error {
	switch fact.(type) {
	case Opened:
		return nil
	case DeliveryChosen:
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
		return refuse("the sprint has not opened")
	case s.closed:
		return refuse("%s is closed", s.ID)
	case s.aborted:
		return refuse("%s was aborted, and that is final: start a new sprint", s.ID)
	}
	return nil
}

// Status is a sprint's state in one word.
type Status string

// The statuses of a sprint.
const (
	// StatusPlanned is that of a master plan's sprint which has not opened.
	StatusPlanned  Status = "planned"
	StatusPrepared Status = "prepared"
	StatusRunning  Status = "running"
	StatusPaused   Status = "paused"
	StatusClosed   Status = "closed"
	StatusAborted  Status = "aborted"
)

// Status says how the sprint stands, given whether a driver is alive.
func (s State) Status(driven bool) Status {
	switch {
	case s.closed:
		return StatusClosed
	case s.aborted:
		return StatusAborted
	case driven:
		return StatusRunning
	case s.prepared:
		return StatusPrepared
	default:
		return StatusPaused
	}
}

// Closed reports whether the sprint has its close tag.
func (s State) Closed() bool { return s.closed }

// Finished reports whether the sprint is closed or aborted.
func (s State) Finished() bool { return s.closed || s.aborted }

// Audited reports whether the present product has passed its audit.
func (s State) Audited() bool { return s.audited }

// Sealed reports whether the tip is the close commit.
func (s State) Sealed() bool { return s.sealed }

// Ceremony is a stage of a sprint.
type Ceremony string

// The six ceremonies, in order.
const (
	InPlanning Ceremony = "planning"
	InWaves    Ceremony = "waves"
	InReview   Ceremony = "review"
	InAudit    Ceremony = "audit"
	InRetro    Ceremony = "retro"
	InClose    Ceremony = "close"
)

// Ceremony returns the first ceremony that has work left.
func (s State) Ceremony() Ceremony {
	awaitsDesign := func(story *Story) bool { return story.Design == nil && s.designable(story) }
	switch {
	case s.Purpose == ForFix && slices.ContainsFunc(s.Stories, (*Story).Unfinished):
		return InWaves
	case s.Purpose == ForPlan:
		return InPlanning
	case s.Purpose != ForSprint:
		return InClose
	case s.NeedsBacklog() || !s.Planning.Published || slices.ContainsFunc(s.Stories, awaitsDesign):
		return InPlanning
	case slices.ContainsFunc(s.Stories, (*Story).Unfinished):
		return InWaves
	case !s.Reviewed:
		return InReview
	case !s.audited:
		return InAudit
	case s.Retro == nil:
		return InRetro
	default:
		return InClose
	}
}

// require refuses what belongs to another ceremony, or to a phase that the sprint has not entered.
func (s State) require(ceremony Ceremony, what string) error {
	if now := s.Ceremony(); now != ceremony {
		return refuse("%s belongs to %s, and %s is in %s", what, ceremony, s.ID, now)
	}
	return s.requirePhase(what, s.duePhase())
}

// reopen voids everything that was concluded about the sprint as a whole.
func (s *State) reopen() {
	s.Reviewed, s.audited, s.Retro, s.sealed = false, false, nil, false
	s.settle(Seat{Role: Auditor}, Seat{Role: ProductOwner}, Seat{Role: RetroWriter}, Seat{Role: GateMeasurer})
	s.liftGateStop()
}

// Story returns the story with that id, or nil.
func (s State) Story(id StoryID) *Story {
	if i, ok := s.position[id]; ok {
		return s.Stories[i]
	}
	return nil
}

// StoryIDs lists the stories in backlog order.
func (s State) StoryIDs() []StoryID {
	ids := make([]StoryID, len(s.Stories))
	for i, story := range s.Stories {
		ids[i] = story.ID
	}
	return ids
}

// Delivered lists the stories that have landed and are still wanted.
func (s State) Delivered() []*Story {
	return s.storiesWhere(func(story *Story) bool { return story.Step() == StepLanded })
}

func (s State) storiesWhere(keep func(*Story) bool) []*Story {
	var kept []*Story
	for _, story := range s.Stories {
		if keep(story) {
			kept = append(kept, story)
		}
	}
	return kept
}

// edit returns a copy of the story that is this state's own to change. Where
// steps are given, the story must be at one of them, and not blocked.
func (s *State) edit(id StoryID, steps ...Step) (*Story, error) {
	i, ok := s.position[id]
	if !ok {
		return nil, refuse("%s has no story %s", s.ID, id)
	}
	story := *s.Stories[i]
	if len(steps) > 0 && story.Block != nil {
		return nil, refuse("%s is blocked (%s)", id, story.Block.Cause)
	}
	if len(steps) > 0 && !slices.Contains(steps, story.Step()) {
		return nil, refuse("%s is at the step %q, not %q", id, story.Step(), steps[0])
	}
	story.Rounds = slices.Clone(story.Rounds)
	s.Stories = slices.Clone(s.Stories)
	s.Stories[i] = &story
	return &story, nil
}

// plus appends without writing to memory that an earlier state can see.
func plus[T any](list []T, items ...T) []T {
	return append(slices.Clip(list), items...)
}

// with sets a key in a copy of the map.
func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	copied := make(map[K]V, len(m)+1)
	maps.Copy(copied, m)
	copied[key] = value
	return copied
}
