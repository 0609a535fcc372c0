package setup

import (
	"context"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/baseline"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

func examineChecks(ctx context.Context, repo *gitops.Repository, c config.Config, opts DoctorOptions) {
	if c.ChecksRemotely() {
		opts.Report(healthy("checks", "CI stands in for them"))
		return
	}
	detected, err := settings.DetectProject(&c, repo, settings.ProjectFiles(ctx, repo), nil)
	if err != nil {
		opts.Report(faultIn("checks", err))
		return
	}
	if err := settings.RequireTests(c); err != nil {
		lack := faultIn("checks", err)
		lack.Health, lack.Detail = Warning, lack.Detail+", so a sprint starts by asking an agent"
		opts.Report(lack)
		return
	}
	req := baseline.Request{Repo: repo, Config: c, Detection: detected, Note: opts.Note, NoteSteps: true}
	// The lack of a commit has been reported already.
	if req.Base, err = baseOf(ctx, repo); opts.SkipChecks || err != nil {
		examineTools(ctx, req, opts.Report)
		opts.Report(healthy("checks", "not run: %s", text.List(c.Checks.With(detected.Optional...).Names())))
		return
	}
	var base baseline.Result
	err = runner.Scratch(ctx, repo, c, func(jobs runner.Runner) (err error) {
		if base, err = baseline.Run(ctx, jobs.Check, req); err != nil {
			return err
		}
		return baseline.Remember(ctx, req, base)
	})
	if err != nil {
		opts.Report(faultIn("checks", fmt.Errorf("they could not be run: %w", err)))
		return
	}
	examineBase(ctx, req, base, opts.Report)
}

// baseOf returns the commit that a sprint would start from.
func baseOf(ctx context.Context, repo *gitops.Repository) (gitops.Hash, error) {
	head, _, err := settings.Base(ctx, repo, "")
	if err != nil {
		return "", err
	}
	return tags.ProductCommit(ctx, repo, head)
}

func examineTools(ctx context.Context, req baseline.Request, report func(Diagnosis)) {
	if missing := baseline.MissingTools(ctx, req); len(missing) > 0 {
		report(Diagnosis{"tools", Fault, "the detected checks need " + text.List(missing) + ", which the PATH lacks",
			"install that, or set `checks` and `workspace.setup` in " + config.Path})
	}
}

func examineBase(ctx context.Context, req baseline.Request, base baseline.Result, report func(Diagnosis)) {
	if failure, failed := base.Results.Failure(); failed {
		examineFailure(ctx, req, base, failure, report)
		return
	}
	report(healthy("checks", "passed on a clean checkout: %s", text.List(base.Checks.Names())))
	if len(base.KnownFailures) > 0 {
		report(Diagnosis{"known failures", Warning, baseline.DescribeKnown(ctx, req, base), "a sprint runs all the same; with --fix-base it fixes them first"})
	}
	if unchecked := baseline.Unchecked(ctx, req, base); len(unchecked) > 0 {
		report(Diagnosis{"not checked", Warning, strings.Join(unchecked, "\n"), "add what a story has to pass under `checks` in " + config.Path})
	}
	if !base.NamesTests {
		report(noTestNames)
	}
}

func examineFailure(ctx context.Context, req baseline.Request, base baseline.Result, failure pipeline.CheckResult, report func(Diagnosis)) {
	if isNew, _ := baseline.IsNewProject(ctx, req, base, false); isNew {
		report(healthy("checks", "the project has no tests yet, so a sprint's first story sets them up"))
		return
	}
	examineTools(ctx, req, report)
	report(Diagnosis{"checks", Fault, "on a clean checkout, " + baseline.Explain(ctx, req, failure),
		"correct `checks` or `workspace` in " + config.Path + "; or commit a fix; or run a sprint with --fix-base"})
}

var noTestNames = Diagnosis{
	Subject: "test names", Health: Warning,
	Detail: "the test check names no single test, so a story's proof is only that the whole check fails twice, once with no other running",
	Fix: "have it print TAP (`bats --tap`), or write JUnit XML to junit.xml or a path in proof.junit; " +
		"go test, Cargo, pytest, unittest, Vitest, Jest, Mocha and node:test need neither, unless they run in a container or under tox, or go test's or Cargo's output is piped",
}
