package proof

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// explainPass finds out why the tests pass without the code, so that the
// refusal can say what to mend.
func (t *trial) explainPass(ctx context.Context, carried files, without outcome) error {
	if excused, err := t.codeInScripts(ctx, carried); err != nil || excused {
		return err
	}
	cases := carried.where(file.isCase).paths()
	if len(cases) == 0 {
		return t.refuse(ctx, refuseNoTest(t.Config.Tests))
	}
	written, err := t.written(ctx)
	if err != nil {
		return err
	}
	if t.proof.PassAnyway = written.compare(without.Tests, without.Tests).anyway; len(t.proof.PassAnyway) > 0 {
		return t.refuse(ctx, refuseHollow(t.proof.PassAnyway))
	}
	spoiled, err := t.runOnBase(ctx, slices.Concat(carried.forth(), spoil(cases)))
	if err != nil {
		return err
	}
	if spoiled.passed() {
		return t.refuse(ctx, refuseNotRun(cases))
	}
	t.proof.PassAnyway = cases
	return t.refuse(ctx, refuseHollow(cases))
}

// codeInScripts reports whether the tests fail once the declared scripts and
// helpers are left behind too. Those may be what the story is about.
func (t *trial) codeInScripts(ctx context.Context, carried files) (bool, error) {
	isSubject := func(f file) bool { return f.declared && (f.support || f.script && !f.test) }
	subject := carried.where(isSubject)
	if len(subject) == 0 {
		return false, nil
	}
	without, err := t.confirmOnBase(ctx, carried.where(func(f file) bool { return !isSubject(f) }).forth())
	if err != nil || without.passed() || without.timedOut {
		return false, err
	}
	t.unproved("The story's tests fail without its changes to " + inline(subject.paths()) + ", but pass without the rest of its code.")
	return true, nil
}

// blameHarness looks behind a failure that named no test. It may come from a
// script or a helper that the story changed, while the tests themselves are hollow.
func (t *trial) blameHarness(ctx context.Context, carried files) error {
	isHarness := func(f file) bool { return f.script && !f.test || f.isHelper() && !f.Added() }
	harness, cases := carried.where(isHarness), carried.where(file.isCase)
	if len(harness) == 0 || len(cases) == 0 {
		return nil
	}
	alone := carried.where(func(f file) bool { return !isHarness(f) }).forth()
	if result, err := t.confirmOnBase(ctx, alone); err != nil || !result.passed() {
		return err // they fail under the base's harness too
	}
	if result, err := t.confirmOnBase(ctx, slices.Concat(carried.forth(), immutable.Map(cases, blank))); err != nil || result.passed() {
		return err // the story's harness passes until they are there
	}
	spoiled, err := t.runOnBase(ctx, slices.Concat(alone, spoil(cases.paths())))
	if err != nil {
		return err
	}
	if spoiled.passed() {
		t.unproved("The checks fail without the story's code, but " + inline(harness.paths()) + " may be the cause, and not its tests.")
		return nil
	}
	t.proof.RedToGreen, t.proof.PassAnyway = nil, cases.paths()
	return t.refuse(ctx, refuseHarness(cases.paths(), harness.paths()))
}

// blank takes the story's tests out of a file, which a script may still name.
func blank(f file) gitops.Edit {
	if f.Added() {
		return empty(f.Path)
	}
	return f.back
}

func empty(name string) gitops.Edit { return gitops.Edit{Path: name, Content: []byte("\n")} }
