package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sourcegraph/conc/iter"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// programSteps has the code of each step that calls no reviewer. A step records
// its result, and is run again if it returns without one.
var programSteps = map[pipeline.Step]func(*Lane, context.Context, *sprints.Story) error{
	pipeline.StepCheck: (*Lane).check,
	pipeline.StepProve: (*Lane).prove,
}

// judge takes the steps of the story's pipeline that are ready, all at once.
func (l *Lane) judge(ctx context.Context, story *sprints.Story) error {
	round := story.Round()
	ready := round.Ready()
	var jobs []func() error
	for _, rule := range ready {
		if len(rule.Verdicts) > 0 {
			continue
		}
		run, known := programSteps[rule.Step]
		if !known {
			return fmt.Errorf("%s has the step %.60q, which this release does not know: upgrade scrum", story.ID, rule.Step)
		}
		jobs = append(jobs, func() error { return run(l, ctx, story) })
	}
	for _, role := range round.CallsFor(ready...) {
		jobs = append(jobs, func() error { return l.review(ctx, story, role) })
	}
	if len(jobs) == 0 {
		return l.conclude(ctx, story)
	}
	return runAll(jobs)
}

// conclude records results, with what follows from them.
func (l *Lane) conclude(ctx context.Context, story *sprints.Story, results ...sprints.Fact) error {
	return l.Journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		return sprints.Conclude(state, story, results...)
	})
}

// runAll waits for all the jobs, and returns the first error that is not a stop, or else the first stop.
func runAll(jobs []func() error) error {
	errs := iter.Mapper[func() error, error]{MaxGoroutines: len(jobs)}.Map(jobs, func(job *func() error) error { return (*job)() })
	for _, err := range errs {
		if _, stop := errors.AsType[*sprints.Stop](err); err != nil && !stop {
			return err
		}
	}
	return cmp.Or(errs...)
}
