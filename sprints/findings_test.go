package sprints_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

func conclude(t *testing.T, state sprints.State, results ...sprints.Fact) sprints.State {
	t.Helper()
	facts, err := sprints.Conclude(state, state.Story("A"), results...)
	if err != nil {
		t.Fatal(err)
	}
	return sprinttest.Record(t, state, facts...)
}

func TestASeriousFindingIsNeverOutvoted(t *testing.T) {
	t.Parallel()
	for severity, want := range map[verdicts.Severity]pipeline.Step{verdicts.Critical: pipeline.StepRework, verdicts.High: pipeline.StepRework, verdicts.Medium: pipeline.StepLand} {
		for _, confidence := range []float64{0, 0.1, -0.85} {
			votes := sprinttest.Votes(0.5, 0.5, confidence, 0.5, 0.5)
			votes[2].Worst, votes[2].Findings = severity, []verdicts.Finding{{Severity: severity, Text: "it leaks"}}
			state := sprinttest.DriveTo(t, pipeline.StepPanel)
			for _, vote := range votes {
				state = conclude(t, state, sprints.Reviewed{Story: "A", Review: vote})
			}
			if got := state.Story("A").Step(); got != want {
				t.Errorf("with a %s finding at %v, the story is at %s", severity, confidence, got)
			}
		}
	}
}

// reproduced has the critic send A back with a confirmed reproduction.
func reproduced(t *testing.T) sprints.State {
	t.Helper()
	finding := verdicts.Finding{Severity: verdicts.High, Text: "it leaks", Repro: verdicts.Repro{Command: "./leak", Outcome: verdicts.ReproConfirmed}}
	review := pipeline.Review{Role: roles.Critic, Verdict: verdicts.HasFindings, Worst: verdicts.High, Findings: []verdicts.Finding{finding}}
	return conclude(t, sprinttest.DriveTo(t, pipeline.StepCritique), sprints.Reviewed{Story: "A", Review: review})
}

func handIn(t *testing.T, state sprints.State) sprints.State {
	t.Helper()
	return sprinttest.Record(t, state, sprints.RoundOpened{Story: "A"}, sprints.Claimed{Story: "A", Claim: pipeline.Claim{Commit: "again", Product: "tree", Verdict: verdicts.Done}})
}

func TestAReproductionKeepsAStoryFromItsReviewers(t *testing.T) {
	t.Parallel()
	passed, failed, disputed := pipeline.Retest{ID: "R1"}, pipeline.Retest{ID: "R1", Exit: 1}, pipeline.Retest{ID: "R1", Exit: 1, Dispute: "It is wrong."}
	for name, tc := range map[string]struct {
		runs []pipeline.Retest
		want pipeline.Step
	}{
		"a pass":                  {[]pipeline.Retest{passed}, pipeline.StepProve},
		"a failure":               {[]pipeline.Retest{failed}, pipeline.StepRework},
		"two failures":            {[]pipeline.Retest{failed, failed}, pipeline.StepProve},
		"a dispute":               {[]pipeline.Retest{disputed}, pipeline.StepProve},
		"a pass that was undone":  {[]pipeline.Retest{passed, failed}, pipeline.StepRework},
		"a dispute with no reply": {[]pipeline.Retest{{ID: "R1", Dispute: "It is wrong."}, failed}, pipeline.StepProve},
	} {
		state := reproduced(t)
		for _, run := range tc.runs {
			if state.Story("A").Step() != pipeline.StepRework {
				state = sprinttest.Record(t, state, sprints.SendBack(state.Story("A"), pipeline.StepProve, "No."))
			}
			state = handIn(t, state)
			state = sprinttest.Record(t, state, sprints.AfterChecks(state.Story("A"), []pipeline.Retest{run})...)
		}
		if got := state.Story("A").Step(); got != tc.want {
			t.Errorf("after %s, the story is at %s, want %s", name, got, tc.want)
		}
	}

	state, checked := handIn(t, reproduced(t)), sprints.ChecksPassed{Story: "A"}
	for name, facts := range map[string][]sprints.Fact{
		"with no run":      {checked},
		"after a failure":  {sprints.Retested{Story: "A", Runs: []pipeline.Retest{failed}}, checked},
		"with another run": {sprints.Retested{Story: "A", Runs: []pipeline.Retest{{ID: "R2"}}}, checked},
	} {
		if _, err := state.After(facts...); err == nil {
			t.Errorf("the checks pass %s", name)
		}
	}
}

