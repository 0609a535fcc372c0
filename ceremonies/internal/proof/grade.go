package proof

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// credit records which tests turned from red to green, and refuses the story if none of its own did.
func (t *trial) credit(ctx context.Context, without outcome) error {
	t.proof.Strength, t.suiteWithoutCode = without.strength, pipeline.OutcomeSuiteFailed
	// A red base fails whatever a new test does.
	t.proof.RedToGreen = t.changed.where(func(f file) bool { return f.isCase() && (!t.BaseRed || !f.Added()) }).paths()
	isWeak := without.strength == pipeline.ProofCompile || missingName().MatchString(without.output)
	if len(without.red()) == 0 && (t.BaseRed || !isWeak && (len(without.Tests) > 0 || len(t.Results) == 0)) {
		t.record(without.Tests)
		return nil
	}
	r, err := t.compare(ctx, without)
	switch {
	case err != nil:
		return err
	case len(r.Tests) == 0, len(without.red()) == 0 && !t.hasOwnTests(r):
		return t.creditSuite(ctx, without)
	case !r.passed():
		t.note("The tests failed when they were run again with the code, so they may be flaky.")
	}
	if t.BaseRed {
		t.creditRedBase(r)
		return nil
	}
	if err := t.tryEmptied(ctx, r, without); err != nil {
		return err
	}
	if err := t.tryUnreached(ctx, r); err != nil {
		return err
	}
	return t.grade(ctx, r, without)
}

// creditSuite is for tests that did not load without the code, under a runner that does not name them.
func (t *trial) creditSuite(ctx context.Context, without outcome) error {
	if without.strength == pipeline.ProofCompile {
		t.suiteWithoutCode = pipeline.OutcomeBroken
	}
	if err := t.tryEmptiedSuite(ctx); err != nil {
		return err
	}
	switch t.suiteWithoutCode {
	case pipeline.OutcomeHollow:
		t.proof.Hollow = t.proof.RedToGreen
		return t.refuseUnlessUntried(ctx, refuseHollow(t.proof.Hollow))
	case pipeline.OutcomeSuiteFailed:
		t.proof.Strength = pipeline.ProofWhole
	}
	return nil
}

// creditRedBase leaves out the new tests that did not run there, unless the base had none.
func (t *trial) creditRedBase(r results) {
	loaded := immutable.Filter(r.passing(), func(test job.TestResult) bool {
		was := t.withoutCode[test.Title()]
		return (was == "" || was == pipeline.OutcomeBroken) && (len(t.oldTests) == 0 || r.of(test) != brandNew)
	})
	t.proof.RedToGreen = titles(slices.Concat(t.ended(r, pipeline.OutcomeFailed), loaded))
	t.proof.PassAnyway = titles(r.added(t.ended(r, pipeline.OutcomePassed)))
}

// grade gives the story the strength of its best test.
func (t *trial) grade(ctx context.Context, r results, without outcome) error {
	failed, unloaded := t.ended(r, pipeline.OutcomeFailed), r.closest(t.ended(r, pipeline.OutcomeBroken))
	hollow := r.closest(t.ended(r, pipeline.OutcomeHollow))
	cases := t.proof.RedToGreen
	t.proof.RedToGreen, t.proof.Hollow = slices.Concat(titles(failed), titles(unloaded)), titles(hollow)
	t.proof.PassAnyway = titles(r.added(t.ended(r, pipeline.OutcomePassed)))
	if len(failed) > 0 && !slices.ContainsFunc(failed, func(test job.TestResult) bool { return !r.assertsNothing(test) }) {
		t.note("No assertion was found in the tests that fail without the code, so they may only show that it does not crash: %s.", inline(titles(failed)))
	}
	switch {
	case len(failed) > 0:
		t.proof.Strength = pipeline.ProofAssertion
	case len(hollow) > 0 && len(r.added(unloaded)) == 0:
		return t.refuseUnlessUntried(ctx, refuseHollow(t.proof.Hollow))
	case len(unloaded) > 0 && len(without.red()) == 0:
	case len(unloaded) > 0:
		t.proof.Strength = pipeline.ProofCompile
	case !r.passed():
		return t.refuseUnlessUntried(ctx, refuseFlaky(r.failures()))
	case !t.hasOwnTests(r) && !r.addsOnlyUnknownTests():
		// What the story changed in its tests, such as a table or a helper, needs the code to load.
		t.proof.RedToGreen = cases
	default:
		return t.refuseUnlessUntried(ctx, t.whyNoneFailed(r))
	}
	return nil
}

