package proof

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/flake"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof/scripts"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/config"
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
	undeclared := t.changed.where(func(f file) bool { return !f.declared })
	g := &guard{trial: t, undeclared: undeclared, seen: map[guardRun]job.CheckResult{}}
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
	seen                map[guardRun]job.CheckResult
}

// guardRun is a run that was made: on a tree, of so many of the checks.
type guardRun struct {
	tree   gitops.Hash
	checks int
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
	failure, failed, err := g.allFail(ctx, saysNothingOfTests, restored.revert(), slices.Concat(restored, added).revert())
	if failed && len(g.undeclared) < len(g.changed) {
		_, failed, err = g.allFail(ctx, saysNothingOfTests, g.withoutOwnTests(restored)...)
	}
	if failed {
		g.refuse(refuseWeakened(g.blamed(restored), failure))
	}
	return err
}

// blamed leaves out the files that only gained tests, if there are others.
func (g *guard) blamed(restored files) files {
	if altered := restored.where(func(f file) bool { return f.guarded || !g.onlyAddsTests(f) }); len(altered) > 0 {
		return altered
	}
	return restored
}

// excuse reports whether a check's failure does not count, given the single tests of its run.
type excuse func(pipeline.CheckResult, []job.TestResult) bool

// saysNothingOfTests excuses a linter that minds the old tests, and a coverage threshold that they miss.
func saysNothingOfTests(failure pipeline.CheckResult, tests []job.TestResult) bool {
	return missesCoverageOnly(failure, tests) || adviceCheck().MatchString(failure.Name) && !isTesting(failure.Check)
}

// adviceCheck matches the names of checks that judge the code's form or coverage, and not its behaviour.
var adviceCheck = lazy.Regexp(`(?i)cover|lint|format|fmt|style|clippy|prettier|ruff`)

// withoutOwnTests returns overlays that also set aside the declared tests,
// which may need what was restored. In the second they and the new tests are
// only emptied, as a declared script may name them.
func (g *guard) withoutOwnTests(restored files) [][]gitops.Edit {
	own := g.changed.where(func(f file) bool {
		return f.test && !f.guarded && f.Added() && !f.declared || f.declared && f.isCase() && !f.script
	})
	rest := restored.where(func(f file) bool { return !slices.Contains(own.paths(), f.Path) }).revert()
	return [][]gitops.Edit{
		slices.Concat(rest, immutable.Map(own, func(f file) gitops.Edit { return f.remove })),
		slices.Concat(rest, immutable.Map(own, func(f file) gitops.Edit { return f.blank })),
	}
}

// runOldScripts runs the story's own tests under the base's scripts, which
// may still name a test that the story has renamed.
func (g *guard) runOldScripts(ctx context.Context) error {
	deleted := g.undeclared.where(func(f file) bool { return f.test && f.Deleted() })
	failure, failed, err := g.allFail(ctx, nil, slices.Concat(g.scripts, deleted).revert(), g.scripts.revert())
	if !failed {
		return err
	}
	product, err := g.scriptsAreProduct(ctx)
	if product {
		g.note("The checks run these files, which were taken for product code as the change's tests are about them: %s.", inline(g.scripts.paths()))
	} else {
		g.refuse(refuseWeakened(g.scripts, failure))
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
		if passed, err := g.passes(ctx, corrupt([]string{name})); err != nil || passed {
			return false, err
		}
	}
	return true, nil
}

// checkScriptsCanFail catches a script that was disabled while every test passes.
func (g *guard) checkScriptsCanFail(ctx context.Context) error {
	touched := g.changed.paths()
	tests := slices.Concat(
		g.changed.where(func(f file) bool { return f.isCase() && !f.script && !f.inSource }).paths(),
		slices.DeleteFunc(slices.Clone(g.oldTests), func(name string) bool { return slices.Contains(touched, name) }),
	)
	if len(tests) == 0 {
		return nil
	}
	corrupted := corrupt(tests[:min(len(tests), maxCorrupted)])
	if passes, err := g.passes(ctx, corrupted); err != nil || !passes {
		return err
	}
	passed, err := g.passes(ctx, slices.Concat(corrupted, g.scripts.revert()))
	if err == nil && !passed {
		g.refuse(refuseCannotFail(g.scripts))
	}
	return err
}

// allFail tries the overlays until one passes, and otherwise returns how the last failed.
func (g *guard) allFail(ctx context.Context, excused excuse, overlays ...[]gitops.Edit) (failure pipeline.CheckResult, failed bool, err error) {
	for _, edits := range overlays {
		if failure, failed, err = g.firstFailure(ctx, excused, edits); err != nil || !failed {
			break
		}
	}
	return failure, failed, err
}

// firstFailure runs checks that should pass, so a flake is not held against the story.
func (g *guard) firstFailure(ctx context.Context, excused excuse, edits []gitops.Edit) (failure pipeline.CheckResult, failed bool, err error) {
	counts := func(result job.CheckResult) bool {
		failure, failed = result.Checks.Failure()
		return failed && (excused == nil || !excused(failure, result.Tests))
	}
	for checks := g.Config.Checks; len(checks) > 0; {
		result, err := g.run(ctx, checks, edits, counts)
		if err != nil || counts(result) || !failed {
			return failure, failed && err == nil, err
		}
		checks = immutable.Filter(checks, func(c config.Check) bool { return c.Name != failure.Name })
		if !slices.ContainsFunc(checks[min(len(result.Checks)-1, len(checks)):], isTesting) {
			break
		}
	}
	return failure, false, nil
}

// passes runs checks that should fail.
func (g *guard) passes(ctx context.Context, edits []gitops.Edit) (bool, error) {
	result, err := g.run(ctx, g.Config.Checks, edits, nil)
	return result.Checks.Passed(), err
}

// run runs checks on the story with edits. It gives them a second chance if retry, which may be nil, says so.
func (g *guard) run(ctx context.Context, checks config.Checks, edits []gitops.Edit, retry func(job.CheckResult) bool) (job.CheckResult, error) {
	tree, err := g.edit(ctx, g.Commit, edits)
	if err != nil {
		return job.CheckResult{}, err
	}
	key := guardRun{tree, len(checks)}
	if result, ok := g.seen[key]; ok {
		return result, nil
	}
	// A known failure that the story turns green has to pass in its old form too.
	check := job.Check{Label: "guard", Checks: checks, Itemize: true, Known: job.KnownFailures{Fixed: g.Checked.FixedTests()}}
	if retry != nil {
		check.Retries = g.Config.CheckRetries
	}
	run := func(check job.Check) (job.CheckResult, error) { return g.Check(ctx, tree, check) }
	result, err := run(check)
	if err == nil && retry != nil && retry(result) {
		result, err = flake.Retry(check, result, run)
	}
	g.seen[key] = result
	return result, err
}
