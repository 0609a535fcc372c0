package setup

import (
	"context"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/intake"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/workshop"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

func examineChecks(ctx context.Context, repo *gitops.Repository, c sprints.Config, skip bool) Diagnosis {
	if c.ChecksRemotely() {
		return healthy("checks", "CI stands in for them")
	}
	if err := intake.DetectProject(&c, intake.ProjectFiles(ctx, repo), nil); err != nil {
		return faultIn("checks", err)
	}
	var names []string
	for _, check := range c.Checks {
		names = append(names, check.Name)
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if skip || err != nil {
		return healthy("checks", "not run: %s", strings.Join(names, ", "))
	}
	results, err := tryChecks(ctx, repo, c, head)
	if err != nil {
		return Diagnosis{"checks", Fault, "they could not be run: " + err.Error(), "mend that, and run `scrum doctor` again"}
	}
	if failure, failed := results.Failure(); failed {
		failure.Log = ""
		return Diagnosis{"checks", Fault, "on a clean checkout, " + templates.CheckFailure(failure),
			"commit a fix; or correct `checks` or `workspace` in " + sprints.ConfigPath + "; or run a sprint with --fix-base"}
	}
	return healthy("checks", "passed on a clean checkout: %s", strings.Join(names, ", "))
}

// tryChecks runs the checks as a sprint would on its base, in a worktree that it then removes.
func tryChecks(ctx context.Context, repo *gitops.Repository, c sprints.Config, base gitops.Hash) (_ sprints.CheckResults, err error) {
	tree, err := product.Tree(ctx, repo, base)
	if err != nil {
		return nil, err
	}
	check := job.Check{Label: "doctor", Checks: c.Checks, Retries: c.CheckRetries}
	if check.Commit, err = product.Commit(ctx, repo, tree, base); err != nil {
		return nil, err
	}
	var run job.CheckResult
	err = workshop.Scratch(ctx, repo, c, func(shop workshop.Workshop) (err error) {
		run, err = shop.Runner.Check(ctx, check)
		return err
	})
	return run.Checks, err
}
