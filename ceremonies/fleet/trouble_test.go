package fleet_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/fleet"
	. "github.com/scrum-cli/scrum/ceremonies/internal/jobtest" //nolint:revive // These tests are written in its terms.
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/fleettest"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

var impatient = config.Config{Fleet: config.Fleet{Wait: seconds(2), Attempts: 1}}

// fails returns why the fleet is not ready, and why a call could not be made.
func (p *project) fails() (ready, call string) {
	_, err := p.Runner.Call(p.T.Context(), p.Reviewer(`touch "$S/ran"`))
	return fmt.Sprint(p.driver.Ready(p.T.Context())), fmt.Sprint(err)
}

func freeAddress(t *testing.T) string {
	t.Helper()
	address, err := fleettest.FreeAddress()
	Must(t, err)
	return address
}

func TestNoServer(t *testing.T) {
	t.Parallel()
	p := newProject(t, impatient)
	p.Config.Fleet.Address = freeAddress(t)
	p.restart()
	ready, call := p.fails()
	worker := fleet.Work(t.Context(), fleet.WorkerOptions{Repo: p.Repository, Config: p.Config, Jobs: 1})
	for _, got := range []string{ready, call, fmt.Sprint(worker)} {
		Contains(t, "the error", got, "no Temporal server answers at "+p.Config.Fleet.Address)
	}
}

func TestNoNamespace(t *testing.T) {
	t.Parallel()
	p := newProject(t, impatient)
	p.Config.Fleet.Namespace = "elsewhere"
	p.restart()
	ready, call := p.fails()
	worker := fleet.Work(t.Context(), fleet.WorkerOptions{Repo: p.Repository, Config: p.Config, Jobs: 1})
	for _, got := range []string{ready, call, fmt.Sprint(worker)} {
		Contains(t, "the error", got, `has no namespace "elsewhere"`)
	}
}

func TestNoWorkerOnAQueue(t *testing.T) {
	t.Parallel()
	p := newProject(t, impatient)
	queue := p.Config.Fleet.Queue
	ready, call := p.fails()
	Contains(t, "the check", ready, "no worker serves the task queue "+queue)
	Contains(t, "the call", call, "no worker serves the task queue "+queue)

	// The call that was given up must not run behind the driver's back.
	p.startWorker("late", withJobs(1))
	p.Call(p.Reviewer("true"))
	Same(t, "it ran", Exists(p.Shared+"/ran"), false)
}

func TestBusyWorkersAreWaitedFor(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Fleet: config.Fleet{Wait: seconds(2)}})
	p.startWorker("w1", withJobs(1))
	// That is long enough for the driver to look for a worker, and then for all of fleet.wait.
	first := p.Start(t.Context(), p.Reviewer(`touch "$S/busy"; sleep 9`))
	p.AwaitBusy()
	p.Call(p.Reviewer("true"))
	Same(t, "outcome", first().Outcome, calls.Replied)
}

func TestUnreachableRemote(t *testing.T) {
	t.Parallel()
	p := newProject(t, impatient)
	w := p.startWorker("w1")
	nowhere := "http://" + freeAddress(t) + "/origin.git"
	w.Git("remote", "set-url", "origin", nowhere)
	_, call := p.fails()
	Contains(t, "from the worker", call, "on the worker w1: origin cannot be reached")

	p.Git("remote", "set-url", "origin", nowhere)
	ready, call := p.fails()
	Contains(t, "the check", ready, "origin cannot be reached")
	Contains(t, "from the driver", call, "call 0002-call: origin cannot be reached")
}

func TestVersionMismatch(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Fleet: config.Fleet{Attempts: 1}})
	p.startWorker("old", withOldVersion)
	ready, call := p.fails()
	for _, got := range []string{ready, call} {
		Contains(t, "the error", got, "the worker old is scrum-fleet v0.9.0, and the driver is v1.0.0")
	}
	Same(t, "it ran", Exists(p.Shared+"/ran"), false)
}

func TestWorkerOfAnotherRepositoryRefuses(t *testing.T) {
	t.Parallel()
	p, other := newProject(t, impatient), newProject(t, impatient)
	other.startWorker("stranger", func(opts *fleet.WorkerOptions) { opts.Queues = []string{p.Config.Fleet.Queue} })
	_, err := p.Runner.Call(t.Context(), p.Reviewer("true"))
	Contains(t, "the error", fmt.Sprint(err), "on the worker stranger: its remote origin is not the driver's")
}

func TestJobFailsOnceEveryWorkerHasRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Fleet: config.Fleet{Attempts: 1}})
	w1, w2 := p.startWorker("bare-1"), p.startWorker("bare-2")
	c := p.Reviewer("")
	c.Agent = config.Agent{CLI: config.Codex}
	_, err := p.Runner.Call(t.Context(), c)
	Contains(t, "the error", fmt.Sprint(err), `: agent "codex"`)
	Same(t, "who was asked", []bool{w1.said("codex"), w2.said("codex")}, []bool{true, true})

	p.restart()
	result, err := p.Runner.Collect(t.Context(), c.ID)
	Must(t, err)
	Same(t, "what the next driver records", fmt.Sprint(result.Outcome, " ", spent(result)), "interrupted 0")
}

