package bench

import (
	"bytes"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/gittest"
)

// story is one that testdata/agent.sh can build.
type story struct {
	seconds float64
	// after are the numbers of its dependencies, counted from 1.
	after []int
}

func independent(count int, seconds float64) []story {
	return slices.Repeat([]story{{seconds: seconds}}, count)
}

// project is a tiny shell project, in the folder "repo" of work.
type project struct {
	*gittest.Repo
	b    *testing.B
	work string
}

// newProject has every check and proof on, but for the mutation probe.
// Each line of config adds or replaces a top-level key.
func newProject(b *testing.B, stories []story, config ...string) *project {
	b.Helper()
	agent, err := filepath.Abs("testdata/agent.sh")
	if err != nil {
		b.Fatal(err)
	}
	p := &project{b: b, work: b.TempDir()}
	keys := map[string]string{}
	for _, line := range append([]string{
		"agent: sleeper",
		fmt.Sprintf("agents: {sleeper: {command: [sh, %q, %q]}}", agent, p.work),
		"checks: {test: sh test.sh}",
		`tests: ["tests/**"]`,
		"proof: {mutants: 0}",
		"budget: {usd: 10000}",
	}, config...) {
		key, _, _ := strings.Cut(line, ":")
		keys[key] = line + "\n"
	}
	p.Repo = gittest.New(b, gittest.Files{
		".scrum/config.yaml": strings.Join(slices.Sorted(maps.Values(keys)), ""),
		"src/hello.sh":       "value=hello\n",
		"tests/hello.sh":     `. ./src/hello.sh; [ "$value" = hello ]` + "\n",
		"test.sh":            `for t in tests/*.sh; do . "./$t" || { echo "FAIL $t"; exit 1; }; done` + "\n",
	})

	files := gittest.Files{}
	for i, s := range stories {
		after := []string{"none"}
		if len(s.after) > 0 {
			after = nil
		}
		for _, n := range s.after {
			after = append(after, fmt.Sprint("US-", n))
		}
		files["backlog.md"] += fmt.Sprintf("### US-%[1]d (P1): Set value %[1]d\n**Dependencies:** %[2]s\n- AC-%[1]d.1: Its script sets `value` to US-%[1]d.\n\n",
			i+1, strings.Join(after, ", "))
		files[fmt.Sprint("seconds/US-", i+1)] = fmt.Sprintln(s.seconds)
	}
	gittest.Write(b, p.work, files)
	return p
}

// first has the agent begin each call with a piece of shell.
func (p *project) first(script string) *project {
	gittest.Write(p.b, p.work, gittest.Files{"first": script})
	return p
}

func (p *project) scrum(args ...string) *exec.Cmd {
	p.b.Helper()
	path, err := binary()
	if err != nil {
		p.b.Fatal(err)
	}
	return p.command(path, args...)
}

func (p *project) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.b.Context(), name, args...)
	cmd.Dir, cmd.Stderr = p.Root, new(bytes.Buffer)
	return cmd
}

func (p *project) driver() *exec.Cmd {
	return p.scrum("run", "--backlog", filepath.Join(p.work, "backlog.md"))
}

// sprint runs the backlog, from the command's start to its exit after the close.
func (p *project) sprint() time.Duration { return p.timed(p.driver(), nil) }

// timed runs a command that must succeed, and beside it the watcher, if there is one.
func (p *project) timed(cmd *exec.Cmd, watcher func(pid int)) time.Duration {
	p.b.Helper()
	began := time.Now()
	err := cmd.Start()
	if err == nil && watcher != nil {
		watcher(cmd.Process.Pid)
	}
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		p.b.Fatalf("%s: %v\n%s", cmd, err, cmd.Stderr)
	}
	return time.Since(began)
}
