// Package setupwait runs a job again for as long as its setup fails in an
// outage, such as that of a package registry.
package setupwait

import (
	"context"
	"fmt"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/internal/outage"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Wait returns when it is time for the next try, or with the reason to make none.
type Wait func(context.Context, sprints.SetupDelayed) error

// Check returns the first result of run that is not a setup's outage. Once the
// wait is used up, the error is a *sprints.Stop.
func Check(ctx context.Context, wait Wait, run func() (job.CheckResult, error)) (job.CheckResult, error) {
	var backoff outage.Backoff
	for {
		result, err := run()
		failure, failed := result.Checks.Failure()
		if err != nil || !failed {
			return result, err
		}
		detail, found := NetworkError(failure)
		if !found {
			return result, nil
		}
		pause := backoff.Failed(awake.Now())
		if backoff.Exhausted() {
			return job.CheckResult{}, Stop(backoff, detail)
		}
		if err := wait(ctx, sprints.SetupDelayed{Detail: detail, RetryAt: time.Now().Add(pause)}); err != nil {
			return job.CheckResult{}, err
		}
	}
}

// CheckWithNotes is Check of one job, for a caller that has no journal.
func CheckWithNotes(ctx context.Context, note progress.Note, run func(context.Context, job.Check) (job.CheckResult, error), check job.Check) (job.CheckResult, error) {
	return Check(ctx, WithNotes(note), func() (job.CheckResult, error) { return run(ctx, check) })
}

// NetworkError returns the network error of a failed check, if that is the setup.
func NetworkError(failure pipeline.CheckResult) (line string, found bool) {
	if failure.Name != config.SetupCheck {
		return "", false
	}
	return outage.Detect(failure.Output)
}

// Stop ends the wait for a setup.
func Stop(backoff outage.Backoff, detail string) *sprints.Stop {
	return &sprints.Stop{Cause: sprints.CauseOutage, Detail: fmt.Sprintf(
		"The setup has failed on a network error for %s: %s\nNo story has lost an attempt. Check your network and the package registry.",
		config.Duration(backoff.Elapsed().Round(time.Second)), detail)}
}

// WithNotes is the Wait of a caller that has no journal.
func WithNotes(note progress.Note) Wait {
	return func(ctx context.Context, delay sprints.SetupDelayed) error {
		pause := time.Until(delay.RetryAt)
		note.Printf("The setup failed on a network error, and is tried again in %s: %s", pause.Round(time.Second), delay.Detail)
		return awake.Sleep(ctx, pause)
	}
}
