package github_test

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/gitops/github/fakehub"
)

func TestEnsurePullOpensOne(t *testing.T) {
	w := newWorld(t)
	w.Inject(fakehub.Fault{Trouble: fakehub.ServerError, On: "POST /pulls"})
	w.Inject(fakehub.Fault{Trouble: fakehub.LostReply, On: "POST /pulls"})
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
	w.Inject(fakehub.Fault{Trouble: fakehub.TooManyRequests, On: "POST /pulls"})
	client := got(github.Connect(t.Context(), w.repo(), github.Options{OnWait: func(github.Wait) { w.As("reviewer").OpenPull(fakehub.Pull{Head: topic}) }}))
	wantEqual(t, "author", got(client.EnsurePull(t.Context(), newPull)).Author, "reviewer")
}

func TestEnsurePullAnswersEach422(t *testing.T) {
	w := newWorld(t, func(s *fakehub.Settings) { s.FreePlan = true })
	wantErrorIs(t, errorOf(w.client.EnsurePull(t.Context(), github.NewPull{Key: "k", Head: "main", Base: topic})), github.ErrNoCommits)
	wantSentence(t, errorOf(w.client.EnsurePull(t.Context(), github.NewPull{Key: "k", Head: topic, Base: "none"})), "to none", "base is invalid")

	large := newPull
	large.Draft, large.Title, large.Body = true, strings.Repeat("long\n", 99), strings.Repeat("é", 70_000)
	pull := got(w.client.EnsurePull(t.Context(), large))
	wantEqual(t, "pull", []any{pull.Draft, pull.Marker, len([]rune(pull.Title))}, []any{false, "pull", 256})
	wantText(t, pull.Body, "(cut short)")
}

func TestUpdateBodyAndMarkReadyWriteOnce(t *testing.T) {
	w := newWorld(t)
	draft := newPull
	draft.Draft = true
	wantEqual(t, "a draft", got(w.client.EnsurePull(t.Context(), draft)).Mergeability, github.Blocked)
	for range 2 {
		wantErrorIs(t, w.client.UpdateBody(t.Context(), 1, "pull", "New.\n"), nil)
		wantErrorIs(t, w.client.MarkReady(t.Context(), 1), nil)
	}
	pull := got(w.client.Pull(t.Context(), 1))
	wantEqual(t, "pull", []any{pull.Body, pull.Marker, pull.Draft}, []any{"New.", "pull", false})
	wantEqual(t, "writes", []int{w.served("PATCH"), w.served("mutation Ready")}, []int{1, 1})
}
