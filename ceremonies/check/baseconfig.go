package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/survey"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/sprints/config"
)

// rules are the settings that a change is judged by.
type rules struct {
	config    config.Config
	detection settings.Detection
}

// testsAlike reports whether both have the same checks, tests and check scripts.
func (r rules) testsAlike(other rules) bool {
	return slices.Equal(r.config.Checks.With(r.detection.Optional...), other.config.Checks.With(other.detection.Optional...)) &&
		slices.Equal(r.config.Tests, other.config.Tests) && slices.Equal(r.config.Proof.Scripts, other.config.Proof.Scripts)
}

func (c *checker) ownRules() rules { return rules{c.settings.Config, c.detection} }

// altersConfig is false of a new, untracked file: that is how the user says what to run, and no part of their work.
func (c *checker) altersConfig(files []gitops.Change) bool {
	return slices.ContainsFunc(files, func(f gitops.Change) bool {
		return f.Path == config.Path && (!f.Added() || !slices.Contains(c.change.untracked, f.Path))
	})
}

// baseRules are the user's, with the base's checks, tests and check scripts. They are not
// found where the base has no tests to run, or an invalid configuration, which the change may fix.
func (c *checker) baseRules(ctx context.Context) (r rules, found bool, err error) {
	files := c.repo.Files(ctx, c.change.Base)
	project, err := settings.FindProject(c.repo, files)
	before, _, invalid := settings.ReadConfig(files)
	if err != nil || invalid != nil {
		return r, false, err
	}
	r.config = c.settings.Config
	r.config.Checks, r.config.Tests, r.config.Proof.Scripts = before.Checks, before.Tests, before.Proof.Scripts
	r.config.Proof.Mutants = 0
	r.detection = settings.UseProject(&r.config, project, func(string) {})
	first, err := survey.AddsFirstTests(ctx, c.repo, c.change.Base, c.change.Commit, slices.Concat(r.config.Tests, c.settings.Config.Tests))
	return r, r.config.HasTests() && (!first || !r.detection.TestDetected), err
}

// holdToBase judges a change that alters the configuration once more, by the base's rules, so that
// it does not choose its own checks. If it fails by those, that verdict replaces the report's.
func (c *checker) holdToBase(ctx context.Context, r *Report, jobs runner.Runner, change survey.Change) error {
	base, found, err := c.baseRules(ctx)
	if err != nil || !found || base.testsAlike(c.ownRules()) {
		return err
	}
	altered := ChangedTest{Path: config.Path, Allowed: glob.Match(c.AllowTestChanges, config.Path)}
	r.ChangedTests = append(r.ChangedTests, altered)
	if altered.Allowed {
		return nil
	}
	c.Note.Printf("The change alters how it is checked, so it is also checked with the base's settings.")
	result, err := c.survey(ctx, jobs, change, base)
	if err != nil {
		return err
	}
	if result.BaseFailure != "" {
		r.Notes = append(r.Notes, "The base's own checks fail on the base, and do not count.")
		return nil
	}
	second := newReport(c.change, r.Files)
	second.Kind, second.KindFrom, second.ChangedTests = r.Kind, r.KindFrom, []ChangedTest{altered}
	if err := c.fill(ctx, &second, result, base); err != nil || second.OK {
		return err
	}
	second.Reason = strings.TrimSpace(second.Reason + "\n\n" + fmt.Sprintf(
		"That is with the base's `checks`, `tests` and `proof.scripts`, which the change alters. "+
			"If they no longer apply, say so with `--allow-test-changes %s`.", config.Path))
	*r = second
	return nil
}
