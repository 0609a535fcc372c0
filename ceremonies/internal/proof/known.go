package proof

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// creditKnownFailures takes a known failure that the story's code turns green for a proof.
func (t *trial) creditKnownFailures(ctx context.Context) error {
	fixed := t.Checked.FixedTests()
	if len(fixed) == 0 {
		return nil
	}
	// A test that fails only now and then has to pass twice.
	with, err := t.runKnownGood(ctx, t.experiment("single-tests", t.Commit, nil))
	if err != nil {
		return err
	}
	t.onStory = &with
	fixed = within(fixed, job.Titles(with.Tests, job.TestPassed))
	carried := t.carried()
	without, err := t.runOnBase(ctx, carried.apply())
	if err != nil {
		return err
	}
	byCode := within(fixed, job.Titles(without.Tests, job.TestKnown, job.TestFailed))
	byTests := within(fixed, job.Titles(without.Tests, job.TestPassed))
	switch {
	case len(byCode) > 0:
		t.proof.Strength, t.proof.Refusal, t.proof.Fault = pipeline.ProofAssertion, "", ""
		for _, title := range byCode {
			t.withoutCode[title] = pipeline.OutcomeFailed
		}
		t.proof.RedToGreen = immutable.Distinct(slices.Concat(t.proof.RedToGreen, byCode))
	case len(byTests) > 0 && t.proof.Refusal != "" && !slices.ContainsFunc(t.changed, file.isCode) && slices.ContainsFunc(t.changed, func(f file) bool { return f.declared }):
		t.proof.Refusal, t.proof.Fault = "", ""
		t.unproved("These tests fail on the base, and pass given only the changes to " + inline(carried.paths()) + ": " + inline(byTests) + ".")
	}
	return nil
}

func within(titles, others []string) []string {
	return immutable.Filter(titles, func(title string) bool { return slices.Contains(others, title) })
}
