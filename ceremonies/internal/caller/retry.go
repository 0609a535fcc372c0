package caller

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/flake"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// An agent runs the tests when it likes, and cannot be made to take turns. So a check that
// fails again while agents work waits, each time twice as long: once, or so often if checks collide.
const (
	maxBusyWaits  = 6
	firstBusyWait = time.Second
)

// runWithRetry runs the checks, and again alone unless their failure is plainly the story's.
func (t *Team) runWithRetry(ctx context.Context, subject Subject, check job.Check) (job.CheckResult, error) {
	besideAgents := t.agentsWork()
	first, overlapped, err := t.try(ctx, subject, check)
	failure, failed := first.Checks.Failure()
	if err != nil || !failed {
		return first, err
	}
	besideAgents = besideAgents || t.agentsWork()
	inUse := flake.TellsOfCollision(failure) && (overlapped || besideAgents)
	blame, err := t.blame(ctx, subject, first)
	if err != nil || blame == proof.BlameStory && !overlapped && !inUse {
		return first, err
	}
	if overlapped || besideAgents {
		t.failedBeside.add(subject.Story, failure)
	}
	patient := inUse || blame != proof.BlameStory
	retry := func(check job.Check) (job.CheckResult, error) { return t.tryWhenFree(ctx, subject, check, patient) }
	result, err := flake.Retry(check, first, retry)
	if err != nil || !result.Checks.Passed() {
		return result, err
	}
	// What may be the story's own test has to pass twice.
	if blame != proof.BlameOthers && !inUse {
		check.Alone = true
		if again, err := retry(check); err != nil || !again.Checks.Passed() {
			return again, err
		}
	}
	switch {
	case inUse, blame == proof.BlameStory, slices.ContainsFunc(failure.Culprits(), t.failedBeside.shared):
		setCause(result.Checks, failure, pipeline.Collision)
	case blame == proof.BlameOthers:
		setCause(result.Checks, failure, pipeline.OldTest)
	}
	return result, nil
}

func (t *Team) agentsWork() bool { return len(t.journal.State().Calls.Running) > 0 }

func (t *Team) blame(ctx context.Context, subject Subject, failed job.CheckResult) (proof.Blame, error) {
	state := t.journal.State()
	story := state.Story(subject.Story)
	if story == nil || story.Round().Claim == nil || story.Round().Claim.Base == "" {
		return proof.BlameOthers, nil
	}
	claim := story.Round().Claim
	return proof.Prover{Repo: t.repo, Config: state.Config}.Blame(ctx, proof.Story{Base: claim.Base, Commit: claim.Commit}, failed)
}

// tryWhenFree is Try, and if patient waits for what an agent's own run of the tests may hold.
func (t *Team) tryWhenFree(ctx context.Context, subject Subject, check job.Check, patient bool) (job.CheckResult, error) {
	for waits := 0; ; waits++ {
		besideAgents := t.agentsWork()
		result, err := t.Try(ctx, subject, check)
		failure, failed := result.Checks.Failure()
		if err != nil || !failed || !patient || !besideAgents && !t.agentsWork() {
			return result, err
		}
		// A test that fails for several stories at once is hardly broken by each.
		collides := flake.TellsOfCollision(failure) || slices.ContainsFunc(failure.FailedTests, t.failedBeside.shared)
		if waits == maxBusyWaits || waits > 0 && !collides {
			return result, nil
		}
		if err := awake.Sleep(ctx, firstBusyWait<<waits); err != nil {
			return result, err
		}
	}
}

func setCause(results pipeline.CheckResults, failure pipeline.CheckResult, cause pipeline.FlakeCause) {
	for i := range results {
		if results[i].Name == failure.Name {
			results[i].FlakeCause = cause
		}
	}
}

// failures knows for which stories each test has failed. It is safe for concurrent use.
type failures struct {
	mu      sync.Mutex
	stories map[string][]backlog.StoryID
}

func (f *failures) add(story backlog.StoryID, failure pipeline.CheckResult) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, test := range failure.Culprits() {
		if !slices.Contains(f.stories[test], story) {
			f.stories = immutable.Set(f.stories, test, append(f.stories[test], story))
		}
	}
}

// shared reports whether a test has failed for more than one story.
func (f *failures) shared(test string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.stories[test]) > 1
}
