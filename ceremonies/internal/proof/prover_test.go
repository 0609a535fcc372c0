package proof_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/sprints"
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
	if err != nil || len(proof.Outside) != sprints.MaxProofItems || !strings.Contains(strings.Join(proof.Notes, ""), "of the 45") {
		t.Errorf("got %+v, %v", proof, err)
	}
}

func TestProbeStopsAtItsCount(t *testing.T) {
	s := shellStage(t, "$ feature; for n in 1 2 3 4 5; do echo \"echo $n >&2\" >> src/bye.sh; done")
	for _, count := range []int{0, 3} {
		s.prover.Config.Proof.Mutants, s.runs = count, 0
		probe, err := s.prover.Probe(t.Context(), s.story)
		if err != nil || len(probe.Mutants) != count || s.runs != count {
			t.Errorf("%d mutants allowed: got %+v in %d runs, %v", count, probe, s.runs, err)
		}
	}
}

func TestProbeRunsOutOfTime(t *testing.T) {
	s := shellStage(t, "$ feature; sub tests/bye_test.sh 's/$/ || sleep 600/'")
	s.prover.Config.Proof.Time = sprints.Duration(300 * time.Millisecond)
	probe, err := s.prover.Probe(t.Context(), s.story)
	if err != nil || len(probe.Mutants) != 0 || !strings.Contains(probe.Note, "proof.time") {
		t.Errorf("got %+v, %v", probe, err)
	}

	s.prover.Config.Proof.Time = sprints.Duration(time.Hour)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := s.prover.Probe(ctx, s.story); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("when the caller's time ends, got %v", err)
	}
}
