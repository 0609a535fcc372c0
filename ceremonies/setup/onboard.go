package setup

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/baseline"
	"github.com/scrum-cli/scrum/ceremonies/internal/onboard"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// askOnboarder has an agent propose the project's checks, and remembers them if they hold.
func askOnboarder(ctx context.Context, repo *gitops.Repository, opts InitOptions) (err error) {
	var about sprints.Params
	if about.Base, err = baseOf(ctx, repo); err != nil {
		return err
	}
	if about.Settings, err = settings.LoadForAgents(ctx, repo, config.Flags{Agent: opts.Agent}, opts.Note); err != nil {
		return err
	}
	if err := settings.Announce(ctx, about.Config, opts.Note); err != nil {
		return err
	}
	proposal, err := onboard.Propose(ctx, repo, about, opts.Note)
	if err != nil {
		return err
	}
	// The proposal is judged by itself, whatever the user has set in its place.
	req := baseline.Request{Repo: repo, Base: about.Base, Config: about.Config, Note: opts.Note, NoteSteps: true}
	req.Config.Checks, req.Config.Tests, req.Config.PR.Checks = nil, nil, config.LocalChecks
	req.Detection = settings.UseProject(&req.Config, proposal.Project, opts.Note)
	return runner.Scratch(ctx, repo, req.Config, func(jobs runner.Runner) error {
		base, err := baseline.Run(ctx, jobs.Check, req)
		if err != nil {
			return err
		}
		if isNew, err := baseline.IsNewProject(ctx, req, base, true); err != nil {
			return err
		} else if isNew {
			return advice.Errorf("the project has no tests yet, so the proposal cannot be tried").WithFix("run a sprint, whose first story sets them up")
		}
		return onboard.Accept(ctx, jobs, proposal, req, base)
	})
}
