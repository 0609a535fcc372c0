package session

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/render"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// InMemory is Create for work that leaves no record, in a runner of the caller's.
// It takes no lock, and is not closed.
func InMemory(ctx context.Context, repo *gitops.Repository, jobs runner.Runner, opts CreateOptions[sprints.State]) (*Sprint, error) {
	set, err := templates.New(opts.Params.Templates)
	if err != nil {
		return nil, err
	}
	s := &Of[sprints.State]{
		Repo: repo, Journal: journal.InMemory(repo, opts.Params.ID), Note: opts.Note, Secrets: jobs.Secrets, Runner: jobs,
		Renderer: &render.Renderer{Repo: repo, Templates: set, Worktrees: render.WithoutHome(jobs.Worktrees())},
	}
	s.Journal.Observe = opts.Observe
	facts, err := opts.First(jobs, opts.Params)
	if err != nil {
		return nil, err
	}
	if err := s.Journal.Record(ctx, facts...); err != nil {
		return nil, err
	}
	return &Sprint{Of: s, Caller: caller.NewTeam(repo, s.Journal, s.Renderer, jobs)}, nil
}
