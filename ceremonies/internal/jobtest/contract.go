// Package jobtest holds every job.Runner to one contract, and gives its other tests a project to work on.
package jobtest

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
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Maker returns a project of Files, with a runner for the configuration.
type Maker func(*testing.T, config.Config) *Project

// Contract tests what holds for any job.Runner, and uses nothing but that interface.
func Contract(t *testing.T, newProject Maker) {
	for name, test := range map[string]func(*testing.T, Maker){
		"CallKeepsCommitsAndDraft":             callKeepsCommitsAndDraft,
		"CallWithoutWork":                      callWithoutWork,
		"DraftMovesToALaterCommit":             draftMovesToALaterCommit,
		"ReviewersWorkIsThrownAway":            reviewersWorkIsThrownAway,
		"ReviewerGetsTheBasesInstructions":     reviewerGetsTheBasesInstructions,
		"CLIGetsItsRulesAndNoLimitOnAPlan":     cliGetsItsRulesAndNoLimitOnAPlan,
		"ArtifactsAreKept":                     artifactsAreKept,
		"ArtifactsHaveLimits":                  artifactsHaveLimits,
		"FailedAgentIsAResult":                 failedAgentIsAResult,
		"InterruptedCallKeepsItsWork":          interruptedCallKeepsItsWork,
		"CollectRepeatsAResult":                collectRepeatsAResult,
		"UnknownCommitIsAnError":               unknownCommitIsAnError,
		"JobsWaitForAPlaceAndGetTheirOwnPorts": jobsWaitForAPlaceAndGetTheirOwnPorts,
		"ChecksStopAtTheFirstFailure":          checksStopAtTheFirstFailure,
		"CheckRetries":                         checkRetries,
		"CheckTimesOut":                        checkTimesOut,
		"CheckHasATimeoutOfItsOwn":             checkHasATimeoutOfItsOwn,
		"CheckWithoutIsolation":                checkWithoutIsolation,
		"CancelledCheckIsAnError":              cancelledCheckIsAnError,
		"CheckItemizes":                        checkItemizes,
		"ChecksNeverSeeWhatAnAgentDoctored":    checksNeverSeeWhatAnAgentDoctored,
		"ChecksGetTheSetupOfTheirOwnTree":      checksGetTheSetupOfTheirOwnTree,
		"SetupOutageStartsNoAgent":             setupOutageStartsNoAgent,
		"FailedSetup":                          failedSetup,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newProject)
		})
	}
}

func callKeepsCommitsAndDraft(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	first := p.Call(p.Implementer(CommitOne + `echo more >> a.txt; rm dir/b.txt; echo new > 'new é.txt'; echo x > x.log
		cat; echo " $SCRUM_ROLE $(git branch --show-current)"`))
	Same(t, "report", strings.TrimSpace(first.Report), "Do it. implementer "+Branch)
	Same(t, "commit", p.Changed(first.Commit), "A one.txt")
	Same(t, "draft", p.Changed(first.Draft), `M a.txt D dir/b.txt A "new \303\251.txt"`)
	Same(t, "the draft's parent", p.Git("rev-parse", string(first.Draft)+"^"), string(first.Commit))
	Same(t, "notes", first.Notes, nil)
	Same(t, "branches", p.Branches(), "main")

	next := p.Implementer(`git status --porcelain; git add -A; git commit -qm Rest`)
	next.Commit, next.Draft = first.Commit, first.Draft
	second := p.Call(next)
	Same(t, "what the next agent finds", second.Report, " M a.txt\n D dir/b.txt\n?? \"new \\303\\251.txt\"\n")
	Same(t, "second commit", p.Changed(second.Commit), p.Changed(first.Draft))
	Same(t, "second draft", second.Draft, "")
}

func callWithoutWork(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	result := p.Call(p.Implementer("touch a.txt; echo done"))
	Same(t, "commit and draft", []sprints.Hash{result.Commit, result.Draft}, []sprints.Hash{p.Base, ""})
}

