package github_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/fakehub"
)

func job(name string, result fakehub.Result) fakehub.Check {
	return fakehub.Check{Name: name, Result: result}
}

func from(system fakehub.System, name string, result fakehub.Result) fakehub.Check {
	return fakehub.Check{Name: name, Result: result, System: system}
}

func TestChecksVerdict(t *testing.T) {
	type checks = []fakehub.Check
	passed, failed := job("test", fakehub.Success), job("test", fakehub.Failure)
	w := newWorld(t)
	for i, c := range []struct {
		name     string
		reported checks
		required string
		want     github.CheckState
	}{
		{"nothing", nil, "", github.NoneYet},
		{"nothing of what is required", nil, "test", github.NoneYet},
		{"runs without statuses", checks{passed, job("a", "neutral"), job("b", "skipped")}, "test", github.Green},
		{"statuses without runs", checks{from(fakehub.Status, "test", fakehub.Success)}, "test", github.Green},
		{"a required name is missing", checks{passed}, "test lint", github.Pending},
		{"a run is going", checks{passed, job("a", fakehub.Running)}, "", github.Pending},
		{"a status is pending", checks{passed, from(fakehub.Status, "a", fakehub.Running)}, "", github.Pending},
		{"a workflow is between jobs", checks{passed, from(fakehub.Workflow, "", fakehub.Running)}, "", github.Pending},
		{"a stale workflow", checks{from(fakehub.Workflow, "", "stale")}, "", github.Pending},
		{"a failure beside others", checks{failed, job("a", fakehub.Running), job("b", fakehub.Cancelled)}, "", github.Failed},
		{"a timeout", checks{job("a", "timed_out")}, "", github.Failed},
		{"a status of a run's name", checks{passed, from(fakehub.Status, "test", "error")}, "test", github.Failed},
		{"a broken workflow file", checks{from(fakehub.Workflow, "", "startup_failure")}, "", github.Failed},
		{"cancelled", checks{passed, job("a", fakehub.Cancelled)}, "", github.NeedsPerson},
		{"a workflow awaits approval", checks{from(fakehub.App, "a", fakehub.Success), from(fakehub.Workflow, "", fakehub.ActionRequired)}, "test", github.NeedsPerson},
		{"an unknown conclusion", checks{from(fakehub.Workflow, "", "novel")}, "", github.NeedsPerson},
		{"passed when run again", checks{failed, passed}, "test", github.Green},
		{"failed when run again", checks{passed, failed}, "test", github.Failed},
		{"one name in two workflows", checks{failed, {Name: "test", Result: fakehub.Success, Workflow: "Other"}}, "", github.Failed},
		{"one name for two events", checks{failed, {Name: "test", Result: fakehub.Success, Event: "push"}}, "", github.Failed},
		{"a job that a review started", checks{passed, {Name: "loop", Result: fakehub.Failure, Event: "pull_request_review"}}, "", github.Green},
		{"the same, but required", checks{{Name: "gate", Result: fakehub.Failure, Event: "pull_request_review"}}, "gate", github.Failed},
	} {
		commit := gitops.Hash(fmt.Sprintf("%040d", i))
		w.Report(commit, c.reported...)
		wantEqual(t, c.name, got(w.client.Checks(t.Context(), commit, strings.Fields(c.required))).Verdict, c.want)
	}
}

func TestChecksArePagedAndNamed(t *testing.T) {
	w := withPull(t, ruleset(fakehub.Rules{Checks: []string{"first", "filtered"}}))
	reported := []fakehub.Check{job("first", fakehub.Failure)}
	for i := range 101 {
		reported = append(reported, job(fmt.Sprint(i), fakehub.Success))
	}
	w.Report(w.head, reported...)
	checks := w.snapshot().Checks
	wantEqual(t, "checks", []any{len(checks.All), checks.Missing}, []any{102, []string{"filtered"}})
	wantEqual(t, "failed", each(checks.In(github.Failed), func(c github.Check) []any { return []any{c.Name, c.Detail, c.Required} }), [][]any{{"first", "failure", true}})
}

func TestAJobDoesNotWaitForItself(t *testing.T) {
	w := withPull(t)
	run := w.Report(w.head, job("test", fakehub.Running), job("loop", fakehub.Running))
	t.Setenv("GITHUB_RUN_ID", fmt.Sprint(run))
	t.Setenv("GITHUB_JOB", "loop")
	wantEqual(t, "while the other job runs", w.snapshot().Checks.Verdict, github.Pending)
	w.Report(w.head, job("test", fakehub.Success))
	wantEqual(t, "after it", w.snapshot().Checks.Verdict, github.Green)
}

func TestChecksThatCannotBeReadAreNotNone(t *testing.T) {
	w := withPull(t, func(s *fakehub.Settings) { s.FineGrained = true })
	wantMessage(t, errorOf(w.client.Snapshot(t.Context(), 1)), "may not read the checks", "classic token")
}

func TestExcerpt(t *testing.T) {
	noise := func(word string, lines int) string { return strings.Repeat(word+"\n", lines) }
	notes := []github.Note{{Path: "app.txt", Line: 20, Body: "Unused."}}
	w := newWorld(t)
	for i, c := range []struct {
		check      fakehub.Check
		want, omit []string
	}{
		{
			fakehub.Check{Log: "setup\n" + noise("a", 5000) + "\x1b[31m--- FAIL: TestSum\x1b[0m\r\nwant 3\n" + noise("b", 2000) + "middle\n" + noise("b", 2000) +
				"##[error]Process completed with exit code 1.\n" + noise("cleanup", 200)},
			[]string{"\n--- FAIL: TestSum\nwant 3\n", "\n…\n", "exit code 1."}, []string{"setup", "middle", "cleanup", "2026-", "\x1b"},
		},
		{fakehub.Check{Log: "building\nerror: no such file\n##[error]Exit 2\n"}, []string{"building\nerror: no such file\n##[error]Exit 2"}, []string{"…"}},
		{fakehub.Check{Log: "panic: first\n" + noise(strings.Repeat("é", 900), 100) + "the end\n"}, []string{"panic: first", "the end"}, nil},
		{fakehub.Check{Log: "error: in \x1b]8;;file:///a.go\x1b\\a.go\x1b]8;;\x1b\\\x1b(B\n"}, []string{"error: in a.go"}, []string{"file:", "(B"}},
		{fakehub.Check{Log: "start\n" + noise("c", 500) + "killed\n"}, []string{"killed"}, []string{"start"}},
		{fakehub.Check{Log: noise(strings.Repeat("d", 1<<16), 520) + "##[error]Out of memory\n"}, []string{"Out of memory"}, nil},
		{fakehub.Check{Annotations: notes}, []string{"log could not be read", "app.txt:20: failure: Unused."}, []string{"signature"}},
		{fakehub.Check{System: fakehub.App, Summary: "One problem.", Annotations: notes}, []string{"One problem.", "Unused.", "/runs/"}, []string{"log"}},
		{fakehub.Check{System: fakehub.Status, Summary: "Build 7 broke."}, []string{"test: failure", "Build 7 broke."}, nil},
	} {
		commit := gitops.Hash(fmt.Sprintf("%040d", i))
		c.check.Name, c.check.Result = "test", fakehub.Failure
		w.Report(commit, c.check)
		text := got(w.client.Excerpt(t.Context(), got(w.client.Checks(t.Context(), commit, nil)).All[0]))
		wantText(t, text, c.want...)
		wantNoText(t, text, c.omit...)
		wantEqual(t, "within the cap", len([]rune(text)) <= 16_000, true)
	}
}
