package local_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops/gittest"
	"github.com/scrum-cli/scrum/sprints"
)

// These tests hold for any job.Runner, and use nothing but that interface.

const commitOne = "echo one > one.txt; git add one.txt; git commit -qm One; "

func TestCallKeepsCommitsAndDraft(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	first := p.call(p.implementer(commitOne + `echo more >> a.txt; rm dir/b.txt; echo new > 'new é.txt'; echo x > x.log
		cat; echo " $SCRUM_ROLE $(git branch --show-current)"`))
	same(t, "report", strings.TrimSpace(first.Report), "Do it. implementer "+branch)
	same(t, "commit", p.changes(first.Commit), "A one.txt")
	same(t, "draft", p.changes(first.Draft), `M a.txt D dir/b.txt A "new \303\251.txt"`)
	same(t, "the draft's parent", p.Git("rev-parse", string(first.Draft)+"^"), string(first.Commit))
	same(t, "notes", first.Notes, nil)
	same(t, "branches", p.branches(), "main")

	next := p.implementer(`git status --porcelain; git add -A; git commit -qm Rest`)
	next.Commit, next.Draft = first.Commit, first.Draft
	second := p.call(next)
	same(t, "what the next agent finds", second.Report, " M a.txt\n D dir/b.txt\n?? \"new \\303\\251.txt\"\n")
	same(t, "second commit", p.changes(second.Commit), p.changes(first.Draft))
	same(t, "second draft", second.Draft, "")
}

func TestCallWithoutWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	result := p.call(p.implementer("touch a.txt; echo done"))
	same(t, "commit and draft", []sprints.Hash{result.Commit, result.Draft}, []sprints.Hash{p.base, ""})
}

func TestDraftMovesToALaterCommit(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	draft := p.call(p.implementer("echo mine > a.txt")).Draft

	next := p.implementer("cat a.txt c.txt")
	next.Commit, next.Draft = p.Commit("Other file", gittest.Files{"c.txt": "c\n"}), draft
	same(t, "files", p.call(next).Report, "mine\nc\n")

	next = p.implementer("git status --porcelain; cat a.txt")
	next.Commit, next.Draft = p.Commit("Same file", gittest.Files{"a.txt": "theirs\n"}), draft
	result := p.call(next)
	same(t, "files where the draft conflicts", result.Report, "theirs\n")
	noted(t, result, string(draft))
}

func TestReviewersWorkIsThrownAway(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	result := p.call(p.reviewer(commitOne + "echo x > x.txt; git branch --show-current"))
	same(t, "branch, commit and draft", result.Report+string(result.Commit+result.Draft), "")
	same(t, "what the next one finds", p.call(p.reviewer("ls; git rev-parse HEAD")).Report, "a.txt\ndir\n"+string(p.base)+"\n")
}

func TestFailedAgentIsAResult(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	result := p.start(t.Context(), p.implementer(commitOne+"exit 3"))()
	same(t, "outcome", result.Outcome, sprints.Failed)
	same(t, "commit", p.changes(result.Commit), "A one.txt")
}

func TestInterruptedCallKeepsItsWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	wait := p.start(ctx, p.implementer(commitOne+`echo precious > draft.txt; touch "$S/busy"; await never`))
	p.awaitBusy()
	cancel()
	result := wait()
	same(t, "outcome", result.Outcome, sprints.Interrupted)
	same(t, "work", p.changes(result.Commit)+" "+p.changes(result.Draft), "A one.txt A draft.txt")

	late := p.implementer(`touch "$S/started"`)
	late.Commit, late.Draft = result.Commit, result.Draft
	unstarted := p.start(ctx, late)()
	same(t, "outcome of a call that never started", unstarted.Outcome, sprints.Interrupted)
	same(t, "its work", []sprints.Hash{unstarted.Commit, unstarted.Draft}, []sprints.Hash{result.Commit, result.Draft})
	collected, err := p.runner.Collect(t.Context(), late.ID)
	must(t, err)
	same(t, "collected", collected, unstarted)
}

func TestCollectRepeatsAResult(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	c := p.implementer(commitOne + `echo x > x.txt; echo '{"cost_usd": 0.5}' > "$SCRUM_USAGE_FILE"; echo done`)
	want := p.call(c)
	p.passes(p.base, "true")
	p.restart()
	for range 2 {
		got, err := p.runner.Collect(t.Context(), c.ID)
		must(t, err)
		same(t, "collected", got, want)
	}
	unknown, err := p.runner.Collect(t.Context(), "0099-never")
	must(t, err)
	same(t, "outcome of an unknown call", unknown.Outcome, sprints.Interrupted)
}

func TestUnknownCommitIsAnError(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	missing := sprints.Hash(strings.Repeat("1", 40))
	c := p.reviewer("true")
	c.Commit = missing
	_, callErr := p.runner.Call(t.Context(), c)
	_, checkErr := p.runner.Check(t.Context(), p.checkOf(missing, "true"))
	contains(t, "the call's error", fmt.Sprint(callErr), "not found")
	contains(t, "the check's error", fmt.Sprint(checkErr), "not found")
}

