package sprints

import (
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Span is a stretch of time that a story spent at one step of its lane, or the
// sprint in one ceremony.
type Span struct {
	// A story's span has Story, Step and Round, which counts from 1 and is 0
	// for its design. The sprint's has Ceremony.
	Story    backlog.StoryID `json:"story,omitempty"`
	Step     pipeline.Step   `json:"step,omitempty"`
	Round    int             `json:"round,omitempty"`
	Ceremony Ceremony        `json:"ceremony,omitempty"`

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
func (s State) Timeline() []Span {
	var t timeline
	for step := range s.replay() {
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
	for _, place := range step.before.places(step.idle) {
		t.extend(place, step.Time)
	}
	if back, ok := step.Fact.(SentBack); ok {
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
		i, t.spans = len(t.spans), append(t.spans, place)
		t.latest[place.Story] = i
	}
	t.spans[i].Ended = until
	return i
}

// end opens the spans that are under way, and drops the steps that took no time.
func (t *timeline) end(s State) []Span {
	for _, place := range s.places(s.atRest()) {
		i := t.extend(place, t.now)
		t.spans[i].Open = true
	}
	return slices.DeleteFunc(t.spans, func(span Span) bool { return span.Length() == 0 && !span.Open && !span.SentBack })
}

// places says where the sprint is, and each story that is being worked on or waits for the user.
func (s State) places(idle bool) []Span {
	if s.ID == "" || s.Finished() {
		return nil
	}
	places := []Span{{Ceremony: s.Ceremony(), Waiting: idle}}
	for _, story := range s.Stories {
		step := story.Step()
		inLane := slices.Contains([]pipeline.Step{pipeline.StepImplement, pipeline.StepCheck, pipeline.StepProve, pipeline.StepVerify, pipeline.StepCritique, pipeline.StepPanel, pipeline.StepLand}, step)
		designing := step == pipeline.StepDesign && slices.ContainsFunc(s.Running, func(c Call) bool { return c.Story == story.ID })
		if inLane || designing || story.Block != nil {
			places = append(places, Span{Story: story.ID, Step: step, Round: len(story.Rounds), Waiting: idle || story.Block != nil})
		}
	}
	return places
}
