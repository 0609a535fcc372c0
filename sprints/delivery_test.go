package sprints_test

import (
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/sprinttest"
)

// At every moment of a journal, a driver tries to get ahead of GitHub.
func TestNothingOvertakesItsPullRequest(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 40, sprinttest.WithinReservation, func(t *testing.T, s sprinttest.Sprint) {
		for i, event := range s.Events {
			switch event.Fact.(type) {
			case sprints.PullCleared:
				witnessed(t, "with one clearance left out", slices.Delete(slices.Clone(s.Events), i, i+1))
			case sprints.Closed:
				for _, tag := range []sprints.Hash{"", "another"} {
					witnessed(t, "with another tag", append(slices.Clone(s.Events[:i]), sprints.Event{Fact: sprints.Closed{Tag: tag}}))
				}
			}
		}
	})
}

func TestTagStaysOnItsCommit(t *testing.T) {
	t.Parallel()
	movedOn := 0
	sprinttest.ForAllSprints(t, 60, sprinttest.WithinReservation, func(t *testing.T, s sprinttest.Sprint) {
		var tag, tagged sprints.Hash
		for i, event := range s.Events {
			state := s.States[i+1]
			if closed, closes := event.Fact.(sprints.Closed); closes && tag == "" && closed.Tag != "" {
				tag, tagged = closed.Tag, state.Tip
			}
			if state.Tag != tag || state.Tagged != tagged {
				t.Fatalf("after event %d the tag is %q on %q, want %q on %q", i, state.Tag, state.Tagged, tag, tagged)
			}
		}
		if tag != "" && s.Last().Tip != tagged {
			movedOn++
		}
	})
	if movedOn == 0 {
		t.Error("no sprint went on after its tag")
	}
}

// A fix has no planning, so a lane without a design would never run.
func TestFixTakesNoLaneWithoutADesign(t *testing.T) {
	t.Parallel()
	charter := sprints.Params{ID: "pr-1", Purpose: sprints.ForFix, Branch: "pr-1", Base: "base"}
	state := sprinttest.Record(t, sprints.State{}, sprints.Open(charter), sprints.DeliveryChosen{Delivery: sprints.Delivery{Mode: sprints.SprintPull}})
	added := sprints.StoryAdded{Spec: sprinttest.Backlog("A").Stories[0]}
	if _, err := state.Apply(sprints.Event{Fact: added}); err == nil {
		t.Error("a lane without a design was added")
	}
	added.Design = &sprints.Design{}
	if state = sprinttest.Record(t, state, added); !state.Runnable(state.Story("A")) {
		t.Error("the lane with a design cannot run")
	}
}