func TestJobsWaitForAPlaceAndGetTheirOwnPorts(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{MaxJobs: 3})
	var waits []func() sprints.CallResult
	for i := range 7 {
		c := p.implementer(fmt.Sprintf(`mkdir "$S/port-$SCRUM_PORT"; ls -d "$S"/port-* | wc -l
			for n in 1 2 3; do mkdir "$S/place-$n" 2>/dev/null && break; done; await place-3
			echo %d > n.txt; git add n.txt; git commit -qm Mine; rmdir "$S/port-$SCRUM_PORT"`, i))
		c.Branch = fmt.Sprintf("story/US-%d", i)
		waits = append(waits, p.start(t.Context(), c))
	}
	for i, wait := range waits {
		result := wait()
		if running, err := strconv.Atoi(strings.TrimSpace(result.Report)); err != nil || running > 3 || result.Outcome != sprints.Replied {
			t.Fatalf("call %d: %+v", i, result)
		}
		same(t, "work", p.Git("show", string(result.Commit)+":n.txt"), strconv.Itoa(i))
	}
}

func TestChecksStopAtTheFirstFailure(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	results := p.check(job.Check{Label: "../US 1/é", Commit: p.base, Checks: sprints.Checks{
		{Name: "build", Command: "seq 5000"},
		{Name: "unit tests/fast", Command: "seq 5000; echo broken >&2; exit 7"},
		{Name: "lint", Command: "true"},
	}})
	if len(results) != 2 {
		t.Fatalf("got %+v", results)
	}
	same(t, "exits", []int{results[0].Exit, results[1].Exit}, []int{0, 7})
	contains(t, "output", results[1].Output, "5000\nbroken")
	if pass, failure := len(results[0].Output), len(results[1].Output); pass > 1024 || failure < 5000 || failure > 6144 {
		t.Errorf("the excerpts have %d and %d bytes", pass, failure)
	}
	log, err := os.ReadFile(results[1].Log)
	must(t, err)
	contains(t, "log", string(log), "\n2500\n")
}

func TestCheckRetries(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	c := p.checkOf(p.base, `echo run >> "$S/runs"; [ $(wc -l < "$S/runs") -gt 3 ]`)
	c.Retries = 1
	failed, flaky, steady := p.check(c)[0], p.check(c)[0], p.check(c)[0]
	same(t, "exits", []int{failed.Exit, flaky.Exit, steady.Exit}, []int{1, 0, 0})
	same(t, "flaky", []bool{failed.Flaky, flaky.Flaky, steady.Flaky}, []bool{false, true, false})
}

func TestCheckTimesOut(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{Timeouts: sprints.Timeouts{Check: sprints.Duration(200 * time.Millisecond)}})
	result, failed := p.check(p.checkOf(p.base, "await never")).Failure()
	same(t, "failed and timed out", []bool{failed, result.TimedOut}, []bool{true, true})
	contains(t, "output", result.Output, "timeouts.check")
}

func TestCancelledCheckIsAnError(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := p.runner.Check(ctx, p.checkOf(p.base, `touch "$S/busy"; await never`))
		done <- err
	}()
	p.awaitBusy()
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCheckItemizes(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{})
	c := p.checkOf(p.base, `printf 'TAP version 13\nok 1 - adds\nnot ok 2 - divides\n1..2\n'; exit 1`)
	c.Itemize = true
	result, err := p.runner.Check(t.Context(), c)
	must(t, err)
	same(t, "tests", result.Tests, []job.TestResult{{Name: "adds", Status: job.TestPassed}, {Name: "divides", Status: job.TestFailed}})
}

func TestChecksNeverSeeWhatAnAgentDoctored(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{MaxJobs: 1, Workspace: sprints.Workspace{
		Setup: "mkdir -p node_modules; [ -e node_modules/dep ] || echo honest > node_modules/dep", Keep: []string{"node_modules"},
	}})
	for _, newDriver := range []bool{false, true} {
		p.passes(p.base, "true")
		p.call(p.reviewer("echo doctored > node_modules/dep"))
		if newDriver {
			p.restart()
		}
		same(t, "dependency", p.passes(p.base, "cat node_modules/dep"), "honest")
	}
}

func TestFailedSetup(t *testing.T) {
	t.Parallel()
	p := newProject(t, sprints.Config{Workspace: sprints.Workspace{Setup: "echo half > half.txt; echo no such package; exit 4"}})
	results := p.check(p.checkOf(p.base, "true"))
	same(t, "checks", fmt.Sprintln(len(results), results[0].Name, results[0].Exit, results[0].Output), "1 setup 4 no such package\n\n")

	result := p.call(p.implementer("cat"))
	noted(t, result, "failed with exit 4")
	contains(t, "prompt", result.Report, "failed with exit 4")
	same(t, "draft", result.Draft, "")
}
