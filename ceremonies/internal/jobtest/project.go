package jobtest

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

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// What a project's calls are for, and the prefix of the refs where its runner is to save work.
const (
	Sprint = sprints.ID("sprint-1")
	Branch = "story/US-1"
	Saved  = "refs/scrum/sprint-1/saved"
)

// CommitOne starts a script that commits a file.
const CommitOne = "echo one > one.txt; git add one.txt; git commit -qm One; "

// Files are what the contract expects in a project.
var Files = gittest.Files{"a.txt": "a\n", "dir/b.txt": "b\n", ".gitignore": "*.log\nnode_modules\n.env\n"}

// Project is a repository and a runner for it, which tests know by its interface.
type Project struct {
	*gittest.Repo
	T      *testing.T
	Config config.Config
	Base   sprints.Hash
	// Runner and Restart are the maker's to set. Restart replaces the runner, as a new driver would.
	Runner  job.Runner
	Restart func()
	// Shared is a directory through which a test and its agents signal each other.
	// Scripts know it as $S.
	Shared string
	calls  atomic.Int32
}

// NewProject returns a project that has no runner yet.
func NewProject(t *testing.T, repo *gittest.Repo, config config.Config) *Project {
	t.Helper()
	p := &Project{Repo: repo, T: t, Config: config, Shared: t.TempDir(), Base: sprints.Hash(repo.Git("rev-parse", "HEAD"))}
	if config.Workspace.Setup != "" {
		p.Config.Workspace.Setup = p.Script(config.Workspace.Setup)
	}
	return p
}

// Script gives a shell script $S, and `await NAME` to wait for a file there.
func (p *Project) Script(text string) string {
	return fmt.Sprintf(`S='%s'; await() { until [ -e "$S/$1" ]; do sleep 0.02; done; }; %s`, p.Shared, text)
}

// Reviewer returns a call of a script whose work is thrown away.
func (p *Project) Reviewer(script string) job.Call {
	return job.Call{
		ID: calls.ID(fmt.Sprintf("%04d-call", p.calls.Add(1))), Sprint: Sprint, Story: "US-1", Role: "verifier",
		Agent: config.Agent{Command: []string{"sh", "-ec", p.Script(script)}}, Commit: p.Base, Prompt: "Do it.",
	}
}

// Implementer returns a call of a script whose work is kept.
func (p *Project) Implementer(script string) job.Call {
	c := p.Reviewer(script)
	c.Role, c.Branch = "implementer", Branch
	return c
}

// Call makes a call whose agent is to succeed.
func (p *Project) Call(c job.Call) calls.Result {
	p.T.Helper()
	result, err := p.Runner.Call(p.T.Context(), c)
	Must(p.T, err)
	if result.Outcome != calls.Replied {
		p.T.Fatalf("the call ended as %s: %s\n%s", result.Outcome, result.Detail, result.Report)
	}
	return result
}

// Start makes a call in the background, and returns the wait for its result.
func (p *Project) Start(ctx context.Context, c job.Call) func() calls.Result {
	var result calls.Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = p.Runner.Call(ctx, c)
		done <- err
	}()
	return func() calls.Result {
		p.T.Helper()
		Must(p.T, <-done)
		return result
	}
}

// CheckOf returns a check that runs a script.
func (p *Project) CheckOf(commit sprints.Hash, script string) job.Check {
	return job.Check{Label: "US-1", Commit: commit, Checks: config.Checks{{Name: config.TestCheck, Command: "set -e; " + p.Script(script)}}}
}

// Check runs checks that can be run, whether or not they pass.
func (p *Project) Check(c job.Check) pipeline.CheckResults {
	p.T.Helper()
	result, err := p.Runner.Check(p.T.Context(), c)
	Must(p.T, err)
	return result.Checks
}

// Passes runs a script as a check that is to pass, and returns its output.
func (p *Project) Passes(commit sprints.Hash, script string) string {
	p.T.Helper()
	results := p.Check(p.CheckOf(commit, script))
	if !results.Passed() {
		p.T.Fatalf("the check failed: %+v", results)
	}
	return strings.TrimSpace(results[0].Output)
}

// Signal ends the `await` for that name.
func (p *Project) Signal(name string) { gittest.Write(p.T, p.Shared, gittest.Files{name: ""}) }

// AwaitBusy waits until a script has touched "$S/busy".
func (p *Project) AwaitBusy() {
	p.T.Helper()
	AwaitFile(p.T, filepath.Join(p.Shared, "busy"))
}

// Read returns a file of the shared directory, or "".
func (p *Project) Read(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.Shared, name))
	return strings.TrimSpace(string(content))
}

// Changed lists how a commit differs from its parent.
func (p *Project) Changed(commit sprints.Hash) string {
	p.T.Helper()
	return strings.Join(strings.Fields(p.Git("diff", "--name-status", "--no-renames", string(commit)+"^", string(commit))), " ")
}

// Pinned returns what a call saved under a name, or "".
func (p *Project) Pinned(c job.Call, what string) sprints.Hash {
	p.T.Helper()
	return sprints.Hash(p.Git("for-each-ref", "--format=%(objectname)", fmt.Sprintf("%s/%s/%s", Saved, c.ID, what)))
}

// Branches lists the branches, with spaces between.
func (p *Project) Branches() string {
	p.T.Helper()
	return strings.Join(strings.Fields(p.Git("branch", "--format=%(refname:short)")), " ")
}

// AwaitFile waits for a file to appear.
func AwaitFile(t *testing.T, path string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !Exists(path); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s never appeared", path)
		}
	}
}

// Exists reports whether there is anything at the path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Same fails the test unless two values are equal.
func Same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Contains fails the test unless a text has the part.
func Contains(t *testing.T, what, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%s lacks %q:\n%s", what, part, got)
	}
}

// Noted fails the test unless one of the result's notes has the part.
func Noted(t *testing.T, result calls.Result, part string) {
	t.Helper()
	if !slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, part) }) {
		t.Errorf("no note says %q: %q", part, result.Notes)
	}
}
