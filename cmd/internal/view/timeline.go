package view

import (
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// timeline is a state's spans on the sprint's own clock.
type timeline struct {
	worked time.Duration
	breaks []Break
	// spans holds each story's, and under "" the sprint's.
	spans map[backlog.StoryID][]Span
}

// newTimeline lets the spans that are open run on for so long after the latest event.
func newTimeline(state sprints.State, spans []stats.Span, since time.Duration) timeline {
	driven := slices.DeleteFunc(slices.Clone(spans), func(s stats.Span) bool { return s.Story != "" || s.Waiting })
	clock := func(at time.Time) (worked time.Duration) {
		for _, s := range driven {
			worked += max(min(at.Sub(s.Began), time.Duration(s.Length())), 0)
		}
		return worked
	}
	t := timeline{spans: map[backlog.StoryID][]Span{}}
	for i := 1; i < len(driven); i++ {
		if pause := driven[i].Began.Sub(driven[i-1].Ended); pause > 0 {
			t.breaks = append(t.breaks, Break{At: clock(driven[i].Began), For: pause})
		}
	}
	for _, s := range spans {
		span := Span{Name: string(s.Step) + string(s.Ceremony), Round: s.Round, Start: clock(s.Began), End: clock(s.Ended)}
		if s.Open {
			span.End += since
		}
		t.worked = max(t.worked, span.End)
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
