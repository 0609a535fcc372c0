package setup

import (
	"context"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
)

func examineChecks(ctx context.Context, repo *gitops.Repository, c config.Config, skip bool, tell func(Diagnosis)) {
	if c.ChecksRemotely() {
		tell(healthy("checks", "CI stands in for them"))
		return
	}
	if err := settings.DetectProject(&c, settings.ProjectFiles(ctx, repo), nil); err != nil {
		tell(faultIn("checks", err))
		return
	}
	var names []string
	for _, check := range c.Checks {
		names = append(names, check.Name)
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if skip || err != nil {
		tell(healthy("checks", "not run: %s", strings.Join(names, ", ")))
		return
	}
	run, err := tryChecks(ctx, repo, c, head)
	if err != nil {
		tell(Diagnosis{"checks", Fault, "they could not be run: " + err.Error(), "mend that, and run `scrum doctor` again"})
		return
	}
	if failure, failed := run.Checks.Failure(); failed {
		failure.Log = ""
		tell(Diagnosis{"checks", Fault, "on a clean checkout, " + templates.CheckFailure(failure),
			"commit a fix; or correct `checks` or `workspace` in " + config.Path + "; or run a sprint with --fix-base"})
		return
	}
	tell(healthy("checks", "passed on a clean checkout: %s", strings.Join(names, ", ")))
	if !slices.ContainsFunc(run.Tests, func(test job.TestResult) bool { return test.Name != "" }) {
		tell(noTestNames)
	}
}

var noTestNames = Diagnosis{
	Subject: "test names", Health: Warning,
	Detail: "the test check names no single test, so a story's proof is only that the whole check fails twice, once with no other running",
	Fix: "have it print TAP (`node --test --test-reporter=tap`, `bats --tap`), or write JUnit XML to junit.xml or a path in proof.junit " +
		"(`pytest --junitxml=junit.xml`, `vitest --reporter=junit --outputFile=junit.xml`); a plain `go test` or `pytest` command needs nothing",
}

// tryChecks runs the checks as a sprint would on its base, in a worktree that it then removes.
func tryChecks(ctx context.Context, repo *gitops.Repository, c config.Config, base gitops.Hash) (run job.CheckResult, err error) {
	tree, err := product.Tree(ctx, repo, base)
	if err != nil {
		return run, err
	}
	check := job.Check{Label: "doctor", Checks: c.Checks, Retries: c.CheckRetries, Itemize: true}
	if check.Commit, err = product.Commit(ctx, repo, tree, base); err != nil {
		return run, err
	}
	err = runner.Scratch(ctx, repo, c, func(jobs runner.Runner) (err error) {
		run, err = jobs.Check(ctx, check)
		return err
	})
	return run, err
}
