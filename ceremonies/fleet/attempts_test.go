package fleet_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/transcript"
	. "github.com/scrum-cli/scrum/ceremonies/internal/jobtest" //nolint:revive // These tests are written in its terms.
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

var watchful = config.Config{Fleet: config.Fleet{Silence: seconds(6)}}

func said(t *testing.T, folder string) (texts []string) {
	t.Helper()
	entries, err := agents.Transcript(folder).Read()
	Must(t, err)
	for _, entry := range entries {
		texts = append(texts, entry.Text)
	}
	return texts
}

func TestHeartbeatsCarryActivityAndSpend(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.startWorker("w1")
	c := p.Reviewer(`echo reading; ` + costs(0.25) + `await on; echo done`)
	wait := p.Start(t.Context(), c)
	p.awaitSpend(c, 0.25)
	await(t, "the activity", func() bool { return job.ReadProgress(p.logs(c.ID)).Latest.Text != "" })
	progress := job.ReadProgress(p.logs(c.ID))
	Same(t, "worker", progress.Worker, "w1")
	Same(t, "activity", progress.Latest, transcript.Entry{Kind: transcript.Message, Text: "reading"})
	Same(t, "the transcript so far", said(t, p.logs(c.ID)), []string{"reading"})

	p.Signal("on")
	Same(t, "log", wait().Log, p.logs(c.ID)+"/stdout")
	Same(t, "the whole transcript", said(t, p.logs(c.ID)), []string{"reading", "done"})
}

func TestSupersededAttemptCostsAndDoesNotCount(t *testing.T) {
	t.Parallel()
	// What it spent after its last heartbeat is known only from its parcel.
	for name, want := range map[string]struct{ result, late float64 }{"back too late": {2.5, 0.75}, "back in time": {2.75, 0}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, watchful)
			network := newProxy(t, "")
			cutOff := p.startWorker("cut-off", network.between, withJobs(1))
			c := p.Implementer(`if mkdir "$S/first"; then ` + CommitOne + costs(0.5) + `await cut; ` + costs(0.75) + `await never; fi
				echo two > two.txt; git add .; git commit -qm Two; touch "$S/busy"; await on; ` + costs(2) + `echo second`)
			wait := p.Start(t.Context(), c)
			p.awaitSpend(c, 0.5)
			network.refuse("Activity")
			p.startWorker("other")
			p.AwaitBusy()
			p.Signal("cut")
			if want.late == 0 {
				network.restore()
				await(t, "the end of the first attempt", func() bool { return cutOff.said("ended") })
			}
			p.Signal("on")

			result := wait()
			Same(t, "what counts", result.Report+p.Changed(result.Commit), "second\nA two.txt")
			Same(t, "cost", spent(result), want.result)
			network.restore()

			await(t, "the end of the first attempt", func() bool { return cutOff.said("ended") })
			for range 2 {
				late, err := p.driver.Late(t.Context())
				Must(t, err)
				Same(t, "what is reported late", spent(calls.Result{Reply: calls.Reply{Lost: late[c.ID]}}), want.late)
			}
			Same(t, "the first attempt's work", p.Changed(p.Pinned(c, "attempt-1-commit")), "A one.txt")
		})
	}
}

func TestResultThatTheServerMissedIsNotPaidForAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, watchful)
	network := newProxy(t, "")
	w := p.startWorker("w1", network.between)
	network.refuse("RespondActivityTaskCompleted")
	wait := p.Start(t.Context(), p.Implementer(costs(1)+CommitOne+`echo run >> "$S/runs"; touch "$S/busy"; echo done`))
	p.AwaitBusy()
	await(t, "the second attempt", func() bool { return w.said("attempt 2") })
	network.restore()

	result := wait()
	Same(t, "result", fmt.Sprintln(result.Outcome, p.Changed(result.Commit), spent(result), len(result.Lost), p.Read("runs")), "replied A one.txt 1 0 run\n")
}

func TestCallFailsWhenEveryAttemptIsLost(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Fleet: config.Fleet{Silence: seconds(6), Attempts: 1}})
	network := newProxy(t, "")
	p.startWorker("w1", network.between)
	c := p.Implementer(costs(0.5) + "await never")
	wait := p.Start(t.Context(), c)
	p.awaitSpend(c, 0.5)
	network.refuse("Heartbeat")

	result := wait()
	Same(t, "result", fmt.Sprint(result.Outcome, " ", spent(result)), "failed 0.5")
	Contains(t, "detail", result.Detail, "the worker w1 went silent")
}

