package reports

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

// consultation is a question about past sprints. It belongs to none of them, so
// it has the user's present settings, a budget of its own and no journal.
type consultation struct {
	settings config.Settings
	// about is the sprint whose documents are in the agent's worktree.
	about    Past
	question caller.Question
	note     progress.Note
}

// ask returns the answer, and what it cost. The error is a *sprints.Stop where the agent gave none.
func (c consultation) ask(ctx context.Context, repo *gitops.Repository) (_ caller.Report, _ calls.Spend, err error) {
	role := c.question.Assignee.Role
	place := runner.IDOf(role)
	release, err := journal.Lock(ctx, repo, place)
	if errors.Is(err, journal.ErrDriven) {
		return caller.Report{}, calls.Spend{}, sprints.Refuse("another scrum process is asking the %s: wait for it to end", role)
	} else if err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	defer release()

	known, err := secrets.Known(ctx, repo, c.settings.Config)
	if err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	cfg := c.settings.Config
	cfg.MaxJobs = 1
	// The agent only reads, so its worktree needs no dependencies and no copies of secrets.
	// Its own state may still lie in a path that the user opened.
	cfg.Workspace = config.Workspace{Root: cfg.Workspace.Root, Writable: cfg.Workspace.Writable}
	// The agent runs on this machine.
	cfg.Fleet = config.Fleet{}
	jobs, err := runner.New(ctx, repo, place, cfg, c.note)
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
	if err := settings.Announce(ctx, cfg, c.note); err != nil {
		return caller.Report{}, calls.Spend{}, err
	}
	c.note.Printf("Asking the %s agent.", role)
	ledger := caller.NewMemory(calls.Budget{Settings: c.settings}, c.noteFailures)
	// The agent can still find the secrets in the files that it is not given.
	answer, err := caller.New(repo, ledger, set, secrets.Guard(jobs, known)).Ask(ctx, c.question, brief)
	if ctx.Err() != nil {
		err = sprints.Refusal("interrupted, and nothing was written")
	}
	return answer, ledger.Spent(), err
}

func (c consultation) brief(ctx context.Context, repo *gitops.Repository) (caller.Brief, *templates.Set, error) {
	set, err := templates.New(c.settings.Templates)
	if err != nil {
		return caller.Brief{}, nil, err
	}
	commit := c.about.commit
	about := sprints.Params{ID: c.about.Sprint, Base: commit, Settings: c.settings}
	prompt, err := render.Standalone(ctx, repo, about, c.question.Assignee.Role, c.question.Task)
	place := job.Call{Sprint: about.ID, Commit: commit, InstructionBase: commit, Branches: job.Branches{Tip: commit}}
	return caller.Brief{Prompt: prompt, Job: place}, set, err
}

// noteFailures tells the user of each call that gives no reply.
func (c consultation) noteFailures(_ context.Context, facts ...sprints.Fact) error {
	for _, fact := range facts {
		if call, ok := fact.(sprints.CallFinished); ok && call.Result.Outcome != calls.Replied {
			c.note.Printf("The call ended as %s. %s", call.Result.Outcome, templates.Line(call.Result.Detail))
		}
	}
	return nil
}
