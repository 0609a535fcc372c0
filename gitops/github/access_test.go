package github_test

import (
	"testing"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/fakehub"
)

func TestConnectLearnsAccess(t *testing.T) {
	squash := []github.MergeMethod{github.MethodSquash}
	for _, want := range []github.Access{
		{Login: "developer", CanPush: true},
		{Login: "stranger"},
		{Login: "github-actions[bot]", App: true, CanPush: true},
	} {
		w := newWorld(t, login(want.Login), func(s *fakehub.Settings) { s.MergeMethods = squash })
		want.DefaultBranch, want.MergeMethods = "main", squash
		wantEqual(t, "access", w.client.Access, want)
		wantEqual(t, "git's password", w.client.GitLogin().Password, fakehub.Token)
	}
}

func TestConnectNamesWhatIsMissing(t *testing.T) {
	w := newWorld(t)
	hidden := w.repo()
	hidden.Name = "private"
	_, err := github.Connect(t.Context(), hidden, github.Options{})
	wantErrorIs(t, err, github.ErrNotFound)
	wantMessage(t, err, "the token in GH_ENTERPRISE_TOKEN can see example/private")

	t.Setenv("GH_ENTERPRISE_TOKEN", "expired-secret")
	_, err = github.Connect(t.Context(), w.repo(), github.Options{})
	wantMessage(t, err, "Bad credentials", "renew the token in GH_ENTERPRISE_TOKEN")
	wantNoText(t, err.Error(), "expired-secret")

	before := len(w.Requests())
	t.Setenv("GH_ENTERPRISE_TOKEN", "")
	t.Setenv("GH_TOKEN", fakehub.Token)
	wantMessage(t, errorOf(github.Connect(t.Context(), w.repo(), github.Options{})), "no GitHub token", "GH_ENTERPRISE_TOKEN and GH_HOST=127.0.0.1:")
	wantEqual(t, "requests", len(w.Requests()), before)
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	w := withPull(t)
	w.Inject(fakehub.Fault{Kind: fakehub.TooManyRequests, On: "GET /pulls/1"})
	w.Inject(fakehub.Fault{Kind: fakehub.QuotaSpent, On: "query PullState"})
	w.Inject(fakehub.Fault{Kind: fakehub.SecondaryLimit, On: "POST /issues"})
	w.snapshot()
	got(w.client.Comment(t.Context(), 1, "k", "Hello."))
	wantEqual(t, "secondary", each(w.waits, func(wait github.Wait) bool { return wait.Secondary }), []bool{true, false, true})
	wantEqual(t, "comments", len(w.Pull(1).Posts), 1)
}

func TestIssue(t *testing.T) {
	w := withPull(t)
	for author, steers := range map[string]bool{"reviewer": true, "stranger": false} {
		number := w.As(author).OpenIssue("Export", "As CSV.")
		issue := got(w.client.Issue(t.Context(), number))
		wantText(t, issue.URL, "/example/project/issues/")
		wantEqual(t, "issue", issue, github.Issue{
			Number: number, URL: issue.URL, Title: "Export", Body: "As CSV.", Open: true, Author: github.Author{Login: author, MaySteer: steers},
		})
	}
	wantMessage(t, errorOf(w.client.Issue(t.Context(), 1)), "is a pull request")
	wantErrorIs(t, errorOf(w.client.Issue(t.Context(), 9)), github.ErrNotFound)
	wantErrorIs(t, errorOf(w.client.Pull(t.Context(), 2)), github.ErrNotFound)
}
