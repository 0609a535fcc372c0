package check

import (
	"context"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/survey"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
)

// loadSettings looks for an agent only if there is to be a review.
func (c *checker) loadSettings(ctx context.Context) (err error) {
	if c.Review == "" {
		c.settings.Config, err = settings.Config(ctx, c.repo)
	} else {
		c.settings, err = settings.LoadForAgents(ctx, c.repo, c.Flags, c.Note)
		c.settings.Config.Review = c.Review
	}
	cfg := &c.settings.Config
	if c.Mutants != nil {
		cfg.Proof.Mutants, cfg.Proof.MutantsSet = *c.Mutants, true
	}
	return err
}

// configure detects what the configuration leaves out, and tells the user what will run.
func (c *checker) configure(ctx context.Context) error {
	cfg := &c.settings.Config
	// Everything runs on this machine.
	cfg.Fleet, cfg.PR.Checks = config.Fleet{}, config.LocalChecks
	// A change does not lift a protection. The base's file may be invalid, and the change its fix.
	if before, _, err := settings.ReadConfig(c.repo.Files(ctx, c.change.Base)); err == nil {
		cfg.Protect = slices.Concat(cfg.Protect, before.Protect)
	}
	project, err := c.findProject(ctx)
	if err != nil {
		return err
	}
	c.detection = settings.UseProject(cfg, project, c.noteBriefly)
	if !cfg.HasTests() {
		return advice.Errorf("no way to test this project was found").WithFix("%s", settings.SetTestCheck)
	}
	if c.Review != "" {
		return settings.Announce(ctx, *cfg, c.Note)
	}
	_, how, err := sandbox.Choose(ctx, cfg.Sandbox)
	if err == nil && cfg.Sandbox != config.SandboxOff {
		c.Note.Printf("The checks run %s.", how)
	}
	return err
}

// maxNoteWidth keeps a detected setup, which can be a whole script, from burying the verdict.
const maxNoteWidth = 120

func (c *checker) noteBriefly(note string) {
	lines := immutable.Map(strings.Split(note, "\n"), func(line string) string { return text.Truncate(line, maxNoteWidth, "…") })
	c.Note.Printf("%s", strings.Join(lines, "\n"))
}

// findProject reads the base, so that a change does not choose its own checks, unless it brings the project's first.
func (c *checker) findProject(ctx context.Context) (ecosystem.Project, error) {
	project, err := settings.FindProject(c.repo, c.repo.Files(ctx, c.change.Base))
	if err != nil {
		return project, err
	}
	first, err := survey.AddsFirstTests(ctx, c.repo, c.change.Base, c.change.Commit, slices.Concat(c.settings.Config.Tests, project.Tests, ecosystem.TestGlobs()))
	if err != nil || !first && len(project.Checks) > 0 {
		return project, err
	}
	return settings.FindProject(c.repo, c.repo.Files(ctx, c.change.Commit))
}
