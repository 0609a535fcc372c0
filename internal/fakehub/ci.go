package fakehub

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
)

// Result is a check's status or conclusion, as GitHub names it.
type Result string

// The usual results. Any other conclusion that GitHub knows may be given too.
const (
	Running        Result = "in_progress"
	Success        Result = "success"
	Failure        Result = "failure"
	Cancelled      Result = "cancelled"
	ActionRequired Result = "action_required"
)

// System is where a check comes from.
type System int

// The systems that report checks.
const (
	// Actions is a job of GitHub Actions: a check run with a log.
	Actions System = iota
	// App is a check run of other CI.
	App
	// Status is a commit status.
	Status
	// Workflow is a run of GitHub Actions that has no job, as when it awaits approval.
	Workflow
)

// Check is one result of CI.
type Check struct {
	Name   string
	Result Result
	System System
	// Log is a job's. Without one, the log has expired.
	Log         string
	Summary     string
	Annotations []github.Note
	// Workflow and Event tell apart jobs of one name. They default to "CI" and
	// "pull_request".
	Workflow, Event string
}

// run is a check that was reported, as part of a suite. A workflow run has its
// suite's id.
type run struct {
	Check
	id, suite int64
}

func (r run) inActions() bool { return r.System == Actions || r.System == Workflow }

// Report adds checks to a commit, and returns the id of the last one's workflow
// run. A check that is Running is updated; one that had ended is run again.
func (h *Hub) Report(commit gitops.Hash, checks ...Check) (workflowRun int64) {
	defer h.lock()()
	suites := map[string]int64{}
	for _, check := range checks {
		check.Workflow, check.Event = cmp.Or(check.Workflow, "CI"), cmp.Or(check.Event, "pull_request")
		key := fmt.Sprint(check.Workflow, check.Event, run{Check: check}.inActions())
		i := slices.IndexFunc(h.checks[commit], func(r run) bool {
			same := r.Name == check.Name && r.System == check.System && r.Workflow == check.Workflow && r.Event == check.Event
			return same && (r.Result == Running || r.System != Actions)
		})
		if i < 0 {
			suites[key] = cmp.Or(suites[key], h.newID())
			i = len(h.checks[commit])
			h.checks[commit] = append(h.checks[commit], run{id: h.newID(), suite: suites[key]})
		}
		h.checks[commit][i].Check = check
		workflowRun = h.checks[commit][i].suite
	}
	return workflowRun
}

// runCI asks about the heads that have not been built. It takes the lock.
func (h *Hub) runCI() {
	h.mu.Lock()
	ci := h.settings.CI
	var fresh []Pull
	for _, it := range h.items {
		if ci != nil && it.isOpenPull() && it.built != it.Commit && !it.conflicts {
			it.built = it.Commit
			fresh = append(fresh, it.view())
		}
	}
	h.mu.Unlock()
	for _, pull := range fresh {
		h.Report(pull.Commit, ci(pull)...)
	}
}

// passed reports whether the newest check of each name let the commit through.
func (h *Hub) passed(commit gitops.Hash, names []string) bool {
	newest := map[string]Result{}
	for _, r := range h.checks[commit] {
		newest[r.Name] = r.Result
	}
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.Contains([]Result{Success, "neutral", "skipped"}, newest[name])
	})
}

func (h *Hub) findRun(id string) (run, bool) {
	for _, runs := range h.checks {
		if i := slices.IndexFunc(runs, func(r run) bool { return strconv.FormatInt(r.id, 10) == id }); i >= 0 {
			return runs[i], true
		}
	}
	return run{}, false
}

func progress(result Result) object {
	if result == Running {
		return object{"status": result, "conclusion": nil}
	}
	return object{"status": "completed", "conclusion": result}
}