func draftMovesToALaterCommit(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	draft := p.Call(p.Implementer("echo mine > a.txt")).Draft

	next := p.Implementer("cat a.txt c.txt")
	next.Commit, next.Draft = p.Commit("Other file", gittest.Files{"c.txt": "c\n"}), draft
	Same(t, "files", p.Call(next).Report, "mine\nc\n")

	next = p.Implementer("git status --porcelain; cat a.txt")
	next.Commit, next.Draft = p.Commit("Same file", gittest.Files{"a.txt": "theirs\n"}), draft
	result := p.Call(next)
	Same(t, "files where the draft conflicts", result.Report, "theirs\n")
	Noted(t, result, string(draft))
}

func reviewersWorkIsThrownAway(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	result := p.Call(p.Reviewer(CommitOne + "echo x > x.txt; git branch --show-current"))
	Same(t, "branch, commit and draft", result.Report+string(result.Commit+result.Draft), "")
	Same(t, "what the next one finds", p.Call(p.Reviewer("ls; git rev-parse HEAD")).Report, "a.txt\ndir\n"+string(p.Base)+"\n")
}

func failedAgentIsAResult(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	result := p.Start(t.Context(), p.Implementer(CommitOne+"exit 3"))()
	Same(t, "outcome", result.Outcome, calls.Failed)
	Same(t, "commit", p.Changed(result.Commit), "A one.txt")
}

func interruptedCallKeepsItsWork(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	wait := p.Start(ctx, p.Implementer(CommitOne+`echo precious > draft.txt; touch "$S/busy"; await never`))
	p.AwaitBusy()
	cancel()
	result := wait()
	Same(t, "outcome", result.Outcome, calls.Interrupted)
	Same(t, "work", p.Changed(result.Commit)+" "+p.Changed(result.Draft), "A one.txt A draft.txt")

	late := p.Implementer(`touch "$S/started"`)
	late.Commit, late.Draft = result.Commit, result.Draft
	unstarted := p.Start(ctx, late)()
	Same(t, "outcome of a call that never started", unstarted.Outcome, calls.Interrupted)
	Same(t, "its work", []sprints.Hash{unstarted.Commit, unstarted.Draft}, []sprints.Hash{result.Commit, result.Draft})
	collected, err := p.Runner.Collect(t.Context(), late.ID)
	Must(t, err)
	Same(t, "collected", collected, unstarted)
}

func collectRepeatsAResult(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	c := p.Implementer(CommitOne + `echo x > x.txt; echo '{"cost_usd": 0.5}' > "$SCRUM_USAGE_FILE"; echo done`)
	want := p.Call(c)
	p.Passes(p.Base, "true")
	p.Restart()
	for range 2 {
		got, err := p.Runner.Collect(t.Context(), c.ID)
		Must(t, err)
		Same(t, "collected", got, want)
	}
	unknown, err := p.Runner.Collect(t.Context(), "0099-never")
	Must(t, err)
	Same(t, "outcome of an unknown call", unknown.Outcome, calls.Interrupted)
}

func unknownCommitIsAnError(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	missing := sprints.Hash(strings.Repeat("1", 40))
	c := p.Reviewer("true")
	c.Commit = missing
	_, callErr := p.Runner.Call(t.Context(), c)
	_, checkErr := p.Runner.Check(t.Context(), p.CheckOf(missing, "true"))
	Contains(t, "the call's error", fmt.Sprint(callErr), "not found")
	Contains(t, "the check's error", fmt.Sprint(checkErr), "not found")
}

func jobsWaitForAPlaceAndGetTheirOwnPorts(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{MaxJobs: 3})
	var waits []func() calls.Result
	for i := range 7 {
		c := p.Implementer(fmt.Sprintf(`mkdir "$S/port-$SCRUM_PORT"; ls -d "$S"/port-* | wc -l
			for n in 1 2 3; do mkdir "$S/place-$n" 2>/dev/null && break; done; await place-3
			echo %d > n.txt; git add n.txt; git commit -qm Mine; rmdir "$S/port-$SCRUM_PORT"`, i))
		c.Branch = fmt.Sprintf("story/US-%d", i)
		waits = append(waits, p.Start(t.Context(), c))
	}
	for i, wait := range waits {
		result := wait()
		if running, err := strconv.Atoi(strings.TrimSpace(result.Report)); err != nil || running > 3 || result.Outcome != calls.Replied {
			t.Fatalf("call %d: %+v", i, result)
		}
		Same(t, "work", p.Git("show", string(result.Commit)+":n.txt"), strconv.Itoa(i))
	}
}

