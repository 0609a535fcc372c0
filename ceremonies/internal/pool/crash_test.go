package pool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

const driverArgument = "drive"

// errand is the one job of a driver that is going to be killed.
type errand struct {
	Root, Shared string
	Config       config.Config
	Call         job.Call
	Check        job.Check
}

func drive(text string) {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	var e errand
	ctx := context.Background()
	check(json.Unmarshal([]byte(text), &e))
	check(os.WriteFile(filepath.Join(e.Shared, "driver"), fmt.Append(nil, os.Getpid()), 0o644))
	repo, err := gitops.Open(ctx, e.Root)
	check(err)
	runner, err := pool.New(options(repo, e.Config))
	check(err)
	if e.Call.ID != "" {
		_, err = runner.Call(ctx, e.Call)
	} else {
		_, err = runner.Check(ctx, e.Check)
	}
	check(err)
}

const killDriver = `kill -9 $(cat "$S/driver"); `

// crash runs a driver until it is killed, by a script or after meanwhile.
func (p *project) crash(e errand, meanwhile func()) {
	p.T.Helper()
	e.Root, e.Shared, e.Config = p.Root, p.Shared, p.Config
	text, err := json.Marshal(e)
	must(p.T, err)
	self, err := os.Executable()
	must(p.T, err)
	driver := exec.CommandContext(p.T.Context(), self, driverArgument, string(text))
	must(p.T, driver.Start())
	if meanwhile != nil {
		meanwhile()
		must(p.T, driver.Process.Kill())
	}
	same(p.T, "the driver's end", fmt.Sprint(driver.Wait()), "signal: killed")
}

// onRefChange runs a script the first time that a ref update matches a pattern.
func (p *project) onRefChange(state, pattern, script string) {
	gittest.Write(p.T, p.CommonDir, gittest.Files{"hooks/reference-transaction": "#!/bin/sh\n" + p.Script(fmt.Sprintf(
		`if [ "$1" = %s ] && grep -q '%s' && mkdir "$S/hooked" 2>/dev/null; then %s fi`, state, pattern, script))})
}

const someWork = commitOne + "echo s > a.txt; git stash -q; echo precious > x.txt; "

func (p *project) holdsSomeWork(c job.Call) {
	p.T.Helper()
	same(p.T, "saved work", p.Changed(p.Pinned(c, "commit"))+" "+p.Changed(p.Pinned(c, "draft"))+" "+p.Changed(p.Pinned(c, "stash-1")),
		"A one.txt A x.txt M a.txt")
}

func TestCollectAfterACrash(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		ending  string
		crash   func(*project, job.Call)
		outcome calls.Outcome
	}{
		"running": {killDriver + "await never", func(p *project, c job.Call) { p.crash(errand{Call: c}, nil) }, calls.Interrupted},
		"exited": {`kill -STOP $(cat "$S/driver")`, func(p *project, c job.Call) {
			p.crash(errand{Call: c}, func() { awaitFile(p.T, filepath.Join(options(p.Repository, p.Config).Logs, string(c.ID), "exit.json")) })
		}, calls.Replied},
		"pinned": {"", func(p *project, c job.Call) {
			p.onRefChange("committed", saved, killDriver)
			p.crash(errand{Call: c}, nil)
		}, calls.Replied},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config.Config{})
			c := p.Implementer(someWork + `echo run >> "$S/runs"; echo '{"cost_usd": 2}' > "$SCRUM_USAGE_FILE"; ` + tc.ending)
			tc.crash(p, c)

			result, err := p.Runner.Collect(t.Context(), c.ID)
			must(t, err)
			same(t, "outcome", result.Outcome, tc.outcome)
			same(t, "cost", result.Usage.CostUSD, new(2.0))
			same(t, "work", []sprints.Hash{result.Commit, result.Draft}, []sprints.Hash{p.Pinned(c, "commit"), p.Pinned(c, "draft")})
			same(t, "number of notes", len(result.Notes), 1)
			p.holdsSomeWork(c)
			same(t, "branches and stashes", p.Branches()+p.Git("stash", "list"), "main")

			p.Call(p.Implementer(soundWorktree))
			again, err := p.restart().Collect(t.Context(), c.ID)
			must(t, err)
			same(t, "the result after recycling", again, result)
			same(t, "runs", p.Read("runs"), "run")
			p.Git("fsck", "--strict")
		})
	}
}

