package github_test

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/fakehub"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func (w *world) merge() github.MergeResult {
	return got(w.client.Merge(w.t.Context(), 1, w.head, github.MethodMerge))
}

func TestMergeMethods(t *testing.T) {
	for method, history := range map[github.MergeMethod]string{
		github.MethodMerge:  "Merge pull request #1 from example/" + topic + "\nOther\nStart",
		github.MethodSquash: "Change line 20 (#1)\nOther\nStart",
		github.MethodRebase: "Change\nChange\nOther\nStart",
	} {
		t.Run(string(method), func(t *testing.T) {
			w := withPull(t)
			w.push("again")
			w.As("maintainer").Push("main", "Other", files{"other": "x"})
			w.Inject(fakehub.Fault{Kind: fakehub.LostReply, On: "PUT"})
			for range 2 {
				result := got(w.client.Merge(t.Context(), 1, w.head, method))
				wantEqual(t, "result", result, github.MergeResult{Outcome: github.Merged, Commit: w.Ref("refs/heads/main")})
			}
			wantEqual(t, "history", gittest.Git(t, w.Dir(), "log", "--first-parent", "--format=%s", "main"), history)
			tip := w.snapshot().MergeCommit
			wantText(t, w.File(tip, "app.txt")+w.File(tip, "other"), "again", "40x")
			wantEqual(t, "the head is in main", strings.Contains(gittest.Git(t, w.Dir(), "rev-list", "main"), string(w.head)), method == github.MethodMerge)
		})
	}
}

func TestMergeThatDoesNotHappen(t *testing.T) {
	theirs := func(w *world) { w.As("reviewer").Push(topic, "Theirs", files{"t": "t"}) }
	for name, c := range map[string]struct {
		before func(*world)
		want   github.Outcome
	}{
		"the head moved": {theirs, github.HeadMoved},
		"the head moved and GitHub hides it": {func(w *world) {
			w.Configure(func(s *fakehub.Settings) { s.StaleReads = 5 })
			theirs(w)
		}, github.HeadMoved},
		"a conflict": {func(w *world) { w.As("maintainer").Push("main", "Clash", app("theirs")) }, github.NotMergeable},
		"closed":     {func(w *world) { w.As("maintainer").Close(1) }, github.NotMergeable},
		"a rule that an admin could pass over": {func(w *world) {
			w.Configure(protection(fakehub.Rules{Approvals: 1}))
			w.Configure(login("maintainer"))
		}, github.NotMergeable},
		"the method is not allowed": {func(w *world) {
			w.Configure(ruleset(fakehub.Rules{MergeMethods: []github.MergeMethod{github.MethodSquash}}))
		}, github.NotMergeable},
		"the queue refuses":     {func(w *world) { w.Configure(ruleset(fakehub.Rules{MergeQueue: true, Approvals: 1})) }, github.NotMergeable},
		"the base was modified": {func(w *world) { w.Inject(fakehub.Fault{Kind: fakehub.BaseModified, On: "PUT"}) }, github.Retry},
		"a server error":        {func(w *world) { w.Inject(fakehub.Fault{Kind: fakehub.ServerError, On: "PUT"}) }, github.Retry},
		"still computing": {func(w *world) {
			w.Configure(func(s *fakehub.Settings) { s.ComputingReads = 1 })
			w.push("more")
		}, github.Retry},
	} {
		t.Run(name, func(t *testing.T) {
			w := withPull(t)
			c.before(w)
			tip := w.Ref("refs/heads/main")
			wantEqual(t, "outcome", w.merge().Outcome, c.want)
			wantEqual(t, "main", w.Ref("refs/heads/main"), tip)
			if c.want == github.Retry {
				wantEqual(t, "outcome of the retry", w.merge(), github.MergeResult{Outcome: github.Merged, Commit: w.Ref("refs/heads/main")})
			}
		})
	}
}

func TestMergeThroughTheQueue(t *testing.T) {
	w := withPull(t, protection(fakehub.Rules{MergeQueue: true}))
	want := func(when string, state github.State, queued bool) {
		t.Helper()
		s := w.snapshot()
		wantEqual(t, when, []any{s.State, s.Queued}, []any{state, queued})
	}
	want("at first", github.StateOpen, false)
	w.Inject(fakehub.Fault{Kind: fakehub.LostReply, On: "mutation Enqueue"})
	wantEqual(t, "outcomes", []github.Outcome{w.merge().Outcome, w.merge().Outcome}, []github.Outcome{github.Retry, github.Enqueued})
	wantEqual(t, "mutations", w.served("mutation"), 1)
	want("enqueued", github.StateOpen, true)
	w.RunQueue(false)
	want("dropped", github.StateOpen, false)
	wantEqual(t, "outcome", w.merge().Outcome, github.Enqueued)
	w.RunQueue(true)
	want("merged", github.StateMerged, false)
}