func (t *trial) hasOwnTests(r results) bool {
	return len(t.proof.NotRun) > 0 || slices.ContainsFunc(r.Tests, func(test job.TestResult) bool { return r.of(test).isOwn() })
}

// addsOnlyUnknownTests reports whether the story adds a test file, of which the runner names nothing.
func (r results) addsOnlyUnknownTests() bool {
	return slices.ContainsFunc(r.files, func(f testFile) bool { return f.isCase() && f.Added() && caseName().MatchString(f.Path) })
}

// whyNoneFailed tells tests that pass anyway from those that are skipped, or never run.
func (t *trial) whyNoneFailed(r results) refusal {
	if len(t.proof.PassAnyway)+len(t.proof.Skipped)+len(t.proof.NotRun) == 0 {
		t.proof.PassAnyway = titles(r.own(job.TestPassed))
	}
	if known := r.own(job.TestKnown); len(known) > 0 && len(t.proof.PassAnyway) == 0 {
		return refuseStillFailing(titles(known))
	}
	if len(t.proof.PassAnyway)+len(t.proof.Skipped)+len(t.proof.NotRun) == 0 {
		t.proof.NotRun = t.changed.where(file.isCase).paths()
	}
	return refuseNoneFailed(t.proof)
}

// explainPass finds out why the tests pass without the code, so that the
// refusal can say what to fix.
func (t *trial) explainPass(ctx context.Context, carried files, without outcome) error {
	t.suiteWithoutCode = pipeline.OutcomeSuitePassed
	if excused, err := t.codeInScripts(ctx, carried); err != nil || excused {
		return err
	}
	cases := carried.where(file.isCase)
	if len(cases) == 0 {
		return t.refuseUnlessUntried(ctx, refuseNoTest(t.Config.Tests))
	}
	if len(without.Tests) > 0 {
		r, err := t.compare(ctx, without)
		if err != nil || t.creditNewModules(r) {
			return err
		}
		t.proof.PassAnyway = titles(r.added(t.ended(r, pipeline.OutcomePassed)))
		if t.hasOwnTests(r) {
			return t.refuseUnlessUntried(ctx, t.whyNoneFailed(r))
		}
	}
	corrupted, err := t.runOnBase(ctx, slices.Concat(carried.apply(), corrupt(cases.paths())))
	if err != nil {
		return err
	}
	if corrupted.passed() {
		t.proof.NotRun = cases.paths()
	} else {
		t.proof.PassAnyway = cases.paths()
	}
	return t.refuseUnlessUntried(ctx, refuseNoneFailed(t.proof))
}

// creditNewModules reports whether the story has tests inside a new source file, which the base cannot compile.
func (t *trial) creditNewModules(r results) bool {
	inNewFile := immutable.Filter(r.own(job.TestPassed), func(test job.TestResult) bool {
		declares := func(f testFile) bool { return f.inSource && f.Added() && len(f.after.tests[functionOf(test)]) > 0 }
		return t.withoutCode[test.Title()] == "" && slices.ContainsFunc(r.files, declares)
	})
	for _, test := range inNewFile {
		t.withoutCode[test.Title()] = pipeline.OutcomeBroken
	}
	if len(inNewFile) > 0 {
		t.proof.Strength, t.proof.RedToGreen = pipeline.ProofCompile, titles(inNewFile)
	}
	return len(inNewFile) > 0
}
