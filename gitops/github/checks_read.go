package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	rest "github.com/google/go-github/v60/github"

	"github.com/scrum-cli/scrum/gitops"
)

// Checks reads what CI says of a commit, given the names that are required. A
// token that may not read checks is an error, and never NoneYet; so a call on
// the base's tip tells before any work whether the token will do.
func (c *Client) Checks(ctx context.Context, commit gitops.Hash, required []string) (Checks, error) {
	// Workflows first: if one is done by now, all its jobs are in the next list.
	workflows, err := optional(c, "workflow runs", func() ([]*rest.WorkflowRun, error) {
		return listIn(ctx, c, c.path("actions/runs?head_sha=%s", commit), func(page rest.WorkflowRuns) []*rest.WorkflowRun { return page.WorkflowRuns })
	})
	if err != nil {
		return Checks{}, c.failed(err, "read the workflow runs of %s", commit.Short())
	}
	runs, err := listIn(ctx, c, c.path("commits/%s/check-runs", commit), func(page rest.ListCheckRunsResults) []*rest.CheckRun { return page.CheckRuns })
	if refused(err, http.StatusForbidden) {
		return Checks{}, fmt.Errorf("the token in %s may not read the checks of %s, as no fine-grained token may: "+
			"use `gh auth login`, a classic token, or in Actions the permission `checks: read`", c.token.source, c.Repo)
	}
	if err != nil {
		return Checks{}, c.failed(err, "read the checks of %s", commit.Short())
	}
	// The combined state is of no use: it is "pending" where there is no status.
	statuses, err := listIn(ctx, c, c.path("commits/%s/status", commit), func(page rest.CombinedStatus) []*rest.RepoStatus { return page.Statuses })
	if err != nil {
		return Checks{}, c.failed(err, "read the statuses of %s", commit.Short())
	}
	all := slices.Concat(runChecks(runs, workflows, required), workflowChecks(workflows, runs), statusChecks(statuses))
	for i := range all {
		all[i].Required = slices.Contains(required, all[i].Name)
	}
	slices.SortStableFunc(all, func(a, b Check) int { return cmp.Compare(a.Name, b.Name) })
	return judge(all, required), nil
}

// lineage is what the runs of one check have in common.
type lineage struct {
	name, event     string
	workflow, suite int64
}

func runChecks(runs []*rest.CheckRun, workflows []*rest.WorkflowRun, required []string) []Check {
	suites := map[int64]*rest.WorkflowRun{}
	for _, workflow := range workflows {
		suites[workflow.GetCheckSuiteID()] = workflow
	}
	slices.SortFunc(runs, func(a, b *rest.CheckRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	seen := map[lineage]bool{}
	var checks []Check
	for _, run := range runs {
		key := lineage{name: run.GetName(), suite: run.GetCheckSuite().GetID()}
		workflow := suites[key.suite]
		if workflow != nil {
			key = lineage{name: key.name, event: workflow.GetEvent(), workflow: workflow.GetWorkflowID()}
		}
		thisJob := isThisRun(workflow) && key.name == os.Getenv("GITHUB_JOB")
		if seen[key] || (thisJob || answersReview(workflow)) && !slices.Contains(required, key.name) {
			continue
		}
		seen[key] = true
		output := run.GetOutput()
		check := Check{
			Name: key.name, URL: cmp.Or(run.GetDetailsURL(), run.GetHTMLURL()), run: run.GetID(), actions: run.GetApp().GetSlug() == "github-actions",
			output: paragraphs(output.GetTitle(), output.GetSummary(), output.GetText()),
		}
		check.State, check.Detail = stateOf(run.GetStatus(), run.GetConclusion())
		checks = append(checks, check)
	}
	return checks
}

// workflowChecks finds what check runs do not show. A workflow has no job at all
// while it awaits approval or if its file is broken, and may have none running
// between one job and the next.
func workflowChecks(workflows []*rest.WorkflowRun, runs []*rest.CheckRun) []Check {
	slices.SortFunc(workflows, func(a, b *rest.WorkflowRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	seen := map[lineage]bool{}
	var checks []Check
	for _, workflow := range workflows {
		key := lineage{event: workflow.GetEvent(), workflow: workflow.GetWorkflowID()}
		if seen[key] || isThisRun(workflow) || answersReview(workflow) {
			continue
		}
		seen[key] = true
		state, detail := stateOf(workflow.GetStatus(), workflow.GetConclusion())
		spokenFor := slices.ContainsFunc(runs, func(run *rest.CheckRun) bool {
			return run.GetCheckSuite().GetID() == workflow.GetCheckSuiteID() && (state != Pending || run.GetStatus() != "completed")
		})
		if state != Green && !spokenFor {
			checks = append(checks, Check{Name: workflow.GetName(), State: state, Detail: detail, URL: workflow.GetHTMLURL()})
		}
	}
	return checks
}

// isThisRun reports whether this process is a step of the workflow run, and
// would wait for itself.
func isThisRun(workflow *rest.WorkflowRun) bool {
	return workflow != nil && strconv.FormatInt(workflow.GetID(), 10) == os.Getenv("GITHUB_RUN_ID")
}

// answersReview reports whether a review started the workflow. GitHub files such
// a run under the head, though it judges no code.
func answersReview(workflow *rest.WorkflowRun) bool {
	return strings.HasPrefix(workflow.GetEvent(), "pull_request_review")
}

func statusChecks(statuses []*rest.RepoStatus) []Check {
	var checks []Check
	for _, status := range statuses {
		check := Check{Name: status.GetContext(), URL: status.GetTargetURL(), output: status.GetDescription()}
		check.State, check.Detail = stateOf("completed", status.GetState())
		checks = append(checks, check)
	}
	return checks
}
