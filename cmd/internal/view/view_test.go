package view_test

import (
	"math"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/cmd/internal/view/viewtest"
	"github.com/scrum-cli/scrum/sprints/stats"
)

func TestViewAgreesWithTheFigures(t *testing.T) {
	for s := range viewtest.Moments(t, 25) {
		usd := s.Own.Spend.USD
		for _, lane := range s.Lanes {
			usd += lane.Spend.USD
			for _, span := range lane.Spans {
				if span.Start < 0 || span.End < span.Start || span.End > s.Worked {
					t.Fatalf("%s has the span %+v in a sprint of %s", lane.ID, span, s.Worked)
				}
			}
		}
		if math.Abs(usd-s.Spend.USD) > 1e-6 {
			t.Fatalf("the lanes cost $%v, and the sprint $%v", usd, s.Spend.USD)
		}
		if s.Driven {
			continue
		}
		figures := stats.NewReport(s.State, false)
		if s.Worked != time.Duration(figures.Elapsed-figures.Waiting) {
			t.Fatalf("the sprint took %s, and by the figures %s less %s", s.Worked, figures.Elapsed, figures.Waiting)
		}
		for i, story := range figures.Stories {
			if s.Lanes[i].Worked != time.Duration(story.Time) {
				t.Fatalf("%s took %s, and by the figures %s", story.ID, s.Lanes[i].Worked, story.Time)
			}
		}
	}
}
