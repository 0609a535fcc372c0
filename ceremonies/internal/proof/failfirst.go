package proof

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// failFirst runs the story's tests on the base, and those known failures that it fixes.
func (t *trial) failFirst(ctx context.Context) error {
	if err := t.tryOwnTests(ctx); err != nil {
		return err
	}
	return t.creditKnownFailures(ctx)
}

func (t *trial) tryOwnTests(ctx context.Context) error {
	carried := t.carried()
	tests := carried.where(func(f file) bool { return f.test && !f.Deleted() })
	switch {
	case t.BaseRed:
		return t.fixesBase(ctx, carried)
	case len(carried) == len(t.changed) && !slices.ContainsFunc(carried, file.isScript):
		t.proof.Strength = pipeline.ProofNone
		t.refuse(refuseNoCode())
		return nil
	case len(tests) == 0 && !slices.ContainsFunc(carried, file.isScript):
		return t.refuseUnlessUntried(ctx, refuseNoTest(t.Config.Tests))
	}
	without, err := t.confirmOnBase(ctx, carried.apply())
	switch {
	case err != nil:
		return err
	case without.timedOut:
		return t.refuseUnlessUntried(ctx, refuseTimeout(without.check))
	case without.strength == pipeline.ProofUnproved:
		t.unproved("The setup failed without the change's code, so its tests could not run there.")
		return nil
	case len(tests) == 0 && without.strength != pipeline.ProofAssertion:
		// A changed script counts only if it makes an existing test fail by name.
		return t.refuseUnlessUntried(ctx, refuseNoTest(t.Config.Tests))
	case without.passed():
		return t.explainPass(ctx, carried, without)
	}
	if err := t.credit(ctx, without); err != nil || !t.proof.Strength.Shown() || t.proof.Strength == pipeline.ProofAssertion {
		return err
	}
	return t.checkHarness(ctx, carried)
}

// carried returns what goes to the base: the tests, and the scripts and
// helpers that they may need. In a story with no other code, those are the code.
func (t *trial) carried() files {
	hasCode := slices.ContainsFunc(t.changed, file.isCode)
	return t.changed.where(func(f file) bool {
		return f.test && !f.support || hasCode && (f.test || f.script)
	})
}

func (t *trial) runOnBase(ctx context.Context, edits []gitops.Edit) (outcome, error) {
	return t.runTests(ctx, t.experiment("fail-first", t.Base, edits))
}

// refuseUnlessUntried sends the story back, unless it has tests that could not be tried.
func (t *trial) refuseUnlessUntried(ctx context.Context, r refusal) error {
	inSource, err := t.untriedInSource(ctx)
	if len(inSource) > 0 {
		t.unproved("The new tests are inside source files (" + inline(inSource) + "). They pass, but only the probe can show that they test anything.")
	} else {
		t.proof.Strength, t.proof.RedToGreen = pipeline.ProofNone, nil
		t.refuse(r)
	}
	return err
}

func (t *trial) unproved(why string) {
	t.proof.Strength, t.proof.RedToGreen = pipeline.ProofUnproved, nil
	t.note("%s", why)
}

// fixesBase records what a story fixed on a red base. It needs no test of its own: the
// checks failed before it and pass with it, and the guards keep it from weakening them.
func (t *trial) fixesBase(ctx context.Context, carried files) error {
	without, err := t.runOnBase(ctx, carried.apply())
	switch {
	case err != nil:
		return err
	case without.strength.Shown():
		return t.credit(ctx, without)
	case without.passed() && len(carried) > 0:
		t.unproved("The base was red, and its tests pass given only the changes to " + inline(carried.paths()) + ".")
	default:
		t.proof.Strength = pipeline.ProofWhole
		t.note("The base failed a check other than its tests, or the setup.")
	}
	return nil
}

// codeInScripts reports whether the tests fail once the declared scripts and
// helpers are left behind too. Those may be what the story is about.
func (t *trial) codeInScripts(ctx context.Context, carried files) (bool, error) {
	isSubject := func(f file) bool { return f.declared && (f.support || f.script && !f.test) }
	subject := carried.where(isSubject)
	if len(subject) == 0 {
		return false, nil
	}
	without, err := t.confirmOnBase(ctx, carried.where(func(f file) bool { return !isSubject(f) }).apply())
	if err != nil || without.passed() || without.timedOut {
		return false, err
	}
	t.unproved("The change's tests fail without its edits to " + inline(subject.paths()) + ", but pass without the rest of its code.")
	return true, nil
}

// checkHarness looks behind a failure that named no test. It may come from a
// script or a helper that the story changed, while the tests themselves always pass.
func (t *trial) checkHarness(ctx context.Context, carried files) error {
	isHarness := func(f file) bool { return f.script && !f.test || f.isHelper() && !f.Added() }
	harness, cases := carried.where(isHarness), carried.where(file.isCase)
	if len(harness) == 0 || len(cases) == 0 {
		return nil
	}
	alone := carried.where(func(f file) bool { return !isHarness(f) }).apply()
	if result, err := t.confirmOnBase(ctx, alone); err != nil || !result.passed() {
		return err // they fail under the base's harness too
	}
	if result, err := t.confirmOnBase(ctx, slices.Concat(carried.apply(), immutable.Map(cases, blank))); err != nil || result.passed() {
		return err // the story's harness passes until they are there
	}
	corrupted, err := t.runOnBase(ctx, slices.Concat(alone, corrupt(cases.paths())))
	if err != nil {
		return err
	}
	if corrupted.passed() {
		t.unproved("The checks fail without the change's code, but " + inline(harness.paths()) + " may be the cause, and not its tests.")
		return nil
	}
	t.proof.RedToGreen, t.proof.PassAnyway = nil, cases.paths()
	return t.refuseUnlessUntried(ctx, refuseHarness(cases.paths(), harness.paths()))
}

// blank takes the story's tests out of a file, which a script may still name.
func blank(f file) gitops.Edit {
	switch {
	case f.inSource:
		return put(f.Path, f.Old)
	case f.Added():
		return f.blank
	default:
		return f.revert
	}
}
