package github

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	rest "github.com/google/go-github/v60/github"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
)

// CheckState is the state of one check, or of all of a commit's together.
type CheckState string

// The states of checks.
const (
	// NoneYet is a commit on which nothing has reported. GitHub shows "CI has
	// not started" and "there is no CI" alike, so allow it a grace period.
	NoneYet CheckState = "none-yet"
	Pending CheckState = "pending"
	Green   CheckState = "green"
	Failed  CheckState = "failed"
	// NeedsPerson is a state that no code change can fix: a run that awaits approval,
	// was cancelled, or ended in a way that is not known here.
	NeedsPerson CheckState = "needs-person"
)

// Check is a check run, a commit status, or a workflow run that has no job. Its
// texts come from CI, and are untrusted.
type Check struct {
	Name  string
	State CheckState
	// Detail is GitHub's own word, such as "timed_out" or "action_required".
	Detail   string
	Required bool
	URL      string

	// run is the id of a check run, and 0 for the other kinds.
	run int64
	// actions is set for a job of GitHub Actions, whose log can be read.
	actions bool
	output  string
}

// Checks is what CI says of one commit.
type Checks struct {
	// Verdict covers all checks, required or not. One that failed decides it even while
	// others run; it is Green only if nothing is Missing.
	Verdict CheckState
	// All is sorted by name. For a check that ran again, it has the newest run.
	All []Check
	// Missing are the required names that have not reported. One whose workflow
	// a path filter skipped never will, so a wait for them needs a limit.
	Missing []string
}

// In returns the checks that are in the state.
func (c Checks) In(state CheckState) []Check {
	return slices.DeleteFunc(slices.Clone(c.All), func(check Check) bool { return check.State != state })
}

func summarizeChecks(all []Check, required []string) Checks {
	checks := Checks{All: all}
	for _, name := range required {
		if !slices.ContainsFunc(all, func(check Check) bool { return check.Name == name }) {
			checks.Missing = append(checks.Missing, name)
		}
	}
	for _, state := range []CheckState{Failed, Pending, NeedsPerson} {
		if len(checks.In(state)) > 0 {
			checks.Verdict = state
			return checks
		}
	}
	switch {
	case len(all) == 0:
		checks.Verdict = NoneYet
	case len(checks.Missing) > 0:
		checks.Verdict = Pending
	default:
		checks.Verdict = Green
	}
	return checks
}

// stateOf reads a status and a conclusion, and returns the state and whichever of the two decided it.
func stateOf(status, conclusion string) (CheckState, string) {
	if status != "completed" {
		return Pending, status
	}
	switch conclusion {
	case "success", "neutral", "skipped":
		return Green, conclusion
	case "failure", "error", "timed_out", "startup_failure":
		return Failed, conclusion
	case "pending", "stale":
		return Pending, conclusion
	}
	return NeedsPerson, conclusion
}