func TestAttemptThatTheServerGaveUpCallsNoAgent(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Fleet: config.Fleet{Silence: seconds(6), Attempts: 1}})
	network := newProxy(t, "")
	w := p.startWorker("w1", network.between)
	release := network.holdJobs()
	defer release()
	wait := p.Start(t.Context(), p.Implementer("await never"))
	Contains(t, "detail", wait().Detail, "its worker went silent")

	release()
	await(t, "the end of the attempt", func() bool { return w.said("was stopped") || w.said("ended") })
	late, err := p.driver.Late(t.Context())
	Must(t, err)
	Same(t, "calls that are reported late", len(late), 0)
	Same(t, "stopped before its agent started", w.said("was stopped"), true)
}

// abandon starts a job as a driver that is then cut off from the server, and replaced.
func (p *project) abandon(start func(job.Runner) error) {
	p.T.Helper()
	network, config := newProxy(p.T, ""), p.Config
	network.route(&p.Config.Fleet)
	p.Config.Fleet.Wait = 1
	p.restart()
	failed := make(chan error)
	go func(runner job.Runner) { failed <- start(runner) }(p.Runner)
	p.AwaitBusy()
	network.refuse("")
	Contains(p.T, "the old driver's error", fmt.Sprint(<-failed), "no Temporal server answers")
	p.Config = config
	p.restart()
}

func TestNextDriverWaitsForACallOrStopsIt(t *testing.T) {
	t.Parallel()
	for _, want := range []calls.Outcome{calls.Replied, calls.Interrupted} {
		t.Run(string(want), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config.Config{})
			p.startWorker("w1")
			c := p.Implementer(costs(1) + CommitOne + `echo run >> "$S/runs"; touch "$S/busy"; await on`)
			p.abandon(func(runner job.Runner) error { _, err := runner.Call(t.Context(), c); return err })
			running, err := p.driver.Running(t.Context(), c.ID)
			Must(t, err)
			Same(t, "running", running, true)

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if want == calls.Replied {
				p.Signal("on")
			} else {
				cancel()
			}
			result, err := p.Runner.Collect(ctx, c.ID)
			Must(t, err)
			Same(t, "result", fmt.Sprintln(result.Outcome, p.Changed(result.Commit), spent(result), p.Read("runs")), string(want)+" A one.txt 1 run\n")
		})
	}
}

func TestNextDriverTakesUpACheckOrCancelsIt(t *testing.T) {
	t.Parallel()
	for _, wanted := range []bool{true, false} {
		t.Run(fmt.Sprint("wanted=", wanted), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config.Config{})
			w := p.startWorker("w1")
			check := p.CheckOf(p.Base, `echo run >> "$S/runs"; touch "$S/busy"; await on`)
			p.abandon(func(runner job.Runner) error { _, err := runner.Check(t.Context(), check); return err })
			if !wanted {
				p.driver.Close()
				await(t, "the cancellation", func() bool { return w.said("was stopped") })
				return
			}
			p.Signal("on")
			Same(t, "passed", p.Check(check).Passed(), true)
			Same(t, "runs", p.Read("runs"), "run")
		})
	}
}

func TestWorkerDrains(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	w := p.startWorker("leaving", withJobs(1))
	first := p.Start(t.Context(), p.Reviewer(`touch "$S/busy"; await on; echo finished`))
	p.AwaitBusy()
	go w.drain()
	await(t, "the draining", func() bool { return w.said("Draining") })
	second := p.Start(t.Context(), p.Reviewer("true"))
	p.Signal("on")
	Same(t, "the running job", first().Report, "finished\n")
	w.drain()

	p.startWorker("next")
	Contains(t, "the later job's worktree", second().Worktree, "next:")
}

func TestInterruptedWorkerHandsBackItsWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	w := p.startWorker("w1")
	wait := p.Start(t.Context(), p.Implementer(costs(1)+`echo precious > draft.txt; touch "$S/busy"; await never`))
	p.AwaitBusy()
	w.interrupt()
	result := wait()
	Same(t, "result", fmt.Sprintln(result.Outcome, p.Changed(result.Draft), spent(result)), "interrupted A draft.txt 1\n")
}
