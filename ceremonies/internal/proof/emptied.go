package proof

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/mutate"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof/stub"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// versions returns the forms of the story's code in which its new functions do nothing.
func (t *trial) versions() []stub.Version {
	code := t.changed.where(func(f file) bool { return t.changesBehaviour(f) && !vendored().MatchString(f.Path) })
	return stub.Versions(immutable.Map(code, func(f file) stub.File {
		return stub.File{Path: f.Path, Old: read(t.before, f.Path), New: read(t.after, f.Path)}
	}))
}

// weakFailure is a test that may have failed on the base only because a name was missing.
type weakFailure struct {
	job.TestResult
	origin origin
	// onBase is how it ended there, and asserted means that its failure does not speak of a missing name.
	onBase   pipeline.TestOutcome
	asserted bool
	// namesEmptied means that its text names a function that is emptied, and assertsNothing that it shows no assertion.
	namesEmptied, assertsNothing bool
}

// outcome says what the test's end on a version shows.
func (w weakFailure) outcome(status job.TestStatus, version stub.Version) pipeline.TestOutcome {
	if status == job.TestFailed && (w.origin != untouched || !version.EmptiesOld) {
		return pipeline.OutcomeFailed
	}
	if status != job.TestPassed || w.origin == untouched {
		return w.onBase
	}
	// It may have met a fault in a function's old body, or in something that the version keeps.
	if w.onBase == pipeline.OutcomeFailed && version.EmptiesOld || w.asserted && !version.Complete {
		return pipeline.OutcomeFailed
	}
	// A sound test may be about what the version keeps, and an old one may only follow a new signature.
	shown := version.Complete && (w.origin == brandNew || len(version.Emptied) > 0) || w.origin == brandNew && w.assertsNothing
	switch {
	case !shown:
		return pipeline.OutcomeBroken
	case w.onBase == pipeline.OutcomeBroken && !w.namesEmptied && !w.assertsNothing:
		return pipeline.OutcomePassed // it only shares a file or a package with tests that need the code
	default:
		return pipeline.OutcomeHollow
	}
}

func (t *trial) weakFailures(r results, without outcome, emptied []string) (weak []weakFailure) {
	lacksName := map[string]bool{}
	for _, test := range without.red() {
		lacksName[test.Title()] = missingName().MatchString(test.Message)
	}
	functions := immutable.Map(emptied, func(name string) string { return name[strings.LastIndex(name, ".")+1:] })
	for _, test := range r.passing() {
		w := weakFailure{TestResult: test, origin: r.of(test), onBase: t.withoutCode[test.Title()]}
		if w.origin.isOwn() {
			w.assertsNothing = r.assertsNothing(test)
			w.namesEmptied = slices.ContainsFunc(word().FindAllString(r.textOf(test), -1), func(name string) bool { return slices.Contains(functions, name) })
		}
		failed := w.onBase == pipeline.OutcomeFailed
		w.asserted = failed && !lacksName[test.Title()]
		// A table or a fixture that the story changed may make an old test fail.
		readsShared := w.onBase == "" && r.shared && t.didNotLoad(test, without)
		if w.onBase == pipeline.OutcomeBroken || failed && (!w.asserted || w.namesEmptied) || readsShared {
			weak = append(weak, w)
		}
	}
	return weak
}

// tryEmptied runs the tests that need the story's new names against functions that do nothing.
func (t *trial) tryEmptied(ctx context.Context, r results, without outcome) error {
	versions := t.versions()
	if len(versions) == 0 {
		return nil
	}
	weak := t.weakFailures(r, without, versions[0].Emptied)
	if len(weak) == 0 {
		return nil
	}
	tests := immutable.Map(weak, func(w weakFailure) job.TestResult { return w.TestResult })
	return t.withEmptied(ctx, versions, tests, func(e experiment, version stub.Version) (bool, error) {
		ended, err := t.runEach(ctx, e)
		statuses := map[string]job.TestStatus{}
		for _, test := range ended {
			statuses[test.Title()] = test.Status
		}
		var doubtful []job.TestResult
		for _, w := range weak {
			got := w.outcome(statuses[w.Title()], version)
			if got != "" {
				t.withoutCode[w.Title()] = got
			}
			if got == pipeline.OutcomeBroken && w.origin == brandNew && statuses[w.Title()] == job.TestPassed {
				doubtful = append(doubtful, w.TestResult)
			}
		}
		if len(doubtful) > 0 {
			t.note("These tests pass against emptied functions. They are hollow, unless they test what could not be emptied, such as a constant: %s.", inline(titles(doubtful)))
		}
		return len(ended) > 0, err
	})
}

// tryEmptiedSuite is tryEmptied for a runner that names no tests.
func (t *trial) tryEmptiedSuite(ctx context.Context) error {
	return t.withEmptied(ctx, t.versions(), nil, func(e experiment, version stub.Version) (bool, error) {
		result, err := t.runTests(ctx, e)
		switch got := resultOf(result); {
		case err != nil || got == buildFailure:
			return false, err
		case got == noticed:
			t.suiteWithoutCode = pipeline.OutcomeSuiteFailed
		case got == survived && version.Complete && len(version.Emptied) > 0:
			t.suiteWithoutCode = pipeline.OutcomeHollow
		}
		return true, nil
	})
}

// withEmptied offers each version in turn, until one loads. That is broken code, so it is confined
// like a mutant. The tests first have to pass on the story itself, selected and confined in the same way.
func (t *trial) withEmptied(ctx context.Context, versions []stub.Version, tests []job.TestResult, try func(experiment, stub.Version) (loaded bool, err error)) error {
	if len(versions) == 0 {
		return nil
	}
	e, control, err := t.confine(ctx, job.IsolationPreferred, tests)
	if err != nil {
		return err
	}
	if !control.passed() {
		t.note("The tests were not run against emptied functions: they fail on the finished code too, when run by themselves and cut off from other services.")
		return nil
	}
	if risky := t.deletingDirs(tests); e.Isolation == "" && len(risky) > 0 {
		t.note("The tests were not run against emptied functions: there is no sandbox, and an empty path could misdirect the deletion of a directory in %s.", inline(risky))
		return nil
	}
	e.Label = "emptied"
	for _, version := range versions {
		e.edits = nil
		for _, name := range slices.Sorted(maps.Keys(version.Files)) {
			e.edits = append(e.edits, gitops.Edit{Path: name, Content: version.Files[name]})
		}
		if loaded, err := try(e, version); err != nil || loaded {
			return err
		}
	}
	t.note("The tests gave no result against emptied functions, so a hollow one would not be noticed.")
	return nil
}

// deletingDirs returns the files that delete directories, among the story's, the tests' and their helpers.
func (t *trial) deletingDirs(tests []job.TestResult) []string {
	names := slices.Concat(
		t.changed.where(func(f file) bool { return f.isCode() || f.test }).paths(),
		immutable.Map(tests, func(test job.TestResult) string { return test.File }),
		immutable.Filter(t.oldTests, func(name string) bool { return len(tests) == 0 || t.newFile(gitops.Change{Path: name}).isHelper() }),
	)
	return immutable.Filter(immutable.Distinct(names), func(name string) bool {
		return mutate.DeletesDirs(read(t.after, name)) || mutate.DeletesDirs(read(t.before, name))
	})
}