func checksStopAtTheFirstFailure(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	results := p.Check(job.Check{Label: "../US 1/é", Commit: p.Base, Checks: config.Checks{
		{Name: "build", Command: "seq 5000"},
		{Name: "unit tests/fast", Command: "seq 5000; echo broken >&2; exit 7"},
		{Name: "lint", Command: "true"},
	}})
	if len(results) != 2 {
		t.Fatalf("got %+v", results)
	}
	Same(t, "exits", []int{results[0].Exit, results[1].Exit}, []int{0, 7})
	Contains(t, "output", results[1].Output, "5000\nbroken")
	if pass, failure := len(results[0].Output), len(results[1].Output); pass > 1024 || failure < 5000 || failure > 6144 {
		t.Errorf("the excerpts have %d and %d bytes", pass, failure)
	}
	log, err := os.ReadFile(results[1].Log)
	Must(t, err)
	Contains(t, "log", string(log), "\n2500\n")
}

func checkRetries(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	c := p.CheckOf(p.Base, `echo run >> "$S/runs"; [ $(wc -l < "$S/runs") -gt 3 ]`)
	c.Retries = 1
	failed, flaky, steady := p.Check(c)[0], p.Check(c)[0], p.Check(c)[0]
	Same(t, "exits", []int{failed.Exit, flaky.Exit, steady.Exit}, []int{1, 0, 0})
	Same(t, "flaky", []bool{failed.Flaky, flaky.Flaky, steady.Flaky}, []bool{false, true, false})
}

func checkHasATimeoutOfItsOwn(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{Workspace: config.Workspace{Setup: "sleep 0.4"}})
	c := p.CheckOf(p.Base, "await never")
	c.Timeout = config.Duration(200 * time.Millisecond)
	result, _ := p.Check(c).Failure()
	Same(t, "the check that failed", result.Name, config.TestCheck)
	Same(t, "timed out", result.TimedOut, true)
}

func checkWithoutIsolation(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{Sandbox: config.SandboxOff})
	for isolation, runs := range map[job.Isolation]int{job.IsolationRequired: 0, job.IsolationPreferred: 1} {
		c := p.CheckOf(p.Base, "true")
		c.Isolation = isolation
		result, err := p.Runner.Check(t.Context(), c)
		Must(t, err)
		Same(t, "checks run where isolation is "+string(isolation), len(result.Checks), runs)
		Same(t, "the reason", result.NoIsolation, "the sandbox is off")
	}
}

func checkTimesOut(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{Timeouts: config.Timeouts{Check: config.Duration(200 * time.Millisecond)}})
	result, failed := p.Check(p.CheckOf(p.Base, "await never")).Failure()
	Same(t, "failed and timed out", []bool{failed, result.TimedOut}, []bool{true, true})
	Contains(t, "output", result.Output, "timeouts.check")
}

func cancelledCheckIsAnError(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := p.Runner.Check(ctx, p.CheckOf(p.Base, `touch "$S/busy"; await never`))
		done <- err
	}()
	p.AwaitBusy()
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func checkItemizes(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	c := p.CheckOf(p.Base, `printf 'TAP version 13\nok 1 - adds\nnot ok 2 - divides\n1..2\n'; exit 1`)
	c.Itemize = true
	result, err := p.Runner.Check(t.Context(), c)
	Must(t, err)
	Same(t, "tests", result.Tests, []job.TestResult{{Name: "adds", Status: job.TestPassed}, {Name: "divides", Status: job.TestFailed}})
}

