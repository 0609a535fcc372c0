package proof

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/flake"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof/scripts"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// These bound the tests that are corrupted to see whether the checks notice: in one run, and in a run each.
const (
	maxCorrupted       = 500
	maxCorruptedSingly = 3
)

// guard runs the story with the base's tests and check scripts restored. What is
// declared stays as the story has it, so declaring enough always gets through.
func (t *trial) guard(ctx context.Context) error {
	if err := t.noteInSourceEdits(ctx); err != nil {
		return err
	}
	undeclared := t.changed.where(func(f file) bool { return !f.declared })
	g := &guard{trial: t, undeclared: undeclared, seen: map[gitops.Hash]pipeline.CheckResults{}}
	g.scripts = undeclared.where(func(f file) bool { return f.guarded && !t.onlyListsSources(f) })
	if err := g.runOldTests(ctx); err != nil || t.proof.Refusal != "" || len(g.scripts) == 0 {
		return err
	}
	if err := g.runOldScripts(ctx); err != nil || t.proof.Refusal != "" {
		return err
	}
	return g.checkScriptsCanFail(ctx)
}

type guard struct {
	*trial
	// undeclared are the undeclared changes, and scripts those of them to check scripts.
	undeclared, scripts files
	seen                map[gitops.Hash]pipeline.CheckResults
}

// onlyListsSources reports whether a build script merely follows the story's
// new and deleted source files, and so could not work in its earlier form.
func (t *trial) onlyListsSources(f file) bool {
	added := t.changed.where(func(f file) bool { return f.isCode() && f.Added() && !f.product })
	deleted := t.changed.where(func(f file) bool { return f.isCode() && f.Deleted() })
	before, after := read(t.before, f.Path), read(t.after, f.Path)
	return len(before) > 0 && scripts.OnlyLists(before, after, added.paths(), deleted.paths())
}

// runOldTests runs the base's tests on the story's code. The story's new
// tests may clash with them, as one that moved does, so they can be left out.
func (g *guard) runOldTests(ctx context.Context) error {
	tests := g.undeclared.where(func(f file) bool { return f.test && !f.guarded && (f.hook || !f.Added()) })
	restored := slices.Concat(tests, g.scripts)
	if len(restored) == 0 {
		return nil
	}
	added := g.undeclared.where(func(f file) bool { return f.test && f.Added() })
	failure, failed, err := g.allFail(ctx, restored.revert(), slices.Concat(restored, added).revert())
	if failed && len(g.undeclared) < len(g.changed) {
		_, failed, err = g.allFail(ctx, g.withoutOwnTests(restored)...)
	}
	if failed {
		g.proof.Refusal = refuseWeakened(restored, failure)
	}
	return err
}

// withoutOwnTests returns overlays that also set aside the declared tests,
// which may need what was restored. In the second they and the new tests are
// only emptied, as a declared script may name them.
func (g *guard) withoutOwnTests(restored files) [][]gitops.Edit {
	own := g.changed.where(func(f file) bool {
		return f.test && !f.guarded && f.Added() && !f.declared || f.declared && f.isCase() && !f.script
	}).paths()
	rest := restored.where(func(f file) bool { return !slices.Contains(own, f.Path) }).revert()
	return [][]gitops.Edit{
		slices.Concat(rest, immutable.Map(own, func(name string) gitops.Edit { return gitops.Edit{Path: name, Remove: true} })),
		slices.Concat(rest, immutable.Map(own, empty)),
	}
}

// runOldScripts runs the story's own tests under the base's scripts, which
// may still name a test that the story has renamed.
func (g *guard) runOldScripts(ctx context.Context) error {
	deleted := g.undeclared.where(func(f file) bool { return f.test && f.Deleted() })
	failure, failed, err := g.allFail(ctx, slices.Concat(g.scripts, deleted).revert(), g.scripts.revert())
	if !failed {
		return err
	}
	product, err := g.scriptsAreProduct(ctx)
	if product {
		g.note("The checks run these files, which were taken for product code as the story's tests are about them: %s.", inline(g.scripts.paths()))
	} else {
		g.proof.Refusal = refuseWeakened(g.scripts, failure)
	}
	return err
}

// scriptsAreProduct reports whether the scripts are all of the story's code
// and the subject of its tests, and hide the failure of none of those.
func (g *guard) scriptsAreProduct(ctx context.Context) (bool, error) {
	cases := g.changed.where(file.isCase).paths()
	tested := namedBy(g.after, cases)
	serves := func(f file) bool { return f.test || scripts.Tooling(f.Path) || !tested(f.Path) }
	if len(cases) > maxCorruptedSingly || slices.ContainsFunc(g.changed, file.isCode) || slices.ContainsFunc(g.scripts, serves) {
		return false, nil
	}
	for _, name := range cases {
		if results, err := g.run(ctx, corrupt([]string{name}), false); err != nil || results.Passed() {
			return false, err
		}
	}
	return true, nil
}

// checkScriptsCanFail catches a script that was disabled while every test passes.
func (g *guard) checkScriptsCanFail(ctx context.Context) error {
	touched := g.changed.paths()
	tests := slices.Concat(
		g.changed.where(func(f file) bool { return f.isCase() && !f.script }).paths(),
		slices.DeleteFunc(slices.Clone(g.oldTests), func(name string) bool { return slices.Contains(touched, name) }),
	)
	if len(tests) == 0 {
		return nil
	}
	corrupted := corrupt(tests[:min(len(tests), maxCorrupted)])
	now, err := g.run(ctx, corrupted, false)
	if err != nil || !now.Passed() {
		return err
	}
	before, err := g.run(ctx, slices.Concat(corrupted, g.scripts.revert()), false)
	if err == nil && !before.Passed() {
		g.proof.Refusal = refuseCannotFail(g.scripts)
	}
	return err
}

// allFail tries the overlays until one passes, and otherwise returns how the last failed.
func (g *guard) allFail(ctx context.Context, overlays ...[]gitops.Edit) (failure pipeline.CheckResult, failed bool, err error) {
	for _, edits := range overlays {
		results, err := g.run(ctx, edits, true)
		if err != nil {
			return failure, false, err
		}
		if failure, failed = results.Failure(); !failed {
			break
		}
	}
	return failure, failed, nil
}

// run runs the checks on the story with edits. Where they should pass, a flake is not held against it.
func (g *guard) run(ctx context.Context, edits []gitops.Edit, shouldPass bool) (pipeline.CheckResults, error) {
	tree, err := g.edit(ctx, g.Commit, edits)
	if err != nil {
		return nil, err
	}
	if results, ok := g.seen[tree]; ok {
		return results, nil
	}
	// A known failure that the story turns green has to pass in its old form too.
	check := job.Check{Label: "guard", Checks: g.Config.Checks, Itemize: true, Known: job.KnownFailures{Fixed: g.Checked.FixedTests()}}
	run := func(check job.Check) (job.CheckResult, error) { return g.Check(ctx, tree, check) }
	var result job.CheckResult
	if shouldPass {
		check.Retries = g.Config.CheckRetries
		result, err = flake.Run(check, run)
	} else {
		result, err = run(check)
	}
	g.seen[tree] = result.Checks
	return result.Checks, err
}