func TestCollectKeepsArtifacts(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	c := p.Reviewer(`echo seen > "$SCRUM_ARTIFACTS/page.txt"; ` + killDriver + "await never")
	p.crash(errand{Call: c}, nil)

	result, err := p.Runner.Collect(t.Context(), c.ID)
	must(t, err)
	same(t, "outcome", result.Outcome, calls.Interrupted)
	same(t, "pinned", p.Pinned(c, "artifacts"), result.Artifacts.Commit)
	same(t, "content", p.Git("show", string(result.Artifacts.Commit)+":page.txt"), "seen")
}

func TestCrashBeforeTheAgentStarts(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Workspace: config.Workspace{Setup: `if mkdir "$S/once"; then ` + killDriver + "await never; fi"}})
	c := p.Implementer(commitOne)
	p.crash(errand{Call: c}, nil)
	result, err := p.Runner.Collect(t.Context(), c.ID)
	must(t, err)
	same(t, "outcome", result.Outcome, calls.Interrupted)
	p.Call(p.Implementer(soundWorktree))
}

func TestUncollectedWorkIsSavedFirst(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]func(*project){
		"a check":  func(p *project) { p.Passes(p.Base, soundWorktree) },
		"a call":   func(p *project) { p.Call(p.Implementer(soundWorktree)) },
		"removing": func(p *project) { must(p.T, p.restart().Remove(p.T.Context())) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config.Config{})
			c := p.Implementer(someWork + killDriver + "await never")
			p.crash(errand{Call: c}, nil)
			next(p)
			p.holdsSomeWork(c)
		})
	}
}

func TestWorkThatCannotBeSavedIsNotRecycled(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	c := p.Implementer(someWork)
	p.Git("update-ref", saved, "HEAD") // no ref can lie below this one
	if _, err := p.Runner.Call(t.Context(), c); err == nil {
		t.Fatal("the call gave no error")
	}
	_, err := p.Runner.Check(t.Context(), p.CheckOf(p.Base, "true"))
	contains(t, "a check's error", fmt.Sprint(err), "save the work of "+string(c.ID))
	contains(t, "the error of removing", fmt.Sprint(p.restart().Remove(t.Context())), "save the work of "+string(c.ID))

	p.Git("update-ref", "-d", saved)
	p.Passes(p.Base, soundWorktree)
	p.holdsSomeWork(c)
}

func TestOrphansEndBeforeTheirWorktreeIsUsed(t *testing.T) {
	t.Parallel()
	t.Run("git", func(t *testing.T) {
		t.Parallel()
		p := projectIn(t, gittest.New(t, gittest.Files{".gitattributes": "slow filter=slow\n", "slow": "slow\n"}), config.Config{})
		p.Git("config", "filter.slow.smudge", p.Script(`if mkdir "$S/once" 2>/dev/null; then `+killDriver+`sleep 1; touch "$S/ended"; fi; cat`))
		p.crash(errand{Check: p.CheckOf(p.Base, "true")}, nil)
		p.Passes(p.Base, `[ -e "$S/ended" ]; [ -z "$(git status --porcelain)" ]`)
	})
	t.Run("check", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, config.Config{})
		p.crash(errand{Check: p.CheckOf(p.Base, `set +e; trap '' TERM; `+killDriver+`sleep 0.7; touch late.txt "$S/ended"`)}, nil)
		p.Passes(p.Base, `[ -e "$S/ended" ]; `+soundWorktree)
	})
}

func TestRecordsHoldNoEnvironment(t *testing.T) {
	t.Setenv("SOME_TOKEN", "zebra-secret")
	p := newProject(t, config.Config{})
	c := p.Implementer(`[ -n "$SOME_TOKEN" ]; ` + killDriver + "await never")
	p.crash(errand{Call: c}, nil)
	record, err := os.ReadFile(filepath.Join(options(p.Repository, p.Config).Logs, string(c.ID), "open.json"))
	must(t, err)
	same(t, "the record holds the secret", strings.Contains(string(record), "zebra-secret"), false)
}

func TestFailureOnAFullDiskIsAnError(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.restart().SeeFullDisk()
	p.Passes(p.Base, "true")
	_, err := p.Runner.Check(t.Context(), p.CheckOf(p.Base, "false"))
	contains(t, "a check's error", fmt.Sprint(err), "is full")

	c := p.Implementer(someWork + "false")
	_, err = p.Runner.Call(t.Context(), c)
	contains(t, "a call's error", fmt.Sprint(err), "is full")
	p.holdsSomeWork(c)
	result, err := p.restart().Collect(t.Context(), c.ID)
	must(t, err)
	same(t, "outcome", result.Outcome, calls.Interrupted)
}
