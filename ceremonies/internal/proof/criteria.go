package proof

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// checkCriteria looks up each test that the implementer named, and refuses a name that is false.
func (t *trial) checkCriteria(ctx context.Context) error {
	if len(t.Criteria) == 0 {
		return nil
	}
	with, err := t.runOnStory(ctx)
	if err != nil {
		return err
	}
	finder := t.newTestFinder(with.Tests)
	for _, named := range t.Criteria {
		row := pipeline.CriterionTest{NamedTest: named}
		if tests := finder.find(named.Test); len(tests) > 0 {
			row.Before, row.After = t.outcomesOf(tests, with.passed())
		} else if row.Before, row.After, err = t.outcomesOfUnnamed(ctx, finder, named.Test); err != nil {
			return err
		}
		t.proof.Criteria = append(t.proof.Criteria, row)
	}
	wrong := immutable.Filter(t.proof.Criteria, func(row pipeline.CriterionTest) bool {
		return slices.Contains([]pipeline.TestOutcome{pipeline.OutcomeMissing, pipeline.OutcomeSkipped, pipeline.OutcomeFailed}, row.After)
	})
	if len(wrong) == 0 {
		return nil
	}
	own := titles(results{with, t.findOrigins(with.Tests, nil)}.own(job.TestPassed))
	if len(with.Tests) == 0 {
		own = t.changed.where(file.isCase).paths()
	}
	t.refuse(refuseNames(wrong, own))
	return nil
}

// outcomesOf sums up the tests that one name stands for, such as a file's or a function's cases, by the best of them.
func (t *trial) outcomesOf(tests []job.TestResult, suitePassed bool) (before, after pipeline.TestOutcome) {
	passing := job.Titles(tests, job.TestPassed)
	switch {
	case len(passing) > 0:
	case len(job.Titles(tests, job.TestSkipped)) == len(tests):
		return pipeline.OutcomeNotTried, pipeline.OutcomeSkipped
	case suitePassed || len(job.Titles(tests, job.TestKnown)) > 0:
		return pipeline.OutcomeNotTried, pipeline.OutcomeFailed
	default:
		return pipeline.OutcomeNotTried, pipeline.OutcomeNotTried // it passed with the checks, and flaked since
	}
	for _, best := range []pipeline.TestOutcome{pipeline.OutcomeFailed, pipeline.OutcomeBroken, pipeline.OutcomeHollow, pipeline.OutcomePassed} {
		if slices.ContainsFunc(passing, func(title string) bool { return t.withoutCode[title] == best }) {
			return best, pipeline.OutcomePassed
		}
	}
	return pipeline.OutcomeNotTried, pipeline.OutcomePassed
}

// outcomesOfUnnamed is for a name that no result has. It may still be that of a test
// which a runner runs without naming it, if a test file has it and the checks read that file.
func (t *trial) outcomesOfUnnamed(ctx context.Context, finder *testFinder, name string) (before, after pipeline.TestOutcome, err error) {
	path := finder.fileOf(name)
	if path == "" || len(finder.declaredIn(path)) > 0 {
		return pipeline.OutcomeNotTried, pipeline.OutcomeMissing, nil
	}
	// A file that was seen to fail is run.
	runs, known := finder.runs[path]
	if !known && len(t.proof.RedToGreen) == 1 && t.proof.RedToGreen[0] == path && len(finder.tests) == 0 {
		runs, known = true, true
	}
	if !known && len(finder.runs) == maxCorruptedSingly {
		return pipeline.OutcomeNotTried, pipeline.OutcomeNotTried, nil
	}
	if !known {
		corrupted, err := t.runCorrupted(ctx, []string{path})
		if err != nil {
			return "", "", err
		}
		// A runner that names the broken file would have named the test.
		runs = !corrupted.passed() && len(corrupted.red()) == 0
		finder.runs[path] = runs
	}
	if !runs {
		return pipeline.OutcomeNotTried, pipeline.OutcomeMissing, nil
	}
	if !slices.Contains(t.changed.where(file.isCase).paths(), path) {
		return pipeline.OutcomeNotTried, pipeline.OutcomeSuitePassed, nil
	}
	return t.suiteWithoutCode, pipeline.OutcomeSuitePassed, nil
}
