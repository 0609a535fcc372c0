// Package check is scrum check: a sprint's checks and proof on anybody's work. It
// opens no sprint, and changes neither the checkout, its index nor the user's refs.
// Its worktrees and their scratch refs go when it ends, or after a kill when it next runs.
package check

import (
	"context"
	"errors"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/baseline"
	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/ceremonies/internal/survey"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Options say what to check. All may be left out.
type Options struct {
	// Rev replaces the checkout, and Base the default branch.
	Rev, Base string
	// Kind replaces the one that the commits' subjects give.
	Kind backlog.Kind
	// AllowTestChanges are globs of the old tests and check scripts that may change.
	AllowTestChanges []string
	// Mutants replaces proof.mutants.
	Mutants *int
	// Review adds the reviewers, at that depth, and Flags override their settings.
	Review config.ReviewMode
	Flags  config.Flags

	Note progress.Note
	// Observe gets the events of the reviewers' calls.
	Observe func(sprints.Event, sprints.State)
}

// checker is one run of the command.
type checker struct {
	Options
	repo      *gitops.Repository
	change    Change
	settings  config.Settings
	detection settings.Detection
}

// Run checks a change. An error means that it could not, and says nothing of the change.
func Run(ctx context.Context, repo *gitops.Repository, opts Options) (Report, error) {
	if err := jobmark.RequireUser(repo); err != nil {
		return Report{}, errors.New("scrum check does not run inside a sprint's job, whose work gets the same checks once it is done: run the project's tests instead")
	}
	var report Report
	err := gitops.RetryOnPrune(func() (err error) {
		report, err = (&checker{Options: opts, repo: repo}).run(ctx)
		return err
	})
	if ctx.Err() != nil {
		return Report{}, errors.New("interrupted before the verdict")
	}
	return report, err
}

func (c *checker) run(ctx context.Context) (report Report, err error) {
	if err := c.loadSettings(ctx); err != nil {
		return report, err
	}
	if _, err := runner.Sweep(ctx, c.repo, c.settings.Config.Fleet); err != nil {
		c.Note.Printf("What an earlier run left could not be removed, and `scrum cleanup` tries again: %v", err)
	}
	if c.change, err = findChange(ctx, c.repo, c.Options, c.settings.Config); err != nil {
		return report, err
	}
	files, err := c.repo.Changes(ctx, c.change.Base, c.change.Commit)
	if report = newReport(c.change, len(files)); err != nil || len(files) == 0 {
		return report, err
	}
	report.noteConfig(files)
	if err := c.configure(ctx); err != nil {
		return report, err
	}
	if report.Kind, report.KindFrom, err = c.kind(ctx); err != nil {
		return report, err
	}
	err = runner.ScratchPool(ctx, c.repo, c.settings.Config, func(jobs runner.Runner) error {
		return c.judge(ctx, &report, jobs, files)
	})
	return report, err
}

// judge takes each step for as long as the change holds.
func (c *checker) judge(ctx context.Context, r *Report, jobs runner.Runner, files []gitops.Change) error {
	if c.Review != "" {
		if err := c.refuseSecrets(ctx, jobs.Secrets); err != nil {
			return err
		}
	}
	change := survey.Change{Base: c.change.Base, Commit: c.change.Commit, Kind: r.Kind, Allowed: c.AllowTestChanges}
	found, err := c.survey(ctx, jobs, change, c.ownRules())
	if err != nil {
		return err
	}
	if found.BaseFailure != "" {
		return fmt.Errorf("the change cannot be judged, because its base, %s, fails too: %s", c.change.Base.Short(), found.BaseFailure)
	}
	if err := c.fill(ctx, r, found, c.ownRules()); err != nil || !r.OK {
		return err
	}
	if c.altersConfig(files) {
		if err := c.holdToBase(ctx, r, jobs, change); err != nil || !r.OK {
			return err
		}
	}
	if c.Review == "" {
		return nil
	}
	return c.review(ctx, r, jobs, change, found)
}

func (c *checker) kind(ctx context.Context) (backlog.Kind, KindSource, error) {
	if c.Kind != "" {
		return c.Kind, KindFromFlag, nil
	}
	if c.change.head == "" {
		return backlog.Feature, KindByDefault, nil
	}
	kind, err := survey.KindOf(ctx, c.repo, gitops.Range{From: c.change.Base, To: c.change.head})
	if err != nil || kind.OwesTest() {
		return kind, KindByDefault, err
	}
	code, err := c.prover(c.ownRules()).Code(ctx, proof.Story{Base: c.change.head, Commit: c.change.Commit})
	if len(code) > 0 {
		return backlog.Feature, KindByDefault, err
	}
	return kind, KindFromSubjects, err
}

// prover is for questions that run no check.
func (c *checker) prover(by rules) proof.Prover { return proof.Prover{Repo: c.repo, Config: by.config} }

func (c *checker) survey(ctx context.Context, jobs runner.Runner, change survey.Change, by rules) (survey.Result, error) {
	ctx, stop := baseline.Watch(ctx, baseline.Request{Config: by.config, Note: c.Note})
	defer stop()
	return survey.Run(ctx, survey.Request{
		Change: change, Repo: c.repo, Config: by.config, Detection: by.detection, Pipeline: pipeline.Defaults().Survey()[pipeline.Full],
		Jobs: withoutWaiting(jobs), Secrets: jobs.Secrets, Note: c.Note,
	})
}

// withoutWaiting gives up on a setup that cannot reach the network. A sprint would wait, but here a person does.
func withoutWaiting(jobs job.Runner) baseline.Runner {
	return func(ctx context.Context, check job.Check) (job.CheckResult, error) {
		result, err := jobs.Check(ctx, check)
		failure, _ := result.Checks.Failure()
		if line, down := setupwait.NetworkError(failure); err == nil && down && !check.ExpectFailure {
			err = advice.Errorf("the project's setup, `%s`, failed on a network error (%s)", failure.Command, line).
				WithFix("check your network and the package registry, and try again")
		}
		return result, err
	}
}
