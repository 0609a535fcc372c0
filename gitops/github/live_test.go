package github_test

import (
	"crypto/rand"
	"encoding/base64"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/credentials"
	"github.com/scrum-cli/scrum/internal/gittest"
)

// TestLive runs against a real GitHub, and only when asked to:
//
//	SCRUM_TEST_GITHUB_TOKEN    a token for the host
//	SCRUM_TEST_GITHUB_PULL     the URL of any pull request, which is only read
//	SCRUM_TEST_GITHUB_SCRATCH  the https URL of a repository with a commit, to write to
//
// In the scratch repository it merges between two branches of its own, and
// deletes them. The pull request stays.
func TestLive(t *testing.T) {
	for name, play := range map[string]func(t *testing.T, url, token string){"PULL": readLive, "SCRATCH": writeLive} {
		t.Run(name, func(t *testing.T) {
			url, token := os.Getenv("SCRUM_TEST_GITHUB_"+name), os.Getenv("SCRUM_TEST_GITHUB_TOKEN")
			if url == "" || token == "" {
				t.Skipf("set SCRUM_TEST_GITHUB_TOKEN and SCRUM_TEST_GITHUB_%s", name)
			}
			play(t, url, token)
		})
	}
}

// TestLiveStepsOnTheFake keeps the live test's own code from rotting.
func TestLiveStepsOnTheFake(t *testing.T) {
	w := withPull(t)
	token := w.client.GitLogin().Password
	readLive(t, w.snapshot().URL, token)
	writeLive(t, w.URL(), token)
}

func connectLive(t *testing.T, repo github.Repo, token string) *github.Client {
	t.Helper()
	t.Setenv("GH_HOST", repo.Site)
	for _, name := range credentials.Variables() {
		t.Setenv(name, token)
	}
	return got(github.Connect(t.Context(), repo, github.Options{}))
}

func readLive(t *testing.T, url, token string) {
	repo, number, err := github.ParsePull(url, github.Repo{})
	client := connectLive(t, got(repo, err), token)
	s := got(client.Snapshot(t.Context(), number))
	wantEqual(t, "pull request", []int{s.Number, len(s.Head.Commit)}, []int{number, 40})
	for _, item := range s.Feedback {
		wantEqual(t, item.URL+" has a thread", item.Thread != "", item.Kind == github.KindInline)
	}
	for _, check := range s.Checks.In(github.Failed) {
		wantEqual(t, check.Name+" has an excerpt", got(client.Excerpt(t.Context(), check)) != "", true)
	}
}

func writeLive(t *testing.T, url, token string) {
	ctx := t.Context()
	client := connectLive(t, got(github.ParseRemote(ctx, url)), token)
	repo := gittest.New(t, nil)
	repo.Git("remote", "add", "origin", url)
	remote := got(repo.Remote(ctx, "origin"))
	remote.Fallback = client.GitLogin()
	wantErrorIs(t, remote.CheckPush(ctx), nil)
	wantErrorIs(t, remote.Fetch(ctx, gitops.Refspec{From: "refs/heads/" + client.Access.DefaultBranch, To: "refs/live"}), nil)
	repo.Git("checkout", "--quiet", "refs/live")
	name := "scrum-live-" + strings.ToLower(rand.Text())
	want := github.NewPull{Key: name, Head: name + "/head", Base: name + "/base", Title: "Live test", Body: "Opened by a test."}
	base, head := got(repo.Resolve(ctx, "HEAD")), repo.Commit("Add a file", files{name: "one\n"})
	both := map[gitops.Ref]gitops.Hash{gitops.BranchRef(want.Base): base, gitops.BranchRef(want.Head): head}
	wantErrorIs(t, remote.Push(ctx, gitops.PushOptions{Refs: both, Atomic: true}), nil)

	var number int
	for range 2 {
		number = got(client.EnsurePull(ctx, want)).Number
		got(client.Comment(ctx, number, "comment", "A comment."))
		got(client.Review(ctx, number, github.NewReview{Key: "review", Commit: head, Body: "A review.", Notes: []github.Note{{Path: name, Line: 1, Body: "A note."}}}))
		for _, item := range got(client.Snapshot(ctx, number)).Feedback {
			if item.Kind == github.KindInline {
				got(client.Reply(ctx, number, item.Root, "reply", "A reply."))
				wantErrorIs(t, client.Resolve(ctx, item.Thread), nil)
			}
		}
	}
	posts, resolved := map[string]int{}, 0
	for _, item := range got(client.Snapshot(ctx, number)).Feedback {
		if item.Ours {
			posts[item.Marker]++
		}
		if item.Ours && item.Resolved {
			resolved++
		}
	}
	wantEqual(t, "posts", posts, map[string]int{"comment": 1, "review": 1, "review/1": 1, "reply": 1})
	wantEqual(t, "resolved", resolved, 2)

	result := got(client.Merge(ctx, number, head, client.Access.MergeMethods[0]))
	for tries := 0; result.Outcome == github.Retry && tries < 20; tries++ {
		time.Sleep(3 * time.Second)
		result = got(client.Merge(ctx, number, head, client.Access.MergeMethods[0]))
	}
	wantEqual(t, "outcome", result.Outcome, github.Merged)
	login := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	t.Setenv("GITHUB_HEADER", "Authorization: Basic "+login)
	repo.Git("--config-env=http.extraHeader=GITHUB_HEADER", "push", "--delete", "origin", want.Head, want.Base)
}
