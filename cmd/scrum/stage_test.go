package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/gittest"
)

// patience is how long a test waits for something that should happen at once.
const patience = 2 * time.Minute

// stage is the folder in which one test plays: a script's $WORK.
type stage struct {
	dir string
	env []string
	// binary is the scrum that it runs.
	binary string
	// tb and hub are set in a script only.
	tb  testing.TB
	hub *hubPlay
}

// newStage gives a Go test what a script has after `project`.
func newStage(t *testing.T, config ...string) *stage {
	t.Helper()
	s, err := setStage(t.TempDir())
	if err == nil {
		err = s.project(config...)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func setStage(dir string) (*stage, error) {
	s := &stage{dir: dir, binary: binary}
	toolPath, err := gittest.ToolPath(s.path(".tools"), tools...)
	if err != nil {
		return nil, err
	}
	agent, err := filepath.Abs("testdata/agent.sh")
	if err != nil {
		return nil, err
	}
	s.env = append(gittest.Settings(),
		"WORK="+dir, "AGENT="+agent, "CALLS="+s.path("calls"), "LOG="+s.path("calls", "log"), "HOME="+s.path("home"),
		"PATH="+strings.Join([]string{s.path("bin"), filepath.Dir(binary), toolPath}, ":"),
		"TMPDIR="+s.path(".tmp"),
		// A short-lived scrum would spend a tenth of its time on collecting garbage.
		"GOGC=800",
	)
	return s, s.provide(gittest.Files{
		"home/.gitconfig": "[user]\n\tname = Dev\n\temail = dev@example.com\n[init]\n\tdefaultBranch = main\n",
		"backlog.md":      backlogOf("US-1"),
		"calls/log":       "",
		".tmp/.keep":      "",
	})
}

func (s *stage) path(names ...string) string {
	return filepath.Join(append([]string{s.dir}, names...)...)
}

// provide writes those of the files that the test has not brought itself.
func (s *stage) provide(files gittest.Files) error {
	for name, content := range files {
		path := s.path(name)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// project commits the shell project in repo/. Each line of config adds or
// replaces a top-level key, and a bare "key:" removes it.
func (s *stage) project(config ...string) error {
	agent, err := filepath.Abs("testdata/agent.sh")
	if err != nil {
		return err
	}
	keys := map[string]string{}
	for _, line := range append([]string{
		"agent: scripted",
		fmt.Sprintf("agents: {scripted: {command: [sh, %q, %q]}}", agent, s.dir),
		"checks: {test: sh test.sh}",
		`tests: ["tests/**"]`,
		"proof: {mutants: 0}",
	}, config...) {
		key, value, _ := strings.Cut(line, ":")
		if keys[key] = line + "\n"; value == "" {
			delete(keys, key)
		}
	}
	err = s.provide(gittest.Files{
		"repo/.scrum/config.yaml":  strings.Join(slices.Sorted(maps.Values(keys)), ""),
		"repo/src/hello.sh":        "echo hello\n",
		"repo/tests/hello_test.sh": `[ "$(sh src/hello.sh)" = hello ]` + "\n",
		"repo/test.sh":             `for t in tests/*_test.sh; do sh "$t" || { echo "FAIL $t"; exit 1; }; done` + "\n",
	})
	if err != nil {
		return err
	}
	if out, err := s.command("sh", "-c", "git init -q && git add -A && git commit -qm Start").CombinedOutput(); err != nil {
		return fmt.Errorf("commit the project: %w\n%s", err, out)
	}
	return nil
}

// Backlog writes stories that the scripted agent can build, each given as ID or ID:DEP,DEP.
func backlogOf(stories ...string) string {
	var b strings.Builder
	for _, story := range stories {
		id, dependencies, found := strings.Cut(story, ":")
		if !found {
			dependencies = "none"
		}
		fmt.Fprintf(&b, "### %[1]s (P1): Print %[1]s\n**Dependencies:** %[2]s\n- AC-%[3]s.1: `src/%[1]s.sh` prints %[1]s.\n\n",
			id, strings.ReplaceAll(dependencies, ",", ", "), strings.TrimPrefix(id, "US-"))
	}
	return b.String()
}

// command prepares a program to run in the project, with the stage's environment.
func (s *stage) command(name string, args ...string) *exec.Cmd {
	if name == "scrum" {
		name = s.binary
	}
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = s.path("repo"), s.env
	return cmd
}

// scrum runs the product, which must exit with the code.
func (s *stage) scrum(t *testing.T, code int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, progress bytes.Buffer
	cmd := s.command("scrum", args...)
	cmd.Stdout, cmd.Stderr = &out, &progress
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		t.Fatalf("scrum %q: %v, want exit status %d\n%s%s", args, err, code, &progress, &out)
	}
	return out.String(), progress.String()
}

// eventually reports whether the condition came true within the tests' patience.
func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}
