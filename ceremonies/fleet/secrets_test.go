package fleet_test

import (
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	. "github.com/scrum-cli/scrum/ceremonies/internal/jobtest" //nolint:revive // These tests are written in its terms.
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Each of these is known on one machine alone.
const (
	driversSecret = "dr1ver-9c1f77e0b3a4"
	workersSecret = "w0rker-52d8aa61f09e"
)

func secretiveProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t, config.Config{Workspace: config.Workspace{Copy: []string{".env"}}})
	gittest.Write(t, p.Root, gittest.Files{".env": "DRIVER_TOKEN=" + driversSecret + "\n"})
	gittest.Write(t, p.startWorker("w1").Root, gittest.Files{".env": "WORKER_TOKEN=" + workersSecret + "\n"})
	p.restart()
	return p
}

// payloads returns all that the server holds of the project's jobs now.
func (p *project) payloads() string {
	p.T.Helper()
	temporal, err := client.DialContext(p.T.Context(), client.Options{HostPort: server.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	Must(p.T, err)
	defer temporal.Close()
	var all strings.Builder
	for _, ref := range strings.Fields(p.remote("for-each-ref", "--format=%(refname:lstrip=2)", "refs/scrum-fleet/*/*/order")) {
		handle := temporal.GetActivityHandle(client.GetActivityHandleOptions{ActivityID: strings.TrimSuffix(ref, "/order")})
		state, err := handle.Describe(p.T.Context(), client.DescribeActivityOptions{IncludeInput: true, IncludeOutcome: true, IncludeHeartbeatDetails: true, IncludeLastFailure: true})
		Must(p.T, err)
		all.WriteString(state.RawResponse.String())
	}
	return all.String()
}

func (p *project) keepsSecrets() {
	p.T.Helper()
	for where, text := range map[string]string{"the server": p.payloads(), "the remote": p.remote("cat-file", "--batch-all-objects", "--batch")} {
		if strings.Contains(text, driversSecret) || strings.Contains(text, workersSecret) {
			p.T.Errorf("%s has a secret:\n%s", where, text)
		}
	}
}

func TestNoSecretLeavesItsMachine(t *testing.T) {
	t.Parallel()
	p := secretiveProject(t)
	c := p.Reviewer(`cat; echo; cat .env; cat .env >&2; ` + costs(1) + `await on`)
	c.Prompt = "The token is " + driversSecret
	wait := p.Start(t.Context(), c)
	p.awaitSpend(c, 1)
	await(t, "the heartbeat on the server", func() bool { return strings.Contains(p.payloads(), "[redacted WORKER_TOKEN]") })
	p.keepsSecrets()
	p.Signal("on")
	Same(t, "report", wait().Report, "The token is [redacted DRIVER_TOKEN]\nWORKER_TOKEN=[redacted WORKER_TOKEN]\n")

	Same(t, "a check's output", p.Passes(p.Base, "cat .env"), "WORKER_TOKEN=[redacted WORKER_TOKEN]")
	Contains(t, "the remote", p.remote("cat-file", "--batch-all-objects", "--batch"), "[redacted WORKER_TOKEN]")
	p.keepsSecrets()
}

func TestWorkerStoresNoSecretAndSendsNoPath(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	w := p.startWorker("w1")
	gittest.Write(t, w.Root, gittest.Files{".env": "WORKER_TOKEN=" + workersSecret + "\n"})
	Must(t, os.Symlink(filepath.Join(w.Root, ".env"), filepath.Join(p.Shared, "env")))
	const spill = `say() { echo "in $PWD of $HOME: $(cat "$S/env")"; }; say; say >&2`
	c := p.Reviewer(spill)
	c.Prompt = "The whole log: " + p.logs("earlier")
	p.Call(c)
	Contains(t, "a check's output", p.Passes(p.Base, spill), "[redacted WORKER_TOKEN]")

	sent := p.payloads() + p.remote("cat-file", "--batch-all-objects", "--batch")
	Contains(t, "the remote", sent, "in . of ~: ")
	for _, dir := range []string{p.Root, w.Root, os.Getenv("HOME")} {
		if strings.Contains(sent, dir) {
			t.Errorf("%s was sent:\n%s", dir, sent)
		}
	}
	stored := func(text string) string {
		files, _ := exec.Command("grep", "-rlF", text, filepath.Join(w.CommonDir, "scrum")).Output()
		return string(files)
	}
	Contains(t, "the worker's redacted logs", stored("[redacted WORKER_TOKEN]"), "stderr")
	Same(t, "the worker's logs with the secret", stored(workersSecret), "")
}

func TestCommitsWithASecretStayOnTheWorker(t *testing.T) {
	t.Parallel()
	p := secretiveProject(t)
	const leak = `cp .env leak.sh; chmod +x leak.sh; `
	result := p.Start(t.Context(), p.Implementer(CommitOne+leak+`git add leak.sh; git commit -qm Leak; echo more > more.txt`))()
	Same(t, "outcome and commit", fmt.Sprint(result.Outcome, " ", result.Commit), "failed "+string(p.Base))
	Same(t, "draft", p.Changed(result.Draft), "A leak.sh A more.txt A one.txt")
	Same(t, "the file", p.Git("show", string(result.Draft)+":leak.sh"), "WORKER_TOKEN=[redacted WORKER_TOKEN]")
	Contains(t, "its mode", p.Git("ls-tree", string(result.Draft), "leak.sh"), "100755")
	Noted(t, result, "WORKER_TOKEN at leak.sh:1")

	result = p.Call(p.Implementer(CommitOne + leak))
	Same(t, "work of which only the draft has it", p.Changed(result.Commit)+" "+p.Changed(result.Draft), "A one.txt A leak.sh")

	Noted(t, p.Call(p.Implementer(`cat .env >> a.txt; git stash -q`)), "stays on the worker w1")
	p.keepsSecrets()
}

func TestCommitsWithASecretStayWithTheDriver(t *testing.T) {
	t.Parallel()
	p := secretiveProject(t)
	c := p.Implementer("ls")
	c.Tip, c.Commit = p.Base, p.Commit("Leak", gittest.Files{"leak.txt": driversSecret})
	result := p.Call(c)
	Same(t, "what the agent finds", result.Report, "a.txt\ndir\n")
	Noted(t, result, "DRIVER_TOKEN at leak.txt:1")
	p.keepsSecrets()
}