func TestWorkerThatRefusesUsesUpNoAttempt(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Fleet: config.Fleet{Attempts: 1}})
	p.startWorker("busy", withJobs(1))
	first := p.Start(t.Context(), p.Reviewer(`touch "$S/busy"; await on`))
	p.AwaitBusy()
	old := p.startWorker("old", withOldVersion)
	for range 6 {
		Must(t, p.driver.Ready(t.Context()))
	}
	second := p.Start(t.Context(), p.Reviewer("echo done"))
	await(t, "three refusals", func() bool { return old.times("is refused") >= 3 })
	p.Signal("on")
	first()
	Same(t, "report", second().Report, "done\n")
}

func TestFailingJobIsTriedABoundedNumberOfTimes(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Fleet: config.Fleet{Attempts: 2}})
	w := p.startWorker("w1")
	w.Git("remote", "set-url", "origin", t.TempDir())
	_, err := p.Runner.Call(t.Context(), p.Reviewer("true"))
	Contains(t, "the error", fmt.Sprint(err), "on the worker w1: there is no repository")
	Same(t, "attempts", w.times("started, attempt"), 2)
}

func TestBlockedLoginStopsOnlyItsWorker(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	call := func() calls.Result {
		return p.Start(t.Context(), p.Reviewer(`who=$(git config test.worker); echo $who >> "$S/runs"
			if [ -e "$S/$who" ]; then echo '{"retry_after_s": 3600}' > "$SCRUM_USAGE_FILE"; exit 75; fi`))()
	}
	for _, name := range []string{"w1", "w2"} {
		p.startWorker(name).Git("config", "test.worker", name)
	}
	p.Signal("w1")
	for !Exists(p.Shared+"/runs") || !strings.Contains(p.Read("runs"), "w1") {
		result := call()
		Same(t, "it is interrupted", result.Outcome == calls.Interrupted, strings.HasPrefix(result.Worktree, "w1:"))
	}
	for range 4 {
		Same(t, "outcome", call().Outcome, calls.Replied)
	}
	Same(t, "calls on the spent login", strings.Count(p.Read("runs"), "w1"), 1)

	p.Signal("w2")
	Same(t, "the outcome on the last worker", call().Outcome, calls.RateLimited)
}

func TestLimitReachesTheSprintWhereOtherWorkersRefuse(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.startWorker("spent")
	p.startWorker("old", withOldVersion)
	for _, want := range []calls.Outcome{calls.Interrupted, calls.RateLimited} {
		result := p.Start(t.Context(), p.Reviewer(`echo '{"retry_after_s": 3600}' > "$SCRUM_USAGE_FILE"; exit 75`))()
		Same(t, "outcome", result.Outcome, want)
	}
}

func TestWorkOutlastsOneRefusedPush(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.startWorker("w1")
	gittest.Write(t, p.origin, gittest.Files{"hooks/pre-receive": `#!/bin/sh
		read -r _ _ ref; case $ref in */1) ! mkdir hiccup ;; esac`})
	Same(t, "the work", p.Changed(p.Call(p.Implementer(CommitOne)).Commit), "A one.txt")
	Same(t, "a push was refused", Exists(p.origin+"/hiccup"), true)
}

func TestWorkThatTheRemoteRefusesFailsTheCall(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.startWorker("w1")
	p.startWorker("w2")
	p.remote("config", "receive.maxInputSize", "100000")
	result := p.Start(t.Context(), p.Implementer(costs(1)+`echo run >> "$S/runs"; head -c 300000 /dev/urandom > large; git add .; git commit -qm Large`))()
	Same(t, "result", fmt.Sprintln(result.Outcome, result.Commit == p.Base, spent(result), p.Read("runs")), "failed true 1 run\n")
	Contains(t, "what the agent is told", strings.Join(result.Notes, " "), "exceeds maximum allowed size")
}

func TestArtifactsThatTheRemoteRefusesAreLeftOut(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.startWorker("w1")
	p.remote("config", "receive.maxInputSize", "100000")
	result := p.Call(p.Implementer(CommitOne + `head -c 300000 /dev/urandom > "$SCRUM_ARTIFACTS/large.png"; echo done`))
	Same(t, "the work", p.Changed(result.Commit), "A one.txt")
	Same(t, "the files kept", len(result.Artifacts.Files), 0)
	Same(t, "left out", result.Artifacts.Omitted, []string{"large.png: the remote refused the push from the worker w1"})
}

func TestResultOutlastsTheRemote(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Fleet: config.Fleet{Wait: 1}})
	w := p.startWorker("w1")
	c := p.Implementer(costs(1) + CommitOne + `echo run >> "$S/runs"; touch "$S/busy"; await away; echo done`)
	wait := p.Start(t.Context(), c)
	p.AwaitBusy()
	w.Git("remote", "set-url", "origin", "http://"+freeAddress(t)+"/origin.git")
	p.Signal("away")
	await(t, "the failed push", func() bool { return w.said("failed on the worker w1: origin cannot be reached") })
	w.Git("remote", "set-url", "origin", p.origin)

	result := wait()
	Same(t, "result", fmt.Sprintln(result.Outcome, p.Changed(result.Commit), spent(result), p.Read("runs")), "replied A one.txt 1 run\n")
}

func TestRemoveLeavesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	w := p.startWorker("w1")
	before := w.Git("for-each-ref")
	c := p.Implementer(CommitOne + "git log --format=%s sprint-1-goal..HEAD; pwd > \"$S/worktree\"")
	c.Trunk, c.Tip = "sprint-1-goal", p.Base
	Same(t, "the story's log, from the sprint's branch", p.Call(c).Report, "One\n")

	// Another sprint shares the worker, and keeps its worktrees.
	second := &project{Project: NewProject(t, gittest.Open(t, clone(t, p.origin)), p.Config), origin: p.origin}
	second.restart()
	second.Call(second.Reviewer(`pwd > "$S/worktree"`))

	for range 2 {
		Must(t, p.driver.Remove(t.Context()))
	}
	w.drain()
	Same(t, "worktrees left", []bool{Exists(p.Read("worktree")), Exists(second.Read("worktree"))}, []bool{false, true})

	Must(t, second.driver.Remove(t.Context()))
	ended, end := context.WithCancel(t.Context())
	Must(t, fleet.Work(ended, fleet.WorkerOptions{Repo: w.Repository, Config: p.Config, Jobs: 1, Note: func(string) { end() }}))
	Same(t, "the worker's refs", w.Git("for-each-ref"), before)
	Same(t, "the remote's refs", p.remote("for-each-ref", "--format=%(refname)"), "refs/heads/main")
	Same(t, "the driver's refs", p.Git("for-each-ref", "refs/scrum-fleet"), "")
	_, err := os.Stat(second.Read("worktree"))
	Same(t, "the last worktree is gone", os.IsNotExist(err), true)
}

func clone(t *testing.T, origin string) string {
	t.Helper()
	dir := t.TempDir()
	gittest.Git(t, dir, "clone", "--quiet", origin, ".")
	return dir
}

func TestParcelThatComesAfterTheCloseIsRemoved(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Fleet: config.Fleet{Silence: seconds(6), Attempts: 1}})
	network := newProxy(t, "")
	w := p.startWorker("cut-off", network.between)
	wait := p.Start(t.Context(), p.Implementer(CommitOne+`pwd > "$S/worktree"; touch "$S/busy"; await closed`))
	p.AwaitBusy()
	network.refuse("Heartbeat")
	wait()
	Must(t, p.driver.Remove(t.Context()))

	p.Signal("closed")
	w.drain()
	Same(t, "it pushed", w.said("ended after"), true)
	Same(t, "the remote's refs", p.remote("for-each-ref", "--format=%(refname)"), "refs/heads/main")
	Same(t, "its worktree is left", Exists(p.Read("worktree")), false)
}

func TestStalledRemoteIsReported(t *testing.T) {
	t.Parallel()
	p := newProject(t, impatient)
	w := p.startWorker("w1")
	w.Git("config", "remote.origin.uploadpack", fmt.Sprintf("until [ -e '%s/on' ]; do sleep 0.05; done; git upload-pack", p.Shared))
	defer p.Signal("on")
	wait := p.Start(t.Context(), p.Reviewer("true"))
	await(t, "the note", func() bool { return w.said("Still waiting for the remote origin") })
	p.Signal("on")
	Same(t, "outcome", wait().Outcome, calls.Replied)
}

func TestCallWhoseResultTheRemoteLostIsInterrupted(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.startWorker("w1")
	gittest.Write(t, p.origin, gittest.Files{"hooks/post-receive": `#!/bin/sh
		read -r _ _ ref; case $ref in */1) git update-ref -d "$ref" ;; esac`})
	c := p.Implementer(costs(1) + CommitOne)
	_, err := p.Runner.Call(t.Context(), c)
	Contains(t, "the error", fmt.Sprint(err), "the remote origin lacks the result that the worker reported")

	p.restart()
	result, err := p.Runner.Collect(t.Context(), c.ID)
	Must(t, err)
	Same(t, "what the next driver records", fmt.Sprint(result.Outcome, " ", spent(result)), "interrupted 1")
}

func TestFetchThatACrashCutShortIsMadeAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.startWorker("w1")
	c := p.Reviewer(`touch "$S/busy"; await on; echo done`)
	p.abandon(func(runner job.Runner) error { _, err := runner.Call(t.Context(), c); return err })
	order := p.remote("for-each-ref", "--format=%(refname)", "refs/scrum-fleet")
	gittest.Write(t, p.CommonDir, gittest.Files{order + ".lock": ""})
	p.Signal("on")
	result, err := p.Runner.Collect(t.Context(), c.ID)
	Must(t, err)
	Same(t, "report", result.Report, "done\n")
}
