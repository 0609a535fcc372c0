package local_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/ceremonies/internal/local"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/gittest"
	"github.com/scrum-cli/scrum/sprints"
)

const (
	sprint = sprints.ID("sprint-1")
	saved  = "refs/scrum/sprint-1/saved"
	branch = "story/US-1"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == driverArgument {
		drive(os.Args[2])
		return
	}
	gittest.Main(m, "git-lfs", "node", "npm", "python3", "mkfifo")
}

// project is a repository and a runner for it, which tests know by its interface.
type project struct {
	*gittest.Repo
	t      *testing.T
	runner job.Runner
	config sprints.Config
	base   sprints.Hash
	// shared is a folder through which a test and its agents signal each other.
	// Scripts know it as $S.
	shared string
	calls  atomic.Int32
}

var someFiles = gittest.Files{"a.txt": "a\n", "dir/b.txt": "b\n", ".gitignore": "*.log\nnode_modules\n.env\n"}

func newProject(t *testing.T, config sprints.Config) *project {
	t.Helper()
	return projectIn(t, gittest.New(t, someFiles), config)
}

func projectIn(t *testing.T, repo *gittest.Repo, config sprints.Config) *project {
	t.Helper()
	p := &project{Repo: repo, t: t, config: config, shared: t.TempDir(), base: sprints.Hash(repo.Git("rev-parse", "HEAD"))}
	if config.Workspace.Setup != "" {
		p.config.Workspace.Setup = p.script(config.Workspace.Setup)
	}
	p.restart()
	t.Cleanup(func() {
		if err := p.restart().Remove(context.WithoutCancel(t.Context())); err != nil {
			t.Error(err)
		}
	})
	return p
}

func options(repo *gitops.Repository, config sprints.Config) local.Options {
	return local.Options{Repo: repo, Sprint: sprint, Config: config, Logs: filepath.Join(repo.CommonDir, "scrum", "logs"), Saved: saved}
}

// restart replaces the runner, as a new driver would.
func (p *project) restart() *local.Runner {
	p.t.Helper()
	runner, err := local.New(options(p.Repository, p.config))
	must(p.t, err)
	p.runner = runner
	return runner
}

// script gives a shell script $S, and `await NAME` to wait for a file there.
func (p *project) script(text string) string {
	return fmt.Sprintf(`S='%s'; await() { until [ -e "$S/$1" ]; do sleep 0.02; done; }; %s`, p.shared, text)
}

func (p *project) reviewer(script string) job.Call {
	return job.Call{
		ID: sprints.CallID(fmt.Sprintf("%04d-call", p.calls.Add(1))), Sprint: sprint, Story: "US-1", Role: "verifier",
		Agent: sprints.Agent{Command: []string{"sh", "-ec", p.script(script)}}, Commit: p.base, Prompt: "Do it.",
	}
}

func (p *project) implementer(script string) job.Call {
	c := p.reviewer(script)
	c.Role, c.Branch = "implementer", branch
	return c
}

// call makes a call whose agent is to succeed.
func (p *project) call(c job.Call) sprints.CallResult {
	p.t.Helper()
	result, err := p.runner.Call(p.t.Context(), c)
	must(p.t, err)
	if result.Outcome != sprints.Replied {
		p.t.Fatalf("the call ended as %s: %s\n%s", result.Outcome, result.Detail, result.Report)
	}
	return result
}

// start makes a call in the background, and returns the wait for its result.
func (p *project) start(ctx context.Context, c job.Call) func() sprints.CallResult {
	var result sprints.CallResult
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = p.runner.Call(ctx, c)
		done <- err
	}()
	return func() sprints.CallResult {
		p.t.Helper()
		must(p.t, <-done)
		return result
	}
}

func (p *project) checkOf(commit sprints.Hash, script string) job.Check {
	return job.Check{Label: "US-1", Commit: commit, Checks: sprints.Checks{{Name: sprints.TestCheck, Command: "set -e; " + p.script(script)}}}
}

func (p *project) check(c job.Check) sprints.CheckResults {
	p.t.Helper()
	result, err := p.runner.Check(p.t.Context(), c)
	must(p.t, err)
	return result.Checks
}

// passes runs a script as a check that is to pass, and returns its output.
func (p *project) passes(commit sprints.Hash, script string) string {
	p.t.Helper()
	results := p.check(p.checkOf(commit, script))
	if !results.Passed() {
		p.t.Fatalf("the check failed: %+v", results)
	}
	return strings.TrimSpace(results[0].Output)
}

func (p *project) signal(name string) { gittest.Write(p.t, p.shared, gittest.Files{name: ""}) }

func (p *project) awaitBusy() {
	p.t.Helper()
	awaitFile(p.t, filepath.Join(p.shared, "busy"))
}

func (p *project) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.shared, name))
	return strings.TrimSpace(string(content))
}

// changes lists how a commit differs from its parent.
func (p *project) changes(commit sprints.Hash) string {
	p.t.Helper()
	return strings.Join(strings.Fields(p.Git("diff", "--name-status", "--no-renames", string(commit)+"^", string(commit))), " ")
}

func (p *project) pinned(c job.Call, what string) sprints.Hash {
	p.t.Helper()
	return sprints.Hash(p.Git("for-each-ref", "--format=%(objectname)", fmt.Sprintf("%s/%s/%s", saved, c.ID, what)))
}

func (p *project) branches() string {
	p.t.Helper()
	return strings.Join(strings.Fields(p.Git("branch", "--format=%(refname:short)")), " ")
}

func awaitFile(t *testing.T, path string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !exists(path); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s never appeared", path)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, what, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%s lacks %q:\n%s", what, part, got)
	}
}

func noted(t *testing.T, result sprints.CallResult, part string) {
	t.Helper()
	if !slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, part) }) {
		t.Errorf("no note says %q: %q", part, result.Notes)
	}
}