func TestSuspicionsRaiseTheReviewForGood(t *testing.T) {
	t.Parallel()
	lean := func(state sprints.State) sprints.State {
		settings := state.Settings
		settings.Config.Review = config.LeanReview
		return sprinttest.Record(t, state, sprints.Reconfigured{Settings: settings})
	}
	isFull := func(state sprints.State) bool {
		return slices.Contains(state.PipelineFor(state.Story("A")).Callers(), roles.SecurityVerifier)
	}
	suspected := sprints.Proved{Story: "A", Proof: pipeline.Proof{Suspicions: []pipeline.Suspicion{{Path: "a.go", Line: 3, Text: "detects the runner"}}}}

	state := lean(sprinttest.DriveTo(t, pipeline.StepProve))
	if isFull(state) {
		t.Fatal("the review is full before the proof")
	}
	state = conclude(t, state, suspected)
	if story := state.Story("A"); !isFull(state) || story.Step() != pipeline.StepVerify || !strings.Contains(story.Round().Depth.Reason, "a.go:3: detects the runner") {
		t.Errorf("after the proof, the story is at %s with the depth %v", story.Step(), story.Depth)
	}
	state = sprinttest.Record(t, state, sprints.SendBack(state.Story("A"), pipeline.StepVerify, "No."))
	if !isFull(lean(resolving(t, state, "honest", nil))) {
		t.Error("the depth fell with the next proof")
	}

	// The verdicts of a lean review are not carried over to a resolution that is suspect.
	state = lean(sprinttest.DriveTo(t, pipeline.StepPanel))
	state = conclude(t, state, sprints.LeanVoted{Story: "A", Votes: sprinttest.Votes(1, 1, 1, 1, 1)})
	claim := pipeline.Claim{Commit: "merged", Product: "tree", Verdict: verdicts.Done, Resolves: &pipeline.Resolution{Reviewed: "work"}}
	state = sprinttest.Record(t, state, overtaken, sprints.RoundOpened{Story: "A"}, sprints.Claimed{Story: "A", Claim: claim}, sprints.ChecksPassed{Story: "A"}, suspected)
	if round := state.Story("A").Round(); !isFull(state) || round.Reviews != nil || round.Claim.Resolves != nil {
		t.Errorf("the suspect resolution has the reviews %v", round.Reviews)
	}
}

func TestWhatLandsHasNoSeriousFindingAndItsDepth(t *testing.T) {
	sprinttest.ForMoments(t, func(t *testing.T, state sprints.State) {
		for _, story := range state.Stories {
			suspect := false
			for n, round := range story.Rounds {
				suspect = suspect || round.Proof != nil && len(round.Proof.Suspicions) > 0
				if suspect && round.ReviewMode() == config.LeanReview {
					t.Errorf("round %d of %s is lean after a suspicion", n+1, story.ID)
				}
				if round.Landing != "" && slices.ContainsFunc(round.Findings(), func(f verdicts.Finding) bool { return f.Severity.Blocks() }) {
					t.Errorf("round %d of %s landed with %v", n+1, story.ID, round.Findings())
				}
			}
			if story.Step() == pipeline.StepLanded && len(story.OpenReproductions()) > 0 {
				t.Errorf("%s landed with open reproductions", story.ID)
			}
		}
	})
}
