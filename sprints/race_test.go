package sprints_test

import (
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

var overtaken = sprints.SentBack{Story: "A", Rejection: pipeline.Rejection{Step: pipeline.StepLand, Overtaken: true}}

// resolving takes A, which was overtaken after its review, to the proof of its next commit.
func resolving(t *testing.T, state sprints.State, commit sprints.Hash, resolves *pipeline.Resolution) sprints.State {
	t.Helper()
	return sprinttest.Record(t, state,
		sprints.RoundOpened{Story: "A"},
		sprints.Claimed{Story: "A", Claim: pipeline.Claim{Commit: commit, Product: "tree", Verdict: verdicts.Done, Resolves: resolves}},
		sprints.ChecksPassed{Story: "A"},
		sprints.Proved{Story: "A", Proof: pipeline.Proof{Strength: pipeline.ProofAssertion}},
	)
}

func TestOnlyTheResolutionIsReviewed(t *testing.T) {
	t.Parallel()
	back := sprinttest.Record(t, sprinttest.DriveTo(t, pipeline.StepLand), overtaken)
	for name, tc := range map[string]struct {
		resolves *pipeline.Resolution
		want     []roles.Role
	}{
		"the automatic merge": {&pipeline.Resolution{Reviewed: "work", Automatic: true}, nil},
		"a resolution":        {&pipeline.Resolution{Reviewed: "work"}, []roles.Role{roles.Critic}},
		"a rewrite":           {nil, pipeline.Defaults()[pipeline.Full].Callers()},
	} {
		state := resolving(t, back, "merged", tc.resolves)
		story := state.Story("A")
		if got := state.CallsAhead(story); !slices.Equal(got, tc.want) {
			t.Errorf("%s needs the calls %v, want %v", name, got, tc.want)
		}
		if slices.ContainsFunc(story.Round().Reviews, func(review pipeline.Review) bool { return review.Carried != "work" }) {
			t.Errorf("%s has a verdict that is not marked as carried", name)
		}
	}
}

func TestVerdictsAreNotCarriedPastARequest(t *testing.T) {
	t.Parallel()
	reviewed := sprinttest.DriveTo(t, pipeline.StepLand)
	back := sprinttest.Record(t, reviewed, overtaken)
	then := func(step pipeline.Step) sprints.State {
		state := resolving(t, back, "merged", nil)
		return sprinttest.Record(t, state, sprints.SendBack(state.Story("A"), step, "No."))
	}
	for name, tc := range map[string]struct {
		state   sprints.State
		carries bool
	}{
		"the critic's finding": {then(pipeline.StepCritique), true},
		"the verifier's FAIL":  {then(pipeline.StepVerify), false},
		"the user's message":   {then(pipeline.StepSteer), false},
		"a fault of its own":   {sprinttest.Record(t, reviewed, sprints.SendBack(reviewed.Story("A"), pipeline.StepLand, "No.")), false},
		"an unfinished review": {sprinttest.Record(t, sprinttest.DriveTo(t, pipeline.StepPanel), overtaken), false},
	} {
		claim := pipeline.Claim{Commit: "next", Resolves: &pipeline.Resolution{Reviewed: "work"}}
		if _, err := tc.state.After(sprints.RoundOpened{Story: "A"}, sprints.Claimed{Story: "A", Claim: claim}); (err == nil) != tc.carries {
			t.Errorf("after %s, a claim on the earlier verdicts gives the error %v", name, err)
		}
	}
}

func TestEachLandingOvertakesAStoryOnce(t *testing.T) {
	t.Parallel()
	state := sprinttest.Record(t, sprinttest.DriveTo(t, pipeline.StepLand), overtaken)
	state = resolving(t, state, "unmerged", &pipeline.Resolution{Reviewed: "work", Automatic: true})
	if _, err := state.After(overtaken); err == nil {
		t.Error("a story that did not merge the tip went back for free again")
	}
	sprinttest.Record(t, state, sprints.Adopted{Merge: sprints.Merge{From: "base", Commit: "newer", Product: "tree"}}, overtaken)
}

func TestBeingOvertakenCostsNoAttempt(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 80, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		for i, event := range s.Events {
			back, ok := event.Fact.(sprints.SentBack)
			if !ok || !back.Overtaken {
				continue
			}
			before, after := s.States[i].Story(back.Story), s.States[i+1].Story(back.Story)
			// The user may have lowered the real limit below what the story has used.
			const limit = 1000
			spent := before.Round().Counts() && after.AttemptsLeft(limit) <= before.AttemptsLeft(limit)
			if spent || after.Hints() != before.Hints() || after.Attempts() != before.Attempts() {
				t.Fatalf("event %d cost %s an attempt", i, back.Story)
			}
			if free := immutable.Filter(after.Rounds, sprints.Round.Overtaken); len(free) > len(s.States[i].History) {
				t.Fatalf("%s was overtaken %d times, by %d landings", back.Story, len(free), len(s.States[i].History))
			}
		}
	})
}

func TestStoriesResolveOneFileInTurn(t *testing.T) {
	t.Parallel()
	state := sprinttest.Planned(t, "A", "B", "C")
	for id, file := range map[backlog.StoryID]string{"A": "routes.go", "B": "routes.go", "C": "flags.go"} {
		state = sprinttest.Record(t, state,
			sprints.RoundOpened{Story: id},
			sprints.Claimed{Story: id, Claim: pipeline.Claim{Commit: "work", Base: "older"}},
			sprints.SentBack{Story: id, Rejection: pipeline.Rejection{Step: pipeline.StepLand, Conflicts: []string{file}, Overtaken: true}},
		)
	}
	state = sprinttest.Record(t, state, sprints.RoundOpened{Story: "A"})
	if got := state.Dispatch([]backlog.StoryID{"A"}); !slices.Equal(got, []backlog.StoryID{"C"}) {
		t.Errorf("%v start beside A, want C", got)
	}
	state = sprinttest.Record(t, state, sprints.Blocked{Stop: sprints.Stop{Cause: sprints.CauseStoryBlocked, Story: "A"}})
	if !state.Runnable(state.Story("B")) {
		t.Error("B waits for a story that has stopped")
	}
}
