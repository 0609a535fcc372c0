package reports

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/render"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
)

// consultation is a question about past sprints. It belongs to none of them, so
// it has the user's present settings, a budget of its own and no lasting journal.
type consultation struct {
	settings config.Settings
	// about is the sprint whose documents are in the agent's worktree.
	about    Past
	question caller.Question
	note     progress.Note
}

// ask returns the answer, and what it cost. The error is a *sprints.Stop where the agent gave none.
func (c consultation) ask(ctx context.Context, repo *gitops.Repository) (_ caller.Report, _ calls.Spend, err error) {
	role := c.question.Seat.Role
	place := runner.PlaceOf(role)
	release, err := journal.Lock(ctx, repo, place)
	if errors.Is(err, journal.ErrDriven) {
		return caller.Report{}, calls.Spend{}, sprints.Refusal(fmt.Sprintf("another scrum process is asking the %s: wait for it to end", role))
	} else if err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	defer release()

	known, err := pool.KnownSecrets(ctx, repo, c.settings.Config)
	if err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	cfg := c.settings.Config
	// The agent only reads, so its worktree needs no dependencies and no copies of secrets.
	// Its own state may still lie in a path that the user opened.
	cfg.MaxJobs, cfg.Workspace = 1, config.Workspace{Root: cfg.Workspace.Root, Writable: cfg.Workspace.Writable}
	// The question is put on this machine.
	cfg.Fleet = config.Fleet{}
	jobs, err := runner.New(ctx, repo, place, cfg, c.note)
	if err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	if err := errors.Join(jobs.Remove(ctx), os.RemoveAll(journal.LogFolder(repo, place))); err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	defer func() { err = errors.Join(err, jobs.Remove(context.WithoutCancel(ctx))) }()

	// The agent can still come upon the secrets in the files that it is not given.
	j, crew, err := c.convene(ctx, repo, secrets.Guard(jobs, known))
	if err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	if err := settings.Announce(ctx, cfg, c.note); err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	c.note.Printf("Asking the %s agent.", role)
	answer, err := crew.Ask(ctx, c.question)
	if ctx.Err() != nil {
		err = sprints.Refusal("interrupted, and nothing was written")
	}
	return answer, j.State().Spent(), err
}

func (c consultation) convene(ctx context.Context, repo *gitops.Repository, runner job.Runner) (*journal.Journal, *caller.Team, error) {
	set, err := templates.New(c.settings.Templates)
	if err != nil {
		return nil, nil, err
	}
	j := journal.InMemory(c.about.Sprint)
	j.Observe = func(event sprints.Event, _ sprints.State) {
		if call, ok := event.Fact.(sprints.CallFinished); ok && call.Result.Outcome != calls.Replied {
			c.note.Printf("The call ended as %s. %s", call.Result.Outcome, templates.Line(call.Result.Detail))
		}
	}
	// As for the review of a pull request, no money is held back for a close.
	charter := sprints.Params{ID: c.about.Sprint, Purpose: sprints.ForReview, Branch: "HEAD", Base: c.about.commit, Settings: c.settings}
	if err := j.Record(ctx, sprints.Open(charter)); err != nil {
		return nil, nil, err
	}
	return j, caller.New(repo, j, &render.Renderer{Repo: repo, Templates: set}, runner), nil
}
