package proof_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

func shellStage(t *testing.T, text string) *stage {
	t.Helper()
	t.Parallel()
	project, _ := load(t, "shell")
	return project.with(text).stage(t)
}

func TestFailFirstAppliesNoGuard(t *testing.T) {
	s := shellStage(t, "$ feature; break_greet; rm tests/greet_test.sh .github/ci.yml")
	proof, err := s.prover.FailFirst(t.Context(), s.story)
	if err != nil || proof.Refusal != "" || !proof.Strength.Shown() {
		t.Errorf("got %+v, %v", proof, err)
	}
}

func TestListsAreBounded(t *testing.T) {
	s := shellStage(t, "kind: chore\nfiles: src/greet.sh\n$ for n in $(seq 45); do echo > src/$n.txt; done")
	proof, err := s.prover.Prove(t.Context(), s.story)
	if err != nil || len(proof.Outside) != pipeline.MaxProofItems || !strings.Contains(strings.Join(proof.Notes, ""), "of the 45") {
		t.Errorf("got %+v, %v", proof, err)
	}
}

func TestProbeStopsAtItsCount(t *testing.T) {
	s := shellStage(t, "$ feature; for n in 1 2 3 4 5; do echo \"echo $n >&2\" >> src/bye.sh; done")
	for _, count := range []int{0, 2} {
		s.prover.Config.Proof.Mutants = count
		probe, err := s.prover.Probe(t.Context(), s.story)
		if err != nil || len(probe.Mutants) != count || count == 0 && s.runs > 0 {
			t.Errorf("%d mutants allowed: got %+v in %d runs, %v", count, probe, s.runs, err)
		}
	}
}

func TestProbeRunsOutOfTime(t *testing.T) {
	s := shellStage(t, "$ feature; sub tests/bye_test.sh 's/$/ || sleep 600/'")
	s.prover.Config.Proof.Time = config.Duration(300 * time.Millisecond)
	probe, err := s.prover.Probe(t.Context(), s.story)
	if err != nil || len(probe.Mutants) != 0 || !strings.Contains(probe.Note, "proof.time") {
		t.Errorf("got %+v, %v", probe, err)
	}

	s.prover.Config.Proof.Time = config.Duration(time.Hour)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := s.prover.Probe(ctx, s.story); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("when the caller's time ends, got %v", err)
	}
}

func TestFailureWithoutANameHasToRepeatAlone(t *testing.T) {
	s := shellStage(t, "$ feature")
	if _, err := s.prover.FailFirst(t.Context(), s.story); err != nil || len(s.asked) != 2 || s.asked[0].Alone || !s.asked[1].Alone {
		t.Errorf("got the runs %+v, %v", s.asked, err)
	}
}

func TestProbeWithoutIsolationNeedsTheUsersWord(t *testing.T) {
	s := shellStage(t, "$ feature")
	s.prover.Config.Proof.MutantsSet = false
	probe, err := s.prover.Probe(t.Context(), s.story)
	if err != nil || !probe.Skipped || len(probe.Mutants) > 0 || !strings.Contains(probe.Note, "Set proof.mutants") || s.runs != 1 {
		t.Errorf("got %+v in %d runs, %v", probe, s.runs, err)
	}
}

func TestMutantsTimeFollowsTheSuites(t *testing.T) {
	s := shellStage(t, "$ feature")
	s.story.Checked = pipeline.CheckResults{{Elapsed: config.Duration(time.Minute)}}
	if _, err := s.prover.Probe(t.Context(), s.story); err != nil {
		t.Fatal(err)
	}
	if got, want := s.asked[1].Timeout, config.Duration(190*time.Second); got != want {
		t.Errorf("a mutant may take %s, want %s", got, want)
	}
}

func TestFloodingMutantIsStoppedAndNotCounted(t *testing.T) {
	gittest.Long(t)
	s := shellStage(t, "$ feature; sub tests/bye_test.sh 's/$/ || { sleep 1; yes | head -c 150000000 > flood; sleep 600; }/'")
	probe, err := s.prover.Probe(t.Context(), s.story)
	if err != nil || len(probe.Mutants) != 0 || !strings.Contains(probe.Note, "stopped for writing too much") {
		t.Errorf("got %+v, %v", probe, err)
	}
}

func TestEndlessMutantIsStoppedAndNotCounted(t *testing.T) {
	gittest.Long(t)
	s := shellStage(t, "$ feature; sub tests/bye_test.sh 's/$/ || sleep 600/'")
	probe, err := s.prover.Probe(t.Context(), s.story)
	if err != nil || len(probe.Mutants) != 0 || !strings.Contains(probe.Note, "stopped at their time limit") {
		t.Errorf("got %+v, %v", probe, err)
	}
}
