package github_test

import (
	"fmt"
	"testing"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/fakehub"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func greenCI(s *fakehub.Settings) {
	s.CI = func(fakehub.Pull) []fakehub.Check { return []fakehub.Check{{Name: "test", Result: fakehub.Success}} }
}

func TestAnIdlePullRequestCostsNothing(t *testing.T) {
	w := withPull(t, greenCI, func(s *fakehub.Settings) { s.FreePlan = true })
	w.As("reviewer").Inline(1, "app.txt", 20, "Why?")
	w.As("stranger").Comment(1, "Hello.")
	first, spent := w.snapshot(), w.Spent()
	for range 3 {
		wantEqual(t, "snapshot", w.snapshot(), first)
	}
	wantEqual(t, "quota spent", w.Spent(), spent)

	w.Report(w.head, fakehub.Check{Name: "lint", Result: fakehub.Failure})
	wantEqual(t, "checks", w.snapshot().Checks.Verdict, github.Failed)
	wantEqual(t, "GraphQL queries after a check", w.served("query"), 1)
	w.As("reviewer").Comment(1, "One more.")
	wantEqual(t, "feedback", len(w.snapshot().Feedback), 3)
	wantEqual(t, "GraphQL queries after a comment", w.served("query"), 2)
}

func TestListsGrowPastAFullPage(t *testing.T) {
	w := withPull(t)
	notes := make([]github.Note, 100)
	for i := range notes {
		notes[i] = github.Note{Path: "app.txt", Line: 20, Body: fmt.Sprint(i)}
	}
	w.As("reviewer").Review(1, github.ReviewCommented, "", notes...)
	wantEqual(t, "items", len(w.snapshot().Feedback), 100)

	last := w.As("reviewer").Inline(1, "app.txt", 20, "The next page.")
	w.As("reviewer").Resolve(1, last)
	items := w.snapshot().Feedback
	wantEqual(t, "items", len(items), 101)
	wantEqual(t, "the last", []any{items[len(items)-1].ID, items[len(items)-1].Resolved}, []any{last, true})
}

func TestSnapshotFollowsTheBranches(t *testing.T) {
	w := withPull(t, greenCI, ruleset(fakehub.Rules{UpToDate: true}))
	tip := w.As("maintainer").Push("main", "Other", files{"other": "x"})
	s := w.snapshot()
	wantEqual(t, "after the base moved", []any{s.Base.Commit, s.Mergeability, s.MergeCommit == ""}, []any{tip, github.Behind, true})

	w.As("maintainer").Push("main", "Clash", app("theirs"))
	old := w.head
	w.Configure(func(s *fakehub.Settings) { s.StaleReads, s.ComputingReads = 1, 1 })
	w.push("ours")
	s = w.snapshot()
	wantEqual(t, "just after a push", []any{s.Head.Commit, s.Mergeability}, []any{old, github.Computing})
	s = w.snapshot()
	wantEqual(t, "in conflict", []any{s.Head.Commit, s.Mergeability, s.Checks.Verdict}, []any{w.head, github.Conflicting, github.NoneYet})
}

func TestSnapshotOfAMergeWhoseBaseIsGone(t *testing.T) {
	w := newWorld(t)
	w.As("developer").Push("story", "Story", files{"s": "s"})
	w.As("developer").OpenPull(fakehub.Pull{Head: "story", Base: topic})
	merged := w.As("reviewer").Merge(1, github.MethodSquash)
	gittest.New(t, nil).Git("--git-dir", w.Dir(), "branch", "-D", topic)
	s := w.snapshot()
	wantEqual(t, "snapshot", []any{s.State, s.MergeCommit, s.MergedBy}, []any{github.StateMerged, merged, "reviewer"})
}

func TestRulesAreTheUnionOfBothSystems(t *testing.T) {
	rebase := []github.MergeMethod{github.MethodRebase}
	w := newWorld(t, protection(fakehub.Rules{Checks: []string{"test", "lint"}}),
		ruleset(fakehub.Rules{Checks: []string{"test", "build"}, Approvals: 2, ResolveThreads: true, MergeQueue: true, MergeMethods: rebase}))
	wantEqual(t, "rules", got(w.client.Rules(t.Context(), "main")),
		github.Rules{Checks: []string{"build", "lint", "test"}, Approvals: 2, ResolveThreads: true, MergeQueue: true, MergeMethods: rebase})
	wantEqual(t, "another branch's", got(w.client.Rules(t.Context(), topic)), github.Rules{MergeMethods: w.client.Access.MergeMethods})
	wantErrorIs(t, errorOf(w.client.Rules(t.Context(), "none")), github.ErrNotFound)
}

func TestApproval(t *testing.T) {
	for name, guard := range map[string]func(fakehub.Rules) func(*fakehub.Settings){"ruleset": ruleset, "protection": protection} {
		t.Run(name, func(t *testing.T) {
			w := withPull(t, guard(fakehub.Rules{Approvals: 1, ApproveLastPush: true}))
			want := func(when string, approval github.Approval) {
				t.Helper()
				wantEqual(t, when, w.snapshot().Approval, approval)
			}
			verdict := func() []github.ReviewerVerdict { return []github.ReviewerVerdict{{Login: "reviewer", Commit: w.head}} }
			w.As("stranger").Review(1, github.ReviewApproved, "")
			w.As("passerby").Review(1, github.ReviewChangesRequested, "")
			want("with strangers' reviews", github.Approval{Verdict: github.ReviewRequired})

			w.As("reviewer").Review(1, github.ReviewChangesRequested, "No.")
			objected := verdict()
			w.As("reviewer").Review(1, github.ReviewCommented, "Also.")
			w.push("fixed")
			want("after a comment and a push", github.Approval{Verdict: github.ChangesRequested, Objectors: objected})

			w.As("reviewer").Review(1, github.ReviewApproved, "")
			approved := verdict()
			want("after approval", github.Approval{Verdict: github.Approved, Approvers: approved})
			w.push("more")
			want("after another push", github.Approval{Verdict: github.ReviewRequired, Approvers: approved})
		})
	}
}

func TestApprovalWithoutRulesAndDismissal(t *testing.T) {
	w := withPull(t)
	wantEqual(t, "unreviewed", w.snapshot().Approval.Verdict, github.Approved)
	review := w.As("reviewer").Review(1, github.ReviewChangesRequested, "")
	wantEqual(t, "objected to", w.snapshot().Approval.Verdict, github.ChangesRequested)
	w.As("maintainer").Dismiss(1, review)
	wantEqual(t, "dismissed", w.snapshot().Approval, github.Approval{Verdict: github.Approved})

	w.Configure(ruleset(fakehub.Rules{Approvals: 1, DismissStale: true}))
	w.As("reviewer").Review(1, github.ReviewApproved, "")
	w.push("more")
	wantEqual(t, "stale", w.snapshot().Approval, github.Approval{Verdict: github.ReviewRequired})
}