// Checks reads what CI says of a commit, given the names that are required. A token
// that may not read checks is an error, and never NoneYet; so a call on the base's
// tip tells before any work whether the token is sufficient.
func (c *Client) Checks(ctx context.Context, commit gitops.Hash, required []string) (Checks, error) {
	// Workflows first: if one is done by now, all its jobs are in the next list.
	workflows, err := optional(c, "workflow runs", func() ([]*rest.WorkflowRun, error) {
		return listIn(ctx, c, c.path("actions/runs?head_sha=%s", commit), func(page rest.WorkflowRuns) []*rest.WorkflowRun { return page.WorkflowRuns })
	})
	if err != nil {
		return Checks{}, c.failed(err, "read the workflow runs of %s", commit.Short())
	}
	runs, err := listIn(ctx, c, c.path("commits/%s/check-runs", commit), func(page rest.ListCheckRunsResults) []*rest.CheckRun { return page.CheckRuns })
	if hasStatus(err, http.StatusForbidden) {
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
	return summarizeChecks(all, required), nil
}

// checkKey identifies a check across its runs.
type checkKey struct {
	name, event     string
	workflow, suite int64
}

func runChecks(runs []*rest.CheckRun, workflows []*rest.WorkflowRun, required []string) []Check {
	suites := map[int64]*rest.WorkflowRun{}
	for _, workflow := range workflows {
		suites[workflow.GetCheckSuiteID()] = workflow
	}
	slices.SortFunc(runs, func(a, b *rest.CheckRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	seen := map[checkKey]bool{}
	var checks []Check
	for _, run := range runs {
		key := checkKey{name: run.GetName(), suite: run.GetCheckSuite().GetID()}
		workflow := suites[key.suite]
		if workflow != nil {
			key = checkKey{name: key.name, event: workflow.GetEvent(), workflow: workflow.GetWorkflowID()}
		}
		thisJob := isThisRun(workflow) && key.name == os.Getenv("GITHUB_JOB")
		if seen[key] || (thisJob || triggeredByReview(workflow)) && !slices.Contains(required, key.name) {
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
	seen := map[checkKey]bool{}
	var checks []Check
	for _, workflow := range workflows {
		key := checkKey{event: workflow.GetEvent(), workflow: workflow.GetWorkflowID()}
		if seen[key] || isThisRun(workflow) || triggeredByReview(workflow) {
			continue
		}
		seen[key] = true
		state, detail := stateOf(workflow.GetStatus(), workflow.GetConclusion())
		hasJob := slices.ContainsFunc(runs, func(run *rest.CheckRun) bool {
			return run.GetCheckSuite().GetID() == workflow.GetCheckSuiteID() && (state != Pending || run.GetStatus() != "completed")
		})
		if state != Green && !hasJob {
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

// triggeredByReview reports whether a review started the workflow. GitHub lists such
// a run under the head, though it checks no code.
func triggeredByReview(workflow *rest.WorkflowRun) bool {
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

const (
	// maxExcerpt is the most characters that Excerpt returns.
	maxExcerpt = 16_000

	maxLogBytes   = 32 << 20
	maxLineLength = 300
)

// Excerpt returns the output of a failed check: for a job of GitHub Actions the
// parts of its log around the errors, and else, or if the log is gone, its output
// and annotations. The text has at most 16,000 characters, and is untrusted.
func (c *Client) Excerpt(ctx context.Context, check Check) (string, error) {
	var missing string
	if check.actions {
		log, err := c.jobLog(ctx, check.run)
		if err == nil {
			return excerpt(log), nil
		}
		if ctx.Err() != nil || errors.Is(err, ErrUnavailable) {
			return "", c.failed(cmp.Or(ctx.Err(), err), "read the log of %s", check.Name)
		}
		missing = fmt.Sprintf("The log could not be read: %v.", err)
	}
	annotations, err := c.annotations(ctx, check.run)
	if err != nil {
		return "", c.failed(err, "read the annotations of %s", check.Name)
	}
	summary := paragraphs(strings.TrimSpace(fmt.Sprintf("%s: %s %s", check.Name, check.Detail, check.URL)), missing, annotations, check.output)
	return text.Truncate(text.Plain(summary), maxExcerpt, "…"), nil
}

func (c *Client) annotations(ctx context.Context, run int64) (string, error) {
	if run == 0 {
		return "", nil
	}
	notes, _, err := c.api.Checks.ListCheckRunAnnotations(ctx, c.Repo.Owner, c.Repo.Name, run, &rest.ListOptions{PerPage: pageSize})
	var lines []string
	for _, note := range notes {
		lines = append(lines, fmt.Sprintf("%s:%d: %s: %s", note.GetPath(), note.GetStartLine(), note.GetAnnotationLevel(), note.GetMessage()))
	}
	return strings.Join(lines, "\n"), err
}

// jobLog follows GitHub's redirect to another host, without the token. That
// address is a secret for a minute, so no error quotes it.
func (c *Client) jobLog(ctx context.Context, job int64) (string, error) {
	address, _, err := c.api.Actions.GetWorkflowJobLogs(ctx, c.Repo.Owner, c.Repo.Name, job, 1)
	if err != nil {
		return "", err
	}
	if _, err := siteOf(address); err != nil {
		return "", errors.New("it is not served over https")
	}
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", errors.New("its address is malformed")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", fmt.Errorf("%s did not answer", address.Host)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answered %d", address.Host, response.StatusCode)
	}
	return readEnd(response.Body, maxLogBytes)
}

// readEnd returns the last bytes of a stream, which is where a log reports a failure.
func readEnd(stream io.Reader, limit int) (string, error) {
	var end bytes.Buffer
	for {
		_, err := io.CopyN(&end, stream, 1<<20)
		end.Next(max(end.Len()-limit, 0))
		if errors.Is(err, io.EOF) {
			return end.String(), nil
		} else if err != nil {
			return "", err
		}
	}
}

var timestamp = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)

const errorTag = "##[error]"

// failureMarkers are how Actions and the common test runners begin to report one.
var failureMarkers = []string{errorTag, "--- FAIL", "FAILED", "FAIL ", "panic:", "not ok ", "Traceback (most recent call last)", "error:", "error["}

// excerpt keeps the lines around a log's first failure, and those before its
// last error. What follows that is the runner cleaning up.
func excerpt(log string) string {
	lines := strings.Split(strings.TrimRight(log, "\r\n"), "\n")
	for i, line := range slices.Backward(lines) {
		if strings.Contains(line, errorTag) {
			lines = lines[:i+1]
			break
		}
	}
	first := slices.IndexFunc(lines, func(line string) bool {
		return slices.ContainsFunc(failureMarkers, func(sign string) bool { return strings.Contains(line, sign) })
	})
	const before, after, tail, share = 10, 50, 80, maxExcerpt/2 - 2
	start := max(len(lines)-tail, 0)
	if first < 0 {
		return text.Tail(tidy(lines[start:]), maxExcerpt)
	}
	from, to := max(first-before, 0), min(first+after, len(lines))
	if to >= start {
		if whole := tidy(lines[min(from, start):]); len(whole) <= maxExcerpt {
			return whole
		}
	}
	return text.Truncate(tidy(lines[from:to]), share, "") + "\n…\n" + text.Tail(tidy(lines[start:]), share)
}

func tidy(lines []string) string {
	tidied := make([]string, len(lines))
	for i, line := range lines {
		line = timestamp.ReplaceAllString(strings.TrimRight(line, "\r"), "")
		tidied[i] = text.Truncate(text.Plain(line), maxLineLength, "…")
	}
	return strings.Join(tidied, "\n")
}
