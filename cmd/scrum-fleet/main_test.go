// These tests run scrum, scrum-fleet and Temporal's server as real processes,
// with the scripted agent of ../scrum/testdata/agent.sh. `make test-fleet` runs them.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/fleettest"
	"github.com/scrum-cli/scrum/internal/gittest"
)

// timeout is how long a test waits for something that should happen at once.
const timeout = 2 * time.Minute

// developers is the environment that can build the product.
var (
	developers = os.Environ()
	goTool, _  = exec.LookPath("go")
)

func TestMain(m *testing.M) { gittest.Main(m) }

func runGo(args ...string) (string, error) {
	cmd := exec.Command(goTool, args...)
	cmd.Env = developers
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, out)
	}
	return string(out), nil
}

// programs returns the directory of both, built as `make build` does.
var programs = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(os.Getenv("HOME"), "programs") + "/"
	_, err := runGo("build", "-ldflags=-s -w", "-o", dir, ".", "../scrum")
	return dir, err
})

func TestScrumDoesNotLinkTheSDK(t *testing.T) {
	for program, want := range map[string]bool{"../scrum": false, ".": true} {
		packages, err := runGo("list", "-deps", program)
		must(t, err)
		for _, module := range []string{"go.temporal.io/", "google.golang.org/grpc"} {
			if strings.Contains(packages, module) != want {
				t.Errorf("%s links %s: %v", program, module, !want)
			}
		}
	}
}

// stage is a server, a remote, the user's clone in repo/, and the directories that the scripted agent knows.
type stage struct {
	testing.TB
	dir, bin string
	server   *fleettest.Server
	// env is what each program gets besides the test's own environment.
	env []string
}

// newStage starts a server for a project whose configuration has the lines, and those keys under fleet.
func newStage(tb testing.TB, fleetKeys string, lines ...string) *stage {
	tb.Helper()
	fleettest.Require(tb)
	server, err := fleettest.Start(tb.TempDir())
	must(tb, err)
	tb.Cleanup(server.Kill)
	s := newProject(tb, append(lines, fmt.Sprintf("fleet: {address: %q, %s}", server.Address, fleetKeys))...)
	s.server = server
	return s
}

// newProject commits a shell project whose configuration has the lines. It has no server.
func newProject(tb testing.TB, lines ...string) *stage {
	tb.Helper()
	s := &stage{TB: tb, dir: tb.TempDir()}
	agent, err := filepath.Abs("../scrum/testdata/agent.sh")
	must(tb, err)
	s.bin, err = programs()
	must(tb, err)

	config := fmt.Sprintf("agent: scripted\nagents: {scripted: {command: [sh, %q, %q]}}\n", agent, s.dir)
	s.write(gittest.Files{
		"repo/.scrum/config.yaml":  config + "checks: {test: sh test.sh}\ntests: [tests/**]\nproof: {mutants: 0}\n" + strings.Join(lines, "\n"),
		"repo/src/hello.sh":        "echo hello\n",
		"repo/tests/hello_test.sh": `[ "$(sh src/hello.sh)" = hello ]` + "\n",
		"repo/test.sh":             `for t in tests/*_test.sh; do sh "$t" || exit 1; done` + "\n",
		"calls/log":                "",
	})
	s.git("repo", "init", "--quiet", "--initial-branch=main")
	s.git("repo", "add", "--all")
	s.git("repo", "commit", "--quiet", "--message=Start")
	s.git(".", "clone", "--quiet", "--bare", "repo", "origin.git")
	s.git("repo", "remote", "add", "origin", s.path("origin.git"))
	return s
}

func (s *stage) path(name string) string   { return filepath.Join(s.dir, name) }
func (s *stage) write(files gittest.Files) { gittest.Write(s, s.dir, files) }

func (s *stage) read(name string) string {
	content, _ := os.ReadFile(s.path(name))
	return string(content)
}

func (s *stage) git(dir string, args ...string) string {
	s.Helper()
	return gittest.Git(s, s.path(dir), args...)
}

// stories writes the backlog US-1 to US-n, and returns its path.
func (s *stage) stories(n int) string {
	var backlog strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&backlog, "### US-%[1]d (P1): Print US-%[1]d\n**Dependencies:** none\n- AC-%[1]d.1: `src/US-%[1]d.sh` prints US-%[1]d.\n\n", i)
	}
	s.write(gittest.Files{"backlog.md": backlog.String()})
	return s.path("backlog.md")
}

// running is a program that ends with the test.
type running struct {
	*exec.Cmd
	stage  *stage
	log    string
	exited chan struct{}
}

// start runs one of the two programs in a clone, which stands for a machine with a state directory of its own.
func (s *stage) start(clone, program string, args ...string) *running {
	s.Helper()
	return s.launch(clone, filepath.Join(s.bin, program), args...)
}

func (s *stage) launch(clone, program string, args ...string) *running {
	s.Helper()
	log, err := os.CreateTemp(s.dir, clone+"-*.log")
	must(s, err)
	defer log.Close()
	p := &running{Cmd: exec.Command(program, args...), stage: s, log: filepath.Base(log.Name()), exited: make(chan struct{})}
	p.Dir, p.Stdout, p.Stderr = s.path(clone), log, log
	p.Env = append(slices.Concat(os.Environ(), s.env), "XDG_STATE_HOME="+s.path(clone+"-state"), "MACHINE="+clone)
	must(s, p.Start())
	go func() {
		_ = p.Wait() // ends looks at the exit code.
		close(p.exited)
	}()
	s.Cleanup(func() {
		if p.kill(); s.Failed() && p.output() != "" {
			s.Logf("%s %q in %s:\n%s", program, args, clone, p.output())
		}
	})
	return p
}

func (p *running) output() string { return p.stage.read(p.log) }

func (p *running) signal(signal syscall.Signal) { must(p.stage, p.Process.Signal(signal)) }

func (p *running) kill() {
	_ = p.Process.Kill()
	<-p.exited
}

// ends waits for the program to exit with the code, and returns its output.
func (p *running) ends(code int) string {
	p.stage.Helper()
	select {
	case <-p.exited:
	case <-time.After(3 * timeout):
		p.stage.Fatalf("%q never ended", p.Args)
	}
	if p.ProcessState.ExitCode() != code {
		p.stage.Fatalf("%q: %v, want exit status %d", p.Args, p.ProcessState, code)
	}
	return p.output()
}

func (p *running) awaitOutput(part string) {
	p.stage.Helper()
	p.stage.await(fmt.Sprintf("%q from %q", part, p.Args), func() bool { return strings.Contains(p.output(), part) })
}

func (s *stage) scrum(code int, args ...string) string {
	s.Helper()
	p := s.start("repo", "scrum", args...)
	output := p.ends(code)
	must(s, os.Remove(s.path(p.log)))
	return output
}

// startWorker starts a worker in the clone of that name, which it makes if need be.
func (s *stage) startWorker(name string, args ...string) *running {
	s.Helper()
	if _, err := os.Stat(s.path(name)); err != nil {
		s.git(".", "clone", "--quiet", "origin.git", name)
	}
	worker := s.start(name, "scrum-fleet", append([]string{"worker", "--name", name}, args...)...)
	worker.awaitOutput(name + " serves")
	return worker
}

func (s *stage) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(timeout); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("%s never came", what)
		}
	}
}

func (s *stage) awaitCalls(line string) {
	s.Helper()
	s.await(line, func() bool { return strings.Contains(s.read("calls/log"), line) })
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func contains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
