package view

import (
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints"
)

// timeline is a state's spans on the sprint's own clock.
type timeline struct {
	worked time.Duration
	breaks []Break
	// spans holds each story's, and under "" the sprint's.
	spans map[sprints.StoryID][]Span
}

// newTimeline lets the spans that are open run on for so long after the latest event.
func newTimeline(state sprints.State, spans []sprints.Span, since time.Duration) timeline {
	idle := slices.DeleteFunc(slices.Clone(spans), func(s sprints.Span) bool { return s.Story != "" || !s.Waiting || s.Length() <= 0 })
	clock := func(at time.Time) time.Duration {
		worked := at.Sub(state.Began)
		for _, pause := range idle {
			worked -= max(min(at.Sub(pause.Began), time.Duration(pause.Length())), 0)
		}
		return max(worked, 0)
	}
	t := timeline{worked: clock(state.Updated) + since, spans: map[sprints.StoryID][]Span{}}
	for _, pause := range idle {
		t.breaks = append(t.breaks, Break{At: clock(pause.Began), For: time.Duration(pause.Length())})
	}
	for _, s := range spans {
		// The events of two machines can be out of order by their clocks.
		span := Span{Name: string(s.Step) + string(s.Ceremony), Round: s.Round, Start: clock(s.Began), End: max(clock(s.Ended), clock(s.Began)), Open: s.Open}
		if s.Open {
			span.End += since
		}
		if s.Waiting && (s.Story == "" || span.Start == span.End && !s.SentBack) {
			continue
		} else if s.Waiting {
			span.Name = Blocked
		}
		t.spans[s.Story] = append(t.spans[s.Story], span)
	}
	for _, story := range state.Stories {
		markSetbacks(t.spans[story.ID], story)
	}
	return t
}

// markSetbacks puts each round's setback on the last span in which it was worked on.
func markSetbacks(spans []Span, story *sprints.Story) {
	for n, round := range story.Rounds {
		for i, span := range slices.Backward(spans) {
			if round.Setback != nil && span.Round == n+1 && span.Name != Blocked {
				spans[i].Setback = round.Setback
				break
			}
		}
	}
}

// workIn sums the spans, less the waiting.
func workIn(spans []Span) (worked time.Duration) {
	for _, span := range spans {
		if span.Name != Blocked {
			worked += span.End - span.Start
		}
	}
	return worked
}
