package stats

import (
	"iter"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Span is a stretch of time that a story spent at one step of its lane, or the
// sprint in one ceremony.
type Span struct {
	// A story's span has Story, Step and Round, which counts from 1 and is 0
	// for its design. The sprint's has Ceremony.
	Story    backlog.StoryID  `json:"story,omitempty"`
	Step     pipeline.Step    `json:"step,omitempty"`
	Round    int              `json:"round,omitempty"`
	Ceremony sprints.Ceremony `json:"ceremony,omitempty"`

	Began time.Time `json:"began"`
	Ended time.Time `json:"ended"`
	// Waiting means that the time went to waiting for the user or for a driver.
	Waiting bool `json:"waiting,omitempty"`
	// SentBack means that the span ended with the story going back.
	SentBack bool `json:"sent_back,omitempty"`
	// Open means that the span had not ended by the latest event, which is its Ended.
	Open bool `json:"open,omitempty"`
}

// Length is how long the span lasted.
func (s Span) Length() config.Duration { return config.Duration(s.Ended.Sub(s.Began)) }

// place is the span without its times.
func (s Span) place() Span {
	return Span{Story: s.Story, Step: s.Step, Round: s.Round, Ceremony: s.Ceremony, Waiting: s.Waiting}
}

// Timeline lists the spans of the sprint and of its stories, in the order in
// which they began. A story has none while it waits for its turn.
func Timeline(s sprints.State) []Span {
	var t timeline
	for step := range replay(s) {
		t.take(step)
	}
	return t.end(s)
}

type timeline struct {
	spans []Span
	// latest has the index of each story's newest span, and under "" the sprint's.
	latest map[backlog.StoryID]int
	now    time.Time
}

// take accounts for the time up to an event.
func (t *timeline) take(step transition) {
	for _, place := range places(step.before, step.idle) {
		t.extend(place, step.Time)
	}
	if back, ok := step.Fact.(sprints.SentBack); ok {
		if i, ok := t.latest[back.Story]; ok && step.before.Story(back.Story).Unfinished() {
			t.spans[i].SentBack = true
		}
	}
	t.now = step.Time
}

func (t *timeline) extend(place Span, until time.Time) int {
	i, ok := t.latest[place.Story]
	if !ok || t.spans[i].place() != place || !t.spans[i].Ended.Equal(t.now) {
		if t.latest == nil {
			t.latest = map[backlog.StoryID]int{}
		}
		place.Began = t.now
		i = len(t.spans)
		t.spans = append(t.spans, place)
		t.latest[place.Story] = i
	}
	t.spans[i].Ended = until
	return i
}

// end opens the spans that are under way, and drops the steps that took no time.
func (t *timeline) end(s sprints.State) []Span {
	for _, place := range places(s, atRest(s)) {
		i := t.extend(place, t.now)
		t.spans[i].Open = true
	}
	return slices.DeleteFunc(t.spans, func(span Span) bool { return span.Length() == 0 && !span.Open && !span.SentBack })
}

// places says where the sprint is, and each story that is being worked on or waits for the user.
func places(s sprints.State, idle bool) []Span {
	if s.ID == "" || s.Finished() {
		return nil
	}
	places := []Span{{Ceremony: s.Ceremony(), Waiting: idle}}
	for _, story := range s.Stories {
		step := story.Step()
		inLane := step == pipeline.StepImplement || step == pipeline.StepLand || story.Judging()
		designing := step == pipeline.StepDesign && slices.ContainsFunc(s.Calls.Running, func(c calls.Call) bool { return c.Story == story.ID })
		if inLane || designing || s.Stops.Of(story.ID) != nil {
			places = append(places, Span{Story: story.ID, Step: step, Round: len(story.Rounds), Waiting: idle || s.Stops.Of(story.ID) != nil})
		}
	}
	return places
}

// transition is an event, between the states on either side of it.
type transition struct {
	sprints.Event
	before, after sprints.State
	// idle means that nothing drove the sprint since the event before.
	idle bool
}

// replay folds the state's events again. Its times never run backwards, whatever the clock did.
func replay(s sprints.State) iter.Seq[transition] {
	return func(yield func(transition) bool) {
		var state sprints.State
		var latest time.Time
		events := s.Events()
		for i, event := range events {
			// These very events made s, so none fails.
			next, _ := state.Fold(event)
			if event.Time.Before(latest) {
				event.Time = latest
			}
			latest = event.Time
			if !yield(transition{event, state, next, atRest(state) || resumes(events[i:])}) {
				return
			}
			state = next
		}
	}
}

func atRest(s sprints.State) bool {
	return s.ID == "" || s.Status(false) == sprints.StatusPrepared || s.Finished() || len(s.Calls.Running) == 0 && s.Standstill() != nil
}

// resumes reports whether a new driver's Resumed comes next, but for what the
// user did meanwhile and the results of the calls that the last driver left.
func resumes(events []sprints.Event) bool {
	for _, event := range events {
		switch event.Fact.(type) {
		case sprints.Resumed:
			return true
		case sprints.CallFinished, sprints.Reconfigured, sprints.Noticed:
		default:
			if event.Actor != sprints.User {
				return false
			}
		}
	}
	return false
}
