package caller

import (
	"context"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/flake"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// An agent runs the tests when it likes, and cannot be made to take turns. A check that finds
// a port or a database in use while agents work waits for it so often, each time twice as long.
const (
	maxBusyWaits  = 6
	firstBusyWait = time.Second
)

// runWithRetry runs the checks, and again alone unless their failure is plainly the story's.
func (t *Team) runWithRetry(ctx context.Context, subject Subject, check job.Check) (job.CheckResult, error) {
	result, overlapped, err := t.try(ctx, subject, check)
	failure, failed := result.Checks.Failure()
	if err != nil || !failed {
		return result, err
	}
	if overlapped {
		t.failedBeside.Add(1)
	}
	if retry, err := t.deservesRetry(ctx, subject, result, overlapped); err != nil || !retry {
		return result, err
	}
	result, err = flake.Retry(check, result, func(check job.Check) (job.CheckResult, error) { return t.tryWhenFree(ctx, subject, check) })
	// One failure beside another run may be chance. Two are not.
	if flake.TellsOfCollision(failure) || overlapped && t.failedBeside.Load() > 1 {
		markCollided(result.Checks)
	}
	return result, err
}

// deservesRetry is false for a test that the story added or changed, unless another job may have got in its way.
func (t *Team) deservesRetry(ctx context.Context, subject Subject, result job.CheckResult, overlapped bool) (bool, error) {
	state := t.journal.State()
	failure, _ := result.Checks.Failure()
	if flake.TellsOfCollision(failure) && (overlapped || len(state.Calls.Running) > 0) {
		return true, nil
	}
	story := state.Story(subject.Story)
	if story == nil || story.Round().Claim == nil || story.Round().Claim.Base == "" {
		return true, nil
	}
	claim := story.Round().Claim
	own, others, err := proof.Prover{Repo: t.repo, Config: state.Config}.Blame(ctx, proof.Story{Base: claim.Base, Commit: claim.Commit}, result)
	return !own || others && overlapped, err
}

// tryWhenFree is Try, and waits for what an agent's own run of the tests may hold.
func (t *Team) tryWhenFree(ctx context.Context, subject Subject, check job.Check) (job.CheckResult, error) {
	for waits := 0; ; waits++ {
		agentsWorked := len(t.journal.State().Calls.Running) > 0
		result, err := t.Try(ctx, subject, check)
		failure, failed := result.Checks.Failure()
		if err != nil || !failed || !flake.TellsOfCollision(failure) || !agentsWorked || waits == maxBusyWaits {
			return result, err
		}
		if err := awake.Sleep(ctx, firstBusyWait<<waits); err != nil {
			return result, err
		}
	}
}

func markCollided(results pipeline.CheckResults) {
	for i, result := range results {
		if result.Flaky {
			result.Flaky, result.OldFlake, result.FailedTests, result.Collided = false, false, nil, true
			results[i] = result
		}
	}
}
