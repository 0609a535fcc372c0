// Package check is scrum check: a sprint's checks and proof on anybody's work. It
// opens no sprint, and changes neither the checkout, its index nor any ref.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/baseline"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/ceremonies/internal/survey"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/advice"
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
	Note    progress.Note
}

// checker is one run of the command.
type checker struct {
	Options
	repo      *gitops.Repository
	change    Change
	config    config.Config
	detection settings.Detection
}

// Run checks a change. An error means that it could not, and says nothing of the change.
func Run(ctx context.Context, repo *gitops.Repository, opts Options) (Report, error) {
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
	if c.config, err = settings.Config(ctx, c.repo); err != nil {
		return report, err
	}
	if c.change, err = findChange(ctx, c.repo, c.Options, slices.Concat(c.config.Workspace.Keep, c.config.Workspace.Copy)); err != nil {
		return report, err
	}
	files, err := c.repo.Changes(ctx, c.change.Base, c.change.Commit)
	if report = newReport(c.change, len(files)); err != nil || len(files) == 0 {
		return report, err
	}
	if err := c.configure(ctx); err != nil {
		return report, err
	}
	if report.Kind, report.KindFrom, err = c.kind(ctx); err != nil {
		return report, err
	}
	err = runner.Scratch(ctx, c.repo, c.config, func(jobs runner.Runner) error {
		result, err := c.survey(ctx, jobs, report.Kind)
		if err != nil {
			return err
		}
		return c.fill(ctx, &report, result, jobs.Secrets)
	})
	return report, err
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
	code, err := c.prover().ChangesCode(ctx, proof.Story{Base: c.change.head, Commit: c.change.Commit})
	if code {
		return backlog.Feature, KindByDefault, err
	}
	return kind, KindFromSubjects, err
}

// prover is for questions that run no check.
func (c *checker) prover() proof.Prover { return proof.Prover{Repo: c.repo, Config: c.config} }

func (c *checker) survey(ctx context.Context, jobs job.Runner, kind backlog.Kind) (survey.Result, error) {
	ctx, stop := baseline.Watch(ctx, baseline.Request{Config: c.config, Note: c.Note})
	defer stop()
	result, err := survey.Run(ctx, survey.Request{
		Repo: c.repo, Base: c.change.Base, Commit: c.change.Commit, Kind: kind, Allowed: c.AllowTestChanges,
		Config: c.config, Detection: c.detection, Pipeline: pipeline.Defaults()[pipeline.Full], Jobs: withoutWaiting(jobs), Note: c.Note,
	})
	if err == nil && result.BaseFailure != "" {
		err = fmt.Errorf("the change cannot be judged, because its base, %s, fails too: %s", c.change.Base.Short(), result.BaseFailure)
	}
	return result, err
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
