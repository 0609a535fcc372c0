package fleet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/fleet"
	. "github.com/scrum-cli/scrum/ceremonies/internal/jobtest" //nolint:revive // These tests are written in its terms.
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

func serving(queues ...string) func(*fleet.WorkerOptions) {
	return func(opts *fleet.WorkerOptions) { opts.Queues = queues }
}

func TestRolesAndChecksGoToTheirQueues(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	big, ci := p.Config.Fleet.Queue+"-big", p.Config.Fleet.Queue+"-ci"
	p.Config.Fleet.Queues = map[string]string{"implementer": big, "checks": ci}
	p.restart()
	for name, w := range map[string]*worker{"usual": p.startWorker("usual"), "big": p.startWorker("big", serving(big)), "ci": p.startWorker("ci", serving(ci))} {
		w.Git("config", "test.worker", name)
	}
	Must(t, p.driver.Ready(t.Context()))
	const who = "git config test.worker"
	Same(t, "workers", p.Call(p.Reviewer(who)).Report+p.Call(p.Implementer(who)).Report+p.Passes(p.Base, who), "usual\nbig\nci")
}

func TestJobsAreBoundedOverAllOfAWorkersQueues(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	other := p.Config.Fleet.Queue + "-other"
	p.Config.Fleet.Queues = map[string]string{"checks": other}
	// Other settings give the check a pool of its own.
	p.startWorker("w1", serving(p.Config.Fleet.Queue, other), withJobs(1))
	const alone = `mkdir "$S/slot"; sleep 1; rmdir "$S/slot"`
	wait := p.Start(t.Context(), p.Reviewer(`touch "$S/busy"; `+alone))
	p.AwaitBusy()
	p.Config.Timeouts.Check = seconds(100)
	p.restart()
	p.Passes(p.Base, alone)
	Same(t, "outcome", wait().Outcome, calls.Replied)
}

// resumer answers as Claude Code would, with the prompt and whether it was to resume.
const resumer = `#!/bin/sh
case "$*" in *--resume=talk*) how=resumed ;; *) how=fresh ;; esac
echo '{"type":"system","subtype":"init","session_id":"talk"}'
echo '{"type":"result","subtype":"success","session_id":"talk","result":"'"$how $(cat)"'"}'
`

func TestCallPrefersTheWorkerWithItsConversation(t *testing.T) {
	bin := t.TempDir()
	gittest.Write(t, bin, gittest.Files{"claude": resumer})
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	p := newProject(t, config.Config{})
	workers := map[string]*worker{"w1": p.startWorker("w1"), "w2": p.startWorker("w2")}
	ask := func(earlier calls.Result) calls.Result {
		c := p.Reviewer("")
		c.Agent, c.Resume = config.Agent{CLI: config.Claude}, &job.Resume{Conversation: earlier.Conversation, Worktree: earlier.Worktree, Prompt: "Go on."}
		return p.Call(c)
	}
	first := ask(calls.Result{})
	Same(t, "the first call", first.Report, "fresh Do it.")
	for range 4 {
		again := ask(first)
		Same(t, "a later call", again.Report+again.Worktree, "resumed Go on."+first.Worktree)
	}

	home, _, _ := strings.Cut(first.Worktree, ":")
	workers[home].drain()
	Same(t, "a call once that worker has gone", ask(first).Report, "fresh Do it.")
}

func TestPromptsCommitsAndLargeTextsTravel(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.startWorker("w1")
	// Temporal refuses a payload of 2 MiB.
	c := p.Reviewer(`wc -c; git log -1 --format=%s "$CITED"; git log -1 --format=%s sprint; yes 0123456789abcdefghijklmnopqrstuvwxyz | head -n 70000 >&2`)
	c.Prompt = strings.Repeat("a long prompt\n", 200_000)
	cited := p.Commit("Cited", nil)
	p.Git("reset", "--quiet", "--hard", string(p.Base))
	c.Trunk, c.Tip, c.Cited, c.Agent.Env = "sprint", p.Commit("Tip", nil), []sprints.Hash{cited}, map[string]string{"CITED": string(cited)}
	Same(t, "report", strings.Fields(p.Call(c).Report), []string{fmt.Sprint(len(c.Prompt)), "Cited", "Tip"})
	log, err := os.ReadFile(filepath.Join(p.logs(c.ID), "stderr"))
	Must(t, err)
	Same(t, "the size of its stderr", len(log), 37*70000)
}

func TestLaterAttemptGetsWhatIsLeftOfTheLimit(t *testing.T) {
	bin := t.TempDir()
	gittest.Write(t, bin, gittest.Files{"claude": `#!/bin/sh
if mkdir "$FIRST" 2>/dev/null; then cost=1.5; else cost=0; fi
echo '{"type":"result","subtype":"success","modelUsage":{"m":{"outputTokens":1,"costUSD":'$cost'}},"result":"'"$(echo "$*" | grep -o 'max-budget-usd[= ][0-9.]*')"'"}'
`})
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	p := newProject(t, config.Config{Fleet: config.Fleet{Wait: 1}})
	first := p.startWorker("first")
	// It can fetch the job, and its result never arrives.
	first.Git("remote", "set-url", "--push", "origin", "http://"+freeAddress(t)+"/origin.git")
	c := p.Reviewer("")
	c.Agent, c.LimitUSD = config.Agent{CLI: config.Claude, Env: map[string]string{"FIRST": p.Shared + "/first"}}, 2
	wait := p.Start(t.Context(), c)
	await(t, "the failed push", func() bool { return first.said("failed on") })
	first.drain()
	// A refusal starts another activity, which has none of the first one's heartbeats.
	old := p.startWorker("old", withOldVersion)
	await(t, "the refusal", func() bool { return old.said("is refused") })
	p.startWorker("second")
	result := wait()
	Same(t, "the second attempt's limit, and the cost of both", fmt.Sprint(result.Report, " ", spent(result)), "max-budget-usd=0.5 1.5")
}
