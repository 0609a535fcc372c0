package secrets_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// echo is a runner that puts one text everywhere.
type echo struct {
	text string
	err  error
}

func (e echo) Call(context.Context, job.Call) (calls.Result, error) {
	reply := calls.Reply{Outcome: calls.Replied, Report: e.text, Detail: e.text, Refused: []string{e.text}, Conversation: "c1"}
	return calls.Result{Reply: reply, Notes: []string{"kept", e.text}, Commit: "abc"}, e.err
}

func (e echo) Collect(ctx context.Context, _ calls.ID) (calls.Result, error) {
	return e.Call(ctx, job.Call{})
}

func (e echo) Check(context.Context, job.Check) (job.CheckResult, error) {
	return job.CheckResult{
		Checks: pipeline.CheckResults{{Check: config.Check{Name: "test", Command: e.text}, Exit: 1, Output: e.text}},
		Tests:  []job.TestResult{{Suite: e.text, Name: e.text, Status: job.TestFailed}},
	}, e.err
}

type results struct {
	Called, Collected calls.Result
	Checked           job.CheckResult
}

func runAll(ctx context.Context, runner job.Runner) (got results, errs [3]error) {
	var id calls.ID
	got.Called, errs[0] = runner.Call(ctx, job.Call{})
	got.Collected, errs[1] = runner.Collect(ctx, id)
	got.Checked, errs[2] = runner.Check(ctx, job.Check{})
	return got, errs
}

func TestGuardRedactsResults(t *testing.T) {
	set := newSet(t, []string{"A_TOKEN=" + password}, nil)
	want, _ := runAll(t.Context(), echo{text: "got [redacted A_TOKEN]"})
	got, errs := runAll(t.Context(), secrets.Guard(echo{text: "got " + password}, set))
	if diff := cmp.Diff(want, got); diff != "" || errs != [3]error{} {
		t.Errorf("errors %v, results (-want +got):\n%s", errs, diff)
	}
}

func TestGuardRedactsErrorsAndKeepsTheirCause(t *testing.T) {
	set := newSet(t, []string{"A_TOKEN=" + password}, nil)
	_, errs := runAll(t.Context(), secrets.Guard(echo{err: fmt.Errorf("fetch %s: %w", password, context.Canceled)}, set))
	for _, err := range errs {
		if !errors.Is(err, context.Canceled) || err.Error() != "fetch [redacted A_TOKEN]: context canceled" {
			t.Errorf("got %v", err)
		}
	}
}
