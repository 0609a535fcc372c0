package github_test

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/fakehub"
)

func TestEnsurePullOpensOne(t *testing.T) {
	w := newWorld(t)
	w.Inject(fakehub.Fault{Kind: fakehub.ServerError, On: "POST /pulls"})
	w.Inject(fakehub.Fault{Kind: fakehub.LostReply, On: "POST /pulls"})
	pull := got(w.client.EnsurePull(t.Context(), newPull))
	wantEqual(t, "pull", pull, github.PullRequest{
		Number: 1, URL: strings.TrimSuffix(w.URL(), ".git") + "/pull/1", Title: "Change line 20", Body: "Why.", Marker: "pull", Author: "developer",
		State: github.StateOpen, Mergeability: github.Clean,
		Head: github.Branch{Name: topic, Commit: w.head}, Base: github.Branch{Name: "main", Commit: w.Ref("refs/heads/main")},
	})
	wantEqual(t, "its ref", w.Ref(pull.HeadRef()), w.head)

	w.As("maintainer").Close(1)
	w.connect()
	wantEqual(t, "after it was closed", got(w.client.EnsurePull(t.Context(), newPull)).State, github.StateClosed)
	wantEqual(t, "pull requests", len(w.Pulls()), 1)
}

func TestEnsurePullAdoptsOnlyItsOwnBranch(t *testing.T) {
	w := newWorld(t)
	stranger := w.As("stranger")
	stranger.Close(stranger.OpenPull(fakehub.Pull{Head: topic, Body: "<!-- scrum:pull -->"}))
	stranger.PushFork(topic, "Theirs", files{"x": "x"})
	fork := stranger.OpenPull(fakehub.Pull{Head: topic, Fork: true})
	wantEqual(t, "fork", got(w.client.Pull(t.Context(), fork)).Fork, true)
	wantEqual(t, "beside an old one and a fork's", got(w.client.EnsurePull(t.Context(), newPull)).Number, 3)

	w.As("reviewer").Push("other", "Other", files{"y": "y"})
	byHand := w.As("reviewer").OpenPull(fakehub.Pull{Head: "other"})
	wantEqual(t, "opened by hand", got(w.client.EnsurePull(t.Context(), github.NewPull{Key: "k", Head: "other", Base: "main"})).Number, byHand)
}

func TestEnsurePullWhenSomebodyIsQuicker(t *testing.T) {
	w := newWorld(t)
	w.Inject(fakehub.Fault{Kind: fakehub.TooManyRequests, On: "POST /pulls"})
	client := got(github.Connect(t.Context(), w.repo(), github.Options{OnWait: func(github.Wait) { w.As("reviewer").OpenPull(fakehub.Pull{Head: topic}) }}))
	wantEqual(t, "author", got(client.EnsurePull(t.Context(), newPull)).Author, "reviewer")
}

func TestEnsurePullAnswersEach422(t *testing.T) {
	w := newWorld(t)
	wantErrorIs(t, errorOf(w.client.EnsurePull(t.Context(), github.NewPull{Key: "k", Head: "main", Base: topic})), github.ErrNoCommits)
	wantMessage(t, errorOf(w.client.EnsurePull(t.Context(), github.NewPull{Key: "k", Head: topic, Base: "none"})), "to none", "base is invalid")

	large := newPull
	large.Title, large.Body = strings.Repeat("long\n", 99), strings.Repeat("é", 70_000)
	pull := got(w.client.EnsurePull(t.Context(), large))
	wantEqual(t, "pull", []any{pull.Marker, len([]rune(pull.Title))}, []any{"pull", 256})
	wantText(t, pull.Body, "(cut short)")
}

func TestUpdateBodyWritesOnce(t *testing.T) {
	w := newWorld(t)
	got(w.client.EnsurePull(t.Context(), newPull))
	for range 2 {
		wantErrorIs(t, w.client.UpdateBody(t.Context(), 1, "pull", "New.\n"), nil)
	}
	pull := got(w.client.Pull(t.Context(), 1))
	wantEqual(t, "pull", []any{pull.Body, pull.Marker, w.served("PATCH")}, []any{"New.", "pull", 1})
}

func TestSomeonesDraftIsBlocked(t *testing.T) {
	w := newWorld(t)
	pull := got(w.client.Pull(t.Context(), w.As("developer").OpenPull(fakehub.Pull{Head: topic, Draft: true})))
	wantEqual(t, "pull", []any{pull.Draft, pull.Mergeability}, []any{true, github.Blocked})
}
