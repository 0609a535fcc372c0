// Package caller gets jobs done for a sprint. It wraps the job seam, once for all
// agents, in what the rules demand: the journal, the budget, rate limits,
// retries, and asking again for a missing verdict.
package caller

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/render"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Team runs a sprint's agents and checks, at most max_jobs at once.
type Team struct {
	// CI stands in for the checks on a story's commit, under pr.checks: remote.
	CI func(context.Context, backlog.StoryID, gitops.Hash) (pipeline.CheckResults, error)

	repo     *gitops.Repository
	journal  *journal.Journal
	renderer *render.Renderer
	runner   job.Runner

	slots chan struct{}
	// checks has a unit for each slot. A check takes one, or all to run alone.
	checks  *semaphore.Weighted
	clock   clock
	meter   meter
	outages outages
	// adopted is set before any job starts.
	adopted []*adoption
}

// New returns the team of an open sprint.
func New(repo *gitops.Repository, j *journal.Journal, p *render.Renderer, runner job.Runner) *Team {
	jobs := j.State().Config.MaxJobs
	return &Team{
		repo: repo, journal: j, renderer: p, runner: runner,
		slots: make(chan struct{}, jobs), checks: semaphore.NewWeighted(int64(jobs)),
	}
}

func (t *Team) takeSlot(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case t.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *Team) freeSlot() { <-t.slots }

// mayStart returns the stop, if any, that keeps every new job from starting.
func (t *Team) mayStart(state sprints.State) error {
	if state.Halt != nil {
		return state.Halt
	}
	if stop := t.overrun(state, 0); stop != nil {
		return stop
	}
	return nil
}