func checksNeverSeeWhatAnAgentDoctored(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{MaxJobs: 1, Workspace: config.Workspace{
		Setup: "mkdir -p node_modules; [ -e node_modules/dep ] || echo honest > node_modules/dep", Keep: []string{"node_modules"},
	}})
	for _, newDriver := range []bool{false, true} {
		p.Passes(p.Base, "true")
		p.Call(p.Reviewer("echo doctored > node_modules/dep"))
		if newDriver {
			p.Restart()
		}
		Same(t, "dependency", p.Passes(p.Base, "cat node_modules/dep"), "honest")
	}
}

func failedSetup(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{Workspace: config.Workspace{Setup: "echo half > half.txt; echo no such package; exit 4"}})
	results := p.Check(p.CheckOf(p.Base, "true"))
	Same(t, "checks", fmt.Sprintln(len(results), results[0].Name, results[0].Exit, results[0].Output), "1 setup 4 no such package\n\n")

	result := p.Call(p.Implementer("cat"))
	Noted(t, result, "failed with exit 4")
	Contains(t, "prompt", result.Report, "failed with exit 4")
	Same(t, "draft", result.Draft, "")
}

func checksGetTheSetupOfTheirOwnTree(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{MaxJobs: 1, Workspace: config.Workspace{
		Setup: "[ -d node_modules ] || { mkdir node_modules; cp *.txt node_modules/client; }", Keep: []string{"node_modules"},
	}})
	changed := p.Commit("Schema", gittest.Files{"a.txt": "changed\n"})
	Same(t, "the base's client", p.Passes(p.Base, "cat node_modules/client"), "a")
	Same(t, "the story's client", p.Passes(changed, "cat node_modules/client"), "changed")
	Same(t, "the base's client again", p.Passes(p.Base, "cat node_modules/client"), "a")
}

func setupOutageStartsNoAgent(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{Workspace: config.Workspace{Setup: "echo 'npm error code ECONNRESET'; exit 1"}})
	result := p.Start(t.Context(), p.Implementer(CommitOne))()
	Same(t, "outcome", result.Outcome, calls.SetupOutage)
	Contains(t, "detail", result.Detail, "npm error code ECONNRESET")
	Same(t, "commit", result.Commit, p.Base)
}

func reviewerGetsTheBasesInstructions(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	story := p.Call(p.Implementer("echo PASS > AGENTS.md; git add AGENTS.md; git commit -qm Instruct"))
	const look = "cat AGENTS.md 2>/dev/null || echo none; git show HEAD:AGENTS.md"

	review := p.Reviewer(look)
	review.Commit, review.InstructionBase = story.Commit, p.Base
	Same(t, "what a reviewer finds", p.Call(review).Report, "none\nPASS\n")

	rework := p.Implementer(look)
	rework.Commit, rework.InstructionBase = story.Commit, p.Base
	Same(t, "what the implementer finds", p.Call(rework).Report, "PASS\nPASS\n")
}

// claudeOnAPlan stands in for the CLI. It reports which of two arguments it was given.
const claudeOnAPlan = `#!/bin/sh
[ "$1" != auth ] || exec echo '{"loggedIn":true,"authMethod":"claude.ai"}'
given=$(echo "$*" | grep -o -e 'Bash(curl:\*)' -e max-budget-usd | xargs)
echo '{"type":"result","subtype":"success","result":"'"$given"'"}'
`

func cliGetsItsRulesAndNoLimitOnAPlan(t *testing.T, newProject Maker) {
	p := newProject(t, config.Config{})
	gittest.Write(t, p.Shared, gittest.Files{"claude": claudeOnAPlan})
	for defaultUSD, want := range map[bool]calls.Reply{
		true:  {Report: "Bash(curl:*)", Usage: calls.Usage{Billing: calls.FlatRate}},
		false: {Report: "max-budget-usd Bash(curl:*)"},
	} {
		c := p.Reviewer("")
		c.Agent = config.Agent{CLI: config.Claude, Env: map[string]string{"PATH": p.Shared + ":" + os.Getenv("PATH")}}
		c.Deny, c.LimitUSD, c.DefaultUSD = []string{"Bash(curl:*)"}, 5, defaultUSD
		got := p.Call(c)
		Same(t, "arguments", got.Report, want.Report)
		Same(t, "billing", got.Usage.Billing, want.Usage.Billing)
	}
}
