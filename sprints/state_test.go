package sprints_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/sprinttest"
)

// Every state gets several futures, the real one among them, and none may show in another.
func TestApplyNeverChangesAState(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 10, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		var state sprints.State
		for i, next := range s.Events {
			kept, prints := []sprints.State{state}, []uint64{fingerprint(state)}
			// Two facts of one kind are the likeliest to write to one place.
			for _, event := range []sprints.Event{next, invent(s, state, next.Type()), invent(s, state, next.Type()), arbitrary(s, state), arbitrary(s, state)} {
				if future, err := state.Apply(event); err == nil {
					kept, prints = append(kept, future), append(prints, fingerprint(future))
				}
			}
			for k := range kept {
				if fingerprint(kept[k]) != prints[k] {
					t.Fatalf("at event %d, %s: state %d of %d changed after it was returned", i, next.Type(), k, len(kept))
				}
			}
			if fingerprint(s.States[i]) != prints[0] {
				t.Fatalf("the state before event %d was changed by the rest of its sprint", i)
			}
			state = kept[1]
		}
	})
}

func TestRefusedBatchChangesNothing(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 10, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		for i, event := range s.Events {
			before := fingerprint(s.States[i])
			after, err := s.States[i].Apply(event, arbitrary(s, s.States[i+1]), sprints.Event{Fact: sprints.Opened{}})
			if _, refused := errors.AsType[sprints.Refusal](err); !refused {
				t.Fatalf("a second opening gave %v, want a refusal", err)
			}
			if fingerprint(after) != before || fingerprint(s.States[i]) != before {
				t.Fatalf("a refused batch that starts with %s changed the state", event.Type())
			}
		}
	})
}

// A walk leaves the sprint's real path at a random point, and takes whatever the rules accept.
func TestNoFactsBreakTheState(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 30, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		for range 6 {
			state := s.States[s.IntN(len(s.States))]
			for range 100 {
				event := arbitrary(s, state)
				if next, err := state.Apply(event); err == nil && !next.Finished() {
					state = next
					query(state)
					checkSound(t, state, event)
				}
			}
		}
	})
}

func checkSound(t *testing.T, state sprints.State, last sprints.Event) {
	t.Helper()
	spent := state.Calls.Spent()
	if spent.USD < 0 || spent.Tokens < 0 || math.IsInf(estimate.Forecast(state), 0) || estimate.Room(state) < 1 {
		t.Fatalf("after %+v: spent %+v, forecast %v, room for %d", last.Fact, spent.Cost, estimate.Forecast(state), estimate.Room(state))
	}
	if spent.Calls+len(state.Calls.Running) != state.Calls.Count {
		t.Fatalf("after %+v: of %d calls, %d are paid for and %d run", last.Fact, state.Calls.Count, spent.Calls, len(state.Calls.Running))
	}
	if slices.Contains(state.Stories.IDs(), "") {
		t.Fatalf("after %+v: a story has no id", last.Fact)
	}
	if state.NeedsBacklog() && !state.Refinable() {
		t.Fatalf("after %+v: the sprint needs a backlog that nobody may write", last.Fact)
	}
	// A call that could not finish would keep every later driver from resuming.
	for _, call := range state.Calls.Running {
		if _, err := state.Apply(sprints.Event{Fact: sprints.CallFinished{ID: call.ID}}); err != nil {
			t.Fatalf("after %+v: the call of %s cannot finish: %v", last.Fact, call.Assignee, err)
		}
	}
}

func TestResumeCallsEveryStoppedSeatAfresh(t *testing.T) {
	t.Parallel()
	state := sprinttest.DriveTo(t, pipeline.StepPanel)
	seats := []calls.Assignee{{Role: roles.SecurityVerifier, Story: "A"}, {Role: roles.StyleVerifier, Story: "A"}}
	for _, seat := range seats {
		state = sprinttest.Record(t, state, sprints.CallStarted{ID: "call", Assignee: seat, Commit: "work"}, sprinttest.Finished("call", 0))
	}
	state = sprinttest.Record(t, state, sprints.Blocked{Stop: sprints.Stop{Cause: sprints.CauseNoVerdict, Story: "A", Role: seats[0].Role}}, sprints.Resumed{})
	for _, seat := range seats {
		if thread := state.Calls.Thread(seat); len(thread) > 0 {
			t.Errorf("%s still has %d useless replies, and would stop the story again uncalled", seat, len(thread))
		}
	}
}

func TestOwnerIsAskedAgainAfterANewRequest(t *testing.T) {
	t.Parallel()
	owner := calls.Assignee{Role: roles.ProductOwner}
	state := sprinttest.Record(t, sprinttest.Opened(t), sprints.BacklogAccepted{Backlog: sprinttest.Backlog("A", "B")},
		sprints.RefinementAsked{Story: "A", Request: "Which file?"},
		sprints.CallStarted{ID: "call", Assignee: owner}, sprints.Answered{Story: "A", Choice: sprints.Drop}, sprinttest.Finished("call", 0),
		sprints.RefinementAsked{Story: "B", Request: "Which format?"})
	if len(state.Calls.Thread(owner)) > 0 {
		t.Error("the backlog that was written for A's request would pass for the answer to B's")
	}
}

func TestDroppingAgainResumesAStoppedRemoval(t *testing.T) {
	t.Parallel()
	drop := sprints.Answered{Story: "A", Choice: sprints.Drop}
	state := sprinttest.Record(t, sprinttest.DriveTo(t, pipeline.StepLanded), drop)
	if _, err := state.Apply(sprints.Event{Fact: drop}); err == nil {
		t.Error("a story whose removal has not stopped was dropped twice")
	}
	state = sprinttest.Record(t, state, sprints.RoundOpened{Story: "A"}, sprints.Blocked{Stop: sprints.Stop{Cause: sprints.CauseStoryBlocked, Story: "A"}}, drop)
	if !state.Runnable(state.Story("A")) {
		t.Error("the removal does not go on")
	}
}

func TestStateKeepsItsEvents(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 5, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		n := s.IntN(len(s.Events))
		if diff := cmp.Diff(s.Events[:n], s.States[n].Events(), wholly); diff != "" {
			t.Error(diff)
		}
	})
}
