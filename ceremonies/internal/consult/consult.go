// Package consult asks an agent a question that belongs to no sprint. It has the
// user's present settings, a budget of its own and no journal.
package consult

import (
	"context"
	"errors"
	"os"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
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

// Consultation is such a question.
type Consultation struct {
	// About has the settings, and the Base that the agent's worktree is at.
	About    sprints.Params
	Question caller.Question
	Note     progress.Note
	// Announced means that the user has been told of the agents and the sandbox.
	Announced bool
	// Record, if set, gets the facts of each call.
	Record func(...sprints.Fact)
}

// Ask returns the answer, and what it cost. The error is a *sprints.Stop where the agent gave none.
func (c Consultation) Ask(ctx context.Context, repo *gitops.Repository) (_ caller.Report, _ calls.Spend, err error) {
	role := c.Question.Assignee.Role
	place := runner.IDOf(role)
	release, err := journal.Lock(ctx, repo, place)
	if errors.Is(err, journal.ErrDriven) {
		return caller.Report{}, calls.Spend{}, sprints.Refuse("another scrum process is asking the %s: wait for it to end", role)
	} else if err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	defer release()

	known, err := secrets.Known(ctx, repo, c.About.Config)
	if err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	cfg := c.About.Config
	cfg.MaxJobs = 1
	// The agent only reads, so its worktree needs no dependencies and no copies of secrets.
	// Its own state may still lie in a path that the user opened.
	cfg.Workspace = config.Workspace{Root: cfg.Workspace.Root, Writable: cfg.Workspace.Writable}
	// The agent runs on this machine.
	cfg.Fleet = config.Fleet{}
	jobs, err := runner.New(ctx, repo, place, cfg, c.Note)
	if err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	if err := errors.Join(jobs.Remove(ctx), os.RemoveAll(journal.LogDir(repo, place))); err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	defer func() { err = errors.Join(err, jobs.Remove(context.WithoutCancel(ctx))) }()

	brief, set, err := c.brief(ctx, repo)
	if err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	if !c.Announced {
		if err := settings.Announce(ctx, cfg, c.Note); err != nil {
			return caller.Report{}, calls.Spend{}, err
		}
	}
	c.Note.Printf("Asking the %s agent.", role)
	ledger := caller.NewMemory(calls.Budget{Settings: c.About.Settings}, c.record)
	// The agent can still find the secrets in the files that it is not given.
	answer, err := caller.New(repo, ledger, set, secrets.Guard(jobs, known)).Ask(ctx, c.Question, brief)
	if ctx.Err() != nil {
		err = sprints.Refusal("interrupted, and nothing was written")
	}
	return answer, ledger.Spent(), err
}

func (c Consultation) brief(ctx context.Context, repo *gitops.Repository) (caller.Brief, *templates.Set, error) {
	set, err := templates.New(c.About.Templates)
	if err != nil {
		return caller.Brief{}, nil, err
	}
	commit := c.About.Base
	prompt, err := render.Standalone(ctx, repo, c.About, c.Question.Assignee.Role, c.Question.Task)
	place := job.Call{Sprint: c.About.ID, Commit: commit, InstructionBase: commit, Branches: job.Branches{Tip: commit}}
	return caller.Brief{Prompt: prompt, Job: place}, set, err
}

// record tells the user of each call that gives no reply.
func (c Consultation) record(_ context.Context, facts ...sprints.Fact) error {
	if c.Record != nil {
		c.Record(facts...)
	}
	for _, fact := range facts {
		if call, ok := fact.(sprints.CallFinished); ok && call.Result.Outcome != calls.Replied {
			c.Note.Printf("The call ended as %s. %s", call.Result.Outcome, templates.Line(call.Result.Detail))
		}
	}
	return nil
}
