// Package session assembles the parts that work on one sprint, for whoever holds
// its lock: a driver, or a command that sees to something while none runs.
package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/render"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// Sprint is a sprint whose lock this process holds.
type Sprint struct {
	runner.Runner
	Repo     *gitops.Repository
	Journal  *journal.Journal
	Renderer *render.Renderer
	Caller   *caller.Team
	Queue    *mergequeue.Queue
}

// New assembles the parts around a journal that has opened.
func New(repo *gitops.Repository, j *journal.Journal, shop runner.Runner) (*Sprint, error) {
	set, err := templates.New(j.State().Templates)
	if err != nil {
		return nil, err
	}
	s := &Sprint{Runner: shop, Repo: repo, Journal: j}
	s.Renderer = &render.Renderer{Repo: repo, Templates: set, Worktrees: render.WithoutHome(shop.Worktrees())}
	s.Caller = caller.New(repo, j, s.Renderer, shop.Runner)
	s.Queue = &mergequeue.Queue{Repo: repo, Journal: j, Caller: s.Caller, Renderer: s.Renderer}
	return s, nil
}

// Reopen is New for a sprint that has had a driver before, and needs its workshop again.
func Reopen(ctx context.Context, repo *gitops.Repository, j *journal.Journal, note progress.Note) (*Sprint, error) {
	shop, err := runner.New(ctx, repo, j.ID(), j.State().Config, note)
	if err != nil {
		return nil, err
	}
	return New(repo, j, shop)
}

// TakeOver takes a sprint's lock, and clears the git locks that a dead driver left.
func TakeOver(ctx context.Context, repo *gitops.Repository, id sprints.ID) (_ *journal.Journal, release func(), err error) {
	release, err = journal.Lock(ctx, repo, id)
	if errors.Is(err, journal.ErrDriven) {
		return nil, nil, fmt.Errorf("%w: %w", sprints.Refusal(id+" is running"), err)
	} else if err != nil {
		return nil, nil, err
	}
	j, err := journal.Open(ctx, repo, id, sprints.Program)
	if err == nil {
		own := []string{string(journal.Ref(id)), string(gitops.BranchRef(j.State().Branch)), string(gitops.TagRef(id.Tag()))}
		err = errors.Join(repo.ClearLocks(own...), repo.ClearDeletionLock())
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return j, release, nil
}

// With does something that needs a sprint's lock, once the last driver's
// calls are recorded. Those that still run on a fleet are left to, unless the sprint is over.
func With(ctx context.Context, repo *gitops.Repository, id sprints.ID, do func(*Sprint) error) error {
	j, release, err := TakeOver(ctx, repo, id)
	if err != nil {
		return err
	}
	defer release()
	s, err := Reopen(ctx, repo, j, nil)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.Caller.Recover(context.WithoutCancel(ctx), s.StillRunning); err != nil {
		return err
	}
	if j.State().Finished() {
		if err := s.Caller.Dismiss(ctx); err != nil {
			return err
		}
	}
	return do(s)
}

// Collect records what a dead driver's calls came to, and saves their work.
func Collect(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
	return With(ctx, repo, id, func(*Sprint) error { return nil })
}

// FollowPlan commits the plan as the user's changes leave it.
func (s *Sprint) FollowPlan(ctx context.Context) error {
	state := s.Journal.State()
	if !state.PlanLags() {
		return nil
	}
	return s.Queue.Publish(ctx, "Replan "+string(state.ID), s.Renderer.Plan, sprints.PlanUpdated{Changes: len(state.Changes)})
}
