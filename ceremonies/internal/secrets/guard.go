package secrets

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// Guard returns a runner whose results and errors hold none of the secrets.
// The logs on disk, and the paths and ids that lead to them, stay as they are.
func Guard(runner job.Runner, set *Set) job.Runner {
	return guard{runner, set}
}

type guard struct {
	runner job.Runner
	set    *Set
}

func (g guard) Call(ctx context.Context, call job.Call) (calls.Result, error) {
	return g.callResult(g.runner.Call(ctx, call))
}

func (g guard) Collect(ctx context.Context, id calls.ID) (calls.Result, error) {
	return g.callResult(g.runner.Collect(ctx, id))
}

func (g guard) Check(ctx context.Context, check job.Check) (job.CheckResult, error) {
	result, err := g.runner.Check(ctx, check)
	result.Checks, result.Tests = slices.Clone(result.Checks), slices.Clone(result.Tests)
	for i := range result.Checks {
		g.redact(&result.Checks[i].Command, &result.Checks[i].Output)
		// A tree is green only by the very commands of the configuration, which is on record anyway.
		if i < len(check.Checks) && check.Checks[i].Name == result.Checks[i].Name {
			result.Checks[i].Check = check.Checks[i]
		}
	}
	g.redact(&result.Message)
	for i := range result.Tests {
		g.redact(&result.Tests[i].Suite, &result.Tests[i].Name, &result.Tests[i].File, &result.Tests[i].Message)
	}
	return result, g.redactError(err)
}

func (g guard) callResult(result calls.Result, err error) (calls.Result, error) {
	g.redact(&result.Report, &result.Detail)
	result.Outbox = slices.Clone(result.Outbox)
	for i := range result.Outbox {
		g.redact(&result.Outbox[i].Body, &result.Outbox[i].Key)
	}
	result.Refused = immutable.Map(result.Refused, g.set.Redact)
	result.Notes = immutable.Map(result.Notes, g.set.Redact)
	return result, g.redactError(err)
}

func (g guard) redact(texts ...*string) {
	for _, text := range texts {
		*text = g.set.Redact(*text)
	}
}

func (g guard) redactError(err error) error {
	if err == nil {
		return nil
	}
	if text := g.set.Redact(err.Error()); text != err.Error() {
		return redactedError{text, err}
	}
	return err
}

// redactedError keeps its cause for errors.Is.
type redactedError struct {
	text  string
	cause error
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.cause }
