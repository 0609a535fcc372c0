package pool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

func (p *project) worktrees() []string {
	p.T.Helper()
	dirs, err := pool.Worktrees(p.Repository, sprint)
	must(p.T, err)
	return dirs
}

func TestPoolGrowsAsNeededAndStaysWarm(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{MaxJobs: 4})
	same(t, "worktrees before any job", len(p.worktrees()), 0)
	first := p.Call(p.Reviewer("true"))
	if !regexp.MustCompile(`^` + os.Getenv("HOME") + `/scrum-worktrees/` + filepath.Base(p.Root) + `-[0-9a-f]{8}/slot-1/1$`).MatchString(first.Worktree) {
		t.Errorf("the worktree is %s", first.Worktree)
	}
	for range 2 {
		same(t, "a check's worktree", p.Passes(p.Base, "pwd"), p.worktrees()[1])
		same(t, "an agent's worktree", p.Call(p.Reviewer("true")).Worktree, first.Worktree)
		p.restart()
	}
	same(t, "worktrees", len(p.worktrees()), 2)
}

func TestRootMovesTheWorktrees(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := newProject(t, config.Config{Workspace: config.Workspace{Root: root}})
	contains(t, "the worktree", p.Passes(p.Base, "pwd"), root+"/")
	must(t, p.restart().Remove(t.Context()))
	same(t, "the user's own directory is left", exists(root), true)
}

func TestRemove(t *testing.T) {
	state, link := t.TempDir(), filepath.Join(t.TempDir(), "état link")
	must(t, os.Symlink(state, link))
	t.Setenv("XDG_STATE_HOME", link)
	p := newProject(t, config.Config{MaxJobs: 3})
	users := filepath.Join(t.TempDir(), "on an unplugged disk")
	p.Git("worktree", "add", "--quiet", "--detach", users)
	must(t, os.RemoveAll(users))
	before := p.Git("worktree", "list", "--porcelain")

	p.Call(p.Implementer("mkdir -p cache/deep; touch cache/deep/x.log ../litter; chmod 555 cache/deep cache"))
	p.Passes(p.Base, "true")
	must(t, os.RemoveAll(p.worktrees()[1]))
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	runner := p.restart()
	for range 2 {
		must(t, runner.Remove(t.Context()))
		same(t, "worktrees", p.Git("worktree", "list", "--porcelain"), before)
		same(t, "pins and records", p.Git("for-each-ref", "refs/scrum/_worktrees")+fmt.Sprint(exists(filepath.Join(p.CommonDir, "scrum-worktrees"))), "false")
		left, err := os.ReadDir(state)
		must(t, err)
		same(t, "folders left", len(left), 0)
	}
	p.Passes(p.Base, soundWorktree)
}

func TestRepositoryAboveThePoolIsSafe(t *testing.T) {
	home := gittest.New(t, gittest.Files{"dotfile": "x\n"})
	t.Setenv("XDG_STATE_HOME", home.Root)
	p := newProject(t, config.Config{})
	p.Start(t.Context(), p.Implementer("rm .git; git commit --allow-empty -m Astray"))()
	p.Call(p.Implementer(soundWorktree))
	same(t, "its history", home.Git("log", "--format=%s"), "Start")
}

func TestTwoSprintsInOneRepository(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{MaxJobs: 4})
	wait := p.Start(t.Context(), p.Implementer("await go; "+soundWorktree))
	opts := options(p.Repository, p.Config)
	opts.Sprint, opts.Logs, opts.Saved = "sprint-11", t.TempDir(), "refs/scrum/sprint-11/saved"
	other, err := pool.New(opts)
	must(t, err)
	result, err := other.Check(t.Context(), p.CheckOf(p.Base, soundWorktree))
	must(t, err)
	same(t, "the other's check passed", result.Checks.Passed(), true)
	must(t, other.Remove(t.Context()))
	p.Signal("go")
	same(t, "outcome", wait().Outcome, calls.Replied)
	same(t, "worktrees", len(p.worktrees()), 1)
}

func TestResumeNeedsItsWorktree(t *testing.T) {
	p := newProject(t, config.Config{MaxJobs: 2})
	bin := t.TempDir()
	gittest.Write(t, bin, gittest.Files{"claude": "#!/bin/sh\n" + p.Script(`{ echo "$@"; cat; } > "$S/asked"
		echo '{"type": "result", "subtype": "success", "result": "done", "session_id": "talk-1"}'`)})
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	p.Passes(p.Base, "true")
	p.Call(p.Reviewer("true"))
	dirs := p.worktrees()
	patient := false
	resume := func(agent config.Agent) string {
		c := p.Reviewer("")
		c.Agent, c.Resume = agent, &job.Resume{Conversation: "talk-1", Worktree: dirs[1], Prompt: "Go on.", Wait: patient}
		dir := p.Call(c).Worktree
		asked := p.Read("asked")
		return fmt.Sprintln(filepath.Base(dir), strings.Contains(asked, "talk-1"), strings.Contains(asked, "Go on."), strings.Contains(asked, "Do it."))
	}
	claude := config.Agent{CLI: config.Claude}
	same(t, "worktree, conversation and prompts", resume(claude), "2 true true false\n")
	same(t, "with an agent that cannot resume", resume(p.Reviewer(`cat > "$S/asked"`).Agent), "2 false false true\n")

	wait := p.Start(t.Context(), p.Reviewer(`touch "$S/busy"; await go`))
	p.AwaitBusy()
	same(t, "with the worktree taken", resume(claude), "1 false false true\n")

	patient = true
	time.AfterFunc(300*time.Millisecond, func() { p.Signal("go") })
	same(t, "waiting for the worktree", resume(claude), "2 true true false\n")
	wait()
}
