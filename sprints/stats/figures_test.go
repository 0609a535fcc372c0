package stats_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/stats"
)

func TestFiguresAddUp(t *testing.T) {
	sprinttest.ForMoments(t, func(t *testing.T, state sprints.State) {
		f := stats.NewReport(state, false)
		usd, calls, unusable, reopenings, firstPass := 0.0, 0, 0, 0, 0
		for _, role := range f.Roles {
			usd, calls, unusable = usd+role.Cost.USD, calls+role.Cost.Calls, unusable+role.MissingVerdicts
			if role.FailedCalls+role.MissingVerdicts > role.Cost.Calls {
				t.Errorf("more calls went wrong than were made: %+v", role)
			}
		}
		for _, n := range f.Reopenings {
			reopenings += n
		}
		for _, story := range f.Stories {
			if story.Time > f.Elapsed-f.Waiting {
				t.Errorf("%s took %s of the sprint's %s", story.ID, story.Time, f.Elapsed-f.Waiting)
			}
			if story.FirstPass {
				firstPass++
			}
		}
		for name, pair := range map[string][2]int{
			"calls":            {calls, state.Calls.Count - len(state.Calls.Running)},
			"cents":            {int(math.Round(usd * 1e4)), int(math.Round(f.Cost.USD * 1e4))},
			"missing verdicts": {unusable, f.MissingVerdicts},
			"conflicts":        {f.Conflicts, f.Reopenings[stats.ReworkConflict]},
			"first passes":     {firstPass, f.FirstPass.Count},
			"landed":           {f.Landed.Count, len(state.Stories.Delivered())},
			"reopenings":       {reopenings, len(stats.Rejections(state))},
		} {
			if pair[0] != pair[1] {
				t.Errorf("%s: %d, want %d", name, pair[0], pair[1])
			}
		}
		withdrawn := 0
		for _, story := range state.Stories {
			if story.Dropped && story.Amends() {
				withdrawn++
			}
		}
		if carried := slices.DeleteFunc(f.Carried, func(c stats.Carried) bool {
			return c.Kind == stats.CarriedFinding || c.Kind == stats.CarriedFollowUp
		}); len(carried)+f.Landed.Count+withdrawn != len(state.Stories) {
			t.Errorf("of %d stories, %d landed and %d are carried", len(state.Stories), f.Landed.Count, len(carried))
		}
	})
}

func TestTimelineHasNoOverlapAndNoGap(t *testing.T) {
	sprinttest.ForMoments(t, func(t *testing.T, state sprints.State) {
		latest := map[backlog.StoryID]stats.Span{"": {Ended: state.Began}}
		for _, span := range stats.Timeline(state) {
			before := latest[span.Story]
			if span.Began.Before(before.Ended) || span.Ended.Before(span.Began) || span.Ended.After(state.Updated) || before.Open {
				t.Fatalf("%+v follows %+v", span, before)
			}
			// A closed sprint can be taken up again, to be offered as a pull request.
			if span.Story == "" && !span.Began.Equal(before.Ended) && before.Ceremony != sprints.InClose {
				t.Fatalf("the sprint is nowhere between %s and %s", before.Ended, span.Began)
			}
			latest[span.Story] = span
		}
		if last := latest[""]; last.Open == state.Finished() || last.Open && last.Ceremony != state.Ceremony() {
			t.Errorf("the timeline of a sprint in %s ends with %+v", state.Ceremony(), last)
		}
	})
}

func TestCriticalPathIsTheLongestChain(t *testing.T) {
	sprinttest.ForMoments(t, func(t *testing.T, state sprints.State) {
		f, times := stats.NewReport(state, false), map[backlog.StoryID]config.Duration{}
		for _, story := range f.Stories {
			times[story.ID] = story.Time
		}
		var sum config.Duration
		for i, id := range f.CriticalPath.Stories {
			sum += times[id]
			if i > 0 && !slices.Contains(state.Story(id).Dependencies(), f.CriticalPath.Stories[i-1]) {
				t.Errorf("%v is not a chain of dependencies", f.CriticalPath.Stories)
			}
		}
		if sum != f.CriticalPath.Time {
			t.Errorf("the path takes %s, and its stories %s", f.CriticalPath.Time, sum)
		}
		var walk func(backlog.StoryID, config.Duration)
		walk = func(id backlog.StoryID, after config.Duration) {
			after += times[id]
			if after > sum {
				t.Fatalf("a chain from %s takes %s, and the critical path %s", id, after, sum)
			}
			for _, dependency := range state.Story(id).Dependencies() {
				walk(dependency, after)
			}
		}
		for _, id := range state.Stories.IDs() {
			walk(id, 0)
		}
	})
}

func TestFiguresSurviveBeingStored(t *testing.T) {
	sprinttest.ForMoments(t, func(t *testing.T, state sprints.State) {
		figures := stats.NewReport(state, false)
		data, err := json.Marshal(figures)
		if err != nil {
			t.Fatal(err)
		}
		var read stats.Report
		if err := json.Unmarshal(data, &read); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(figures, read); diff != "" {
			t.Error(diff)
		}
	})
}

// A night in which nothing drives the sprint makes no story slower, and no path longer.
func TestWaitingIsNotWork(t *testing.T) {
	t.Parallel()
	const night = 8 * time.Hour
	resumed := 0
	sprinttest.ForSprints(t, 40, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		at := slices.IndexFunc(s.Events, func(e sprints.Event) bool { return e.Type() == "resumed" })
		if at < 0 {
			return
		}
		resumed++
		delayed := slices.Clone(s.Events)
		for i := range delayed[at:] {
			delayed[at+i].Time = delayed[at+i].Time.Add(night)
		}
		want := stats.NewReport(s.Last(), false)
		want.Elapsed, want.Waiting = want.Elapsed+config.Duration(night), want.Waiting+config.Duration(night)
		if diff := cmp.Diff(want, stats.NewReport(sprinttest.Apply(t, sprints.State{}, delayed...), false)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
	if resumed == 0 {
		t.Error("no sprint was resumed")
	}
}
