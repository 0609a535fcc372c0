package check

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/survey"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/sprints/config"
)

// configure completes the user's configuration for the change.
func (c *checker) configure(ctx context.Context) error {
	// Everything runs on this machine.
	c.config.Fleet, c.config.PR.Checks = config.Fleet{}, config.LocalChecks
	if c.Mutants != nil {
		c.config.Proof.Mutants, c.config.Proof.MutantsSet = *c.Mutants, true
	}
	// A change does not lift a protection. The base's file may be one that it fixes.
	if before, _, err := settings.ReadConfig(c.repo.Files(ctx, c.change.Base)); err == nil {
		c.config.Protect = slices.Concat(c.config.Protect, before.Protect)
	}
	project, err := c.findProject(ctx)
	if err != nil {
		return err
	}
	c.detection = settings.UseProject(&c.config, project, c.Note)
	if !c.config.HasTests() {
		return advice.Errorf("no way to test this project was found").WithFix("%s", settings.SetTestCheck)
	}
	_, how, err := sandbox.Choose(ctx, c.config.Sandbox)
	if err == nil && c.config.Sandbox != config.SandboxOff {
		c.Note.Printf("The checks run %s.", how)
	}
	return err
}

// findProject reads the base, so that a change does not choose its own checks, unless it brings the project's first.
func (c *checker) findProject(ctx context.Context) (ecosystem.Project, error) {
	project, err := settings.FindProject(c.repo, c.repo.Files(ctx, c.change.Base))
	if err != nil {
		return project, err
	}
	first, err := survey.AddsFirstTests(ctx, c.repo, c.change.Base, c.change.Commit, slices.Concat(c.config.Tests, project.Tests, ecosystem.TestGlobs()))
	if err != nil || !first && len(project.Checks) > 0 {
		return project, err
	}
	return settings.FindProject(c.repo, c.repo.Files(ctx, c.change.Commit))
}