func (h *Hub) listCheckRuns(c call) answer {
	if h.settings.FineGrained {
		return refuse(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	var runs []object
	for _, r := range slices.Backward(h.checks[gitops.Hash(c.PathValue("ref"))]) {
		if r.System != Actions && r.System != App {
			continue
		}
		slug := map[System]string{Actions: "github-actions", App: "other-ci"}[r.System]
		app := object{"id": 1, "slug": slug, "name": slug, "owner": h.user(Owner), "permissions": object{}, "events": []string{}}.
			with("", "node_id description").with(h.site, "external_url html_url").with(epoch, "created_at updated_at")
		output := object{"summary": r.Summary, "annotations_count": len(r.Annotations), "annotations_url": h.site}.with(nil, "title text")
		runs = append(runs, progress(r.Result).and(object{
			"id": r.id, "name": r.Name, "head_sha": c.PathValue("ref"), "check_suite": object{"id": r.suite}, "app": app, "output": output, "pull_requests": []object{},
		}).with("", "node_id external_id").with(fmt.Sprintf("%s/runs/%d", h.web(), r.id), "url html_url details_url").with(epoch, "started_at completed_at"))
	}
	return ok(object{"total_count": len(runs), "check_runs": page(c, runs)})
}

func (h *Hub) listStatuses(c call) answer {
	var statuses []object
	combined := "pending" // Even where there is no status.
	for _, r := range h.checks[gitops.Hash(c.PathValue("ref"))] {
		if r.System == Status {
			state := strings.Replace(string(r.Result), string(Running), "pending", 1)
			if len(statuses) == 0 || state != string(Success) {
				combined = state
			}
			statuses = append(statuses, object{"id": r.id, "node_id": "", "state": state, "context": r.Name, "description": r.Summary}.
				with(h.site, "url target_url avatar_url").with(epoch, "created_at updated_at"))
		}
	}
	return ok(object{
		"state": combined, "sha": c.PathValue("ref"), "total_count": len(statuses), "statuses": page(c, statuses), "repository": h.repository(Owner),
	}.with(h.site, "url commit_url"))
}

func (h *Hub) listWorkflowRuns(c call) answer {
	head := c.URL.Query().Get("head_sha")
	// A workflow run has the result of its worst job, or is running while one is.
	var suites []run
	for _, r := range h.checks[gitops.Hash(head)] {
		switch i := slices.IndexFunc(suites, func(s run) bool { return s.suite == r.suite }); {
		case !r.inActions():
		case i < 0:
			suites = append(suites, r)
		case r.Result == Running || suites[i].Result == Success:
			suites[i].Result = r.Result
		}
	}
	var runs []object
	for _, r := range suites {
		runs = append(runs, progress(r.Result).and(object{
			"name": r.Workflow, "event": r.Event, "head_sha": head, "run_number": 1, "workflow_id": crc32.ChecksumIEEE([]byte(r.Workflow)),
		}).with(r.suite, "id check_suite_id").with("", "node_id display_title path").with(nil, "head_branch head_commit pull_requests").
			with(h.repository(Owner), "repository head_repository").with(epoch, "created_at updated_at").
			with(fmt.Sprintf("%s/actions/runs/%d", h.web(), r.suite), "url html_url jobs_url logs_url check_suite_url cancel_url rerun_url artifacts_url workflow_url"))
	}
	return ok(object{"total_count": len(runs), "workflow_runs": page(c, runs)})
}

func (h *Hub) listAnnotations(c call) answer {
	r, _ := h.findRun(c.PathValue("check_run_id"))
	var notes []object
	for _, note := range r.Annotations {
		notes = append(notes, object{"path": note.Path, "message": note.Body, "annotation_level": "failure", "blob_href": h.site}.
			with(note.Line, "start_line end_line").with(nil, "start_column end_column title raw_details"))
	}
	return ok(page(c, notes))
}

func (h *Hub) redirectToLog(c call) answer {
	if r, found := h.findRun(c.PathValue("job_id")); !found || r.System != Actions {
		return notFound
	}
	c.header.Set("Location", h.logs+"/"+c.PathValue("job_id")+"?signature=secret")
	return answer{status: http.StatusFound}
}

// serveLog is the other host, which must never see the token.
func (h *Hub) serveLog(w http.ResponseWriter, request *http.Request) {
	defer h.lock()()
	if request.Header.Get("Authorization") != "" || strings.Contains(fmt.Sprint(request.URL, request.Header), Token) {
		h.fail("a token was sent to the host of the logs")
	}
	r, _ := h.findRun(strings.TrimPrefix(request.URL.Path, "/"))
	if r.Log == "" {
		http.NotFound(w, request)
	}
	for line := range strings.Lines(r.Log) {
		fmt.Fprint(w, epoch.Format("2006-01-02T15:04:05.0000000Z "), line)
	}
}
