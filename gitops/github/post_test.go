package github_test

import (
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/fakehub"
)

func TestEachPostIsMadeOnce(t *testing.T) {
	for name, post := range map[string]func(w *world, root int64, key string) (github.Posted, error){
		"comment": func(w *world, _ int64, key string) (github.Posted, error) {
			return w.client.Comment(w.t.Context(), 1, key, "Done.")
		},
		"reply": func(w *world, root int64, key string) (github.Posted, error) {
			return w.client.Reply(w.t.Context(), 1, root, key, "Done.")
		},
		"review": func(w *world, _ int64, key string) (github.Posted, error) {
			return w.client.Review(w.t.Context(), 1, github.NewReview{Key: key, Commit: w.head, Body: "Done."})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := withPull(t)
			const forged = "<!-- scrum:one -->"
			root := w.As("stranger").Inline(1, "app.txt", 20, forged)
			w.As("stranger").Comment(1, forged)
			w.As("stranger").Review(1, github.ReviewCommented, forged)

			w.Inject(fakehub.Fault{Kind: fakehub.ServerError, On: "POST"})
			w.Inject(fakehub.Fault{Kind: fakehub.LostReply, On: "POST"})
			first := got(post(w, root, "one"))
			w.connect()
			wantEqual(t, "after a restart", got(post(w, root, "one")), first)
			second := got(post(w, root, "two"))
			wantEqual(t, "posts", each(w.Pull(1).By("developer"), func(p fakehub.Post) int64 { return p.ID }), []int64{first.ID, second.ID})

			w.Inject(fakehub.Fault{Kind: fakehub.ServerError, On: "POST", Times: 3})
			wantErrorIs(t, errorOf(post(w, root, "three")), github.ErrUnavailable)
			wantMessage(t, errorOf(post(w, root, "")), "needs a key")
		})
	}
}

func TestReplyToADeletedComment(t *testing.T) {
	w := withPull(t)
	wantErrorIs(t, errorOf(w.client.Reply(t.Context(), 1, 404, "k", "Done.")), github.ErrNotFound)
}

func TestReviewPlacesWhatTheDiffShows(t *testing.T) {
	w := withPull(t)
	review := github.NewReview{Key: "r", Commit: w.head, Body: "Summary.", Notes: []github.Note{
		{Path: "app.txt", Line: 16, Body: "Before."}, {Path: "app.txt", Line: 17, Body: "First."}, {Path: "app.txt", Line: 23, Body: "Last."},
		{Path: "app.txt", Line: 24, Body: "After."}, {Path: "other.txt", Body: "Untouched."},
	}}
	got(w.client.Review(t.Context(), 1, review))
	posts := w.Pull(1).Posts
	wantEqual(t, "lines", each(posts, func(p fakehub.Post) int { return p.Line }), []int{0, 17, 23})
	wantEqual(t, "state", posts[0].State, github.ReviewCommented)
	wantText(t, posts[0].Body, "Summary.", "`app.txt:16`**\n\nBefore.", "After.", "`other.txt`**\n\nUntouched.")
	wantNoText(t, posts[0].Body, "First.")
	wantEqual(t, "all are ours", slices.ContainsFunc(w.snapshot().Feedback, func(f github.Feedback) bool { return !f.Ours }), false)

	w.push("moved on")
	review.Key = "late"
	got(w.client.Review(t.Context(), 1, review))
	late := w.Pull(1).Posts[3:]
	wantEqual(t, "a review of an older head", []any{len(late), late[0].Commit}, []any{1, review.Commit})
	wantText(t, late[0].Body, "First.", "Last.")
}

func TestReviewWhoseLinesVanishAsItIsPosted(t *testing.T) {
	w := withPull(t)
	review := github.NewReview{Key: "r", Commit: w.head, Notes: []github.Note{{Path: "app.txt", Line: 20, Body: "Here."}}}
	w.Inject(fakehub.Fault{Kind: fakehub.TooManyRequests, On: "POST"})
	client := got(github.Connect(t.Context(), w.repo(), github.Options{OnWait: func(github.Wait) { w.push("line 20") }}))
	got(client.Review(t.Context(), 1, review))
	wantText(t, w.Pull(1).Posts[0].Body, "Here.")
}

func TestReviewBesideAnUnsubmittedOne(t *testing.T) {
	w := withPull(t)
	w.As("developer").Review(1, fakehub.Unsubmitted, "Draft.")
	wantMessage(t, errorOf(w.client.Review(t.Context(), 1, github.NewReview{Key: "r", Commit: w.head})), "submit or discard the review that developer")
}

func TestRequestReview(t *testing.T) {
	w := withPull(t)
	for range 2 {
		wantErrorIs(t, w.client.RequestReview(t.Context(), 1, "reviewer", "Developer", "helper[bot]"), nil)
	}
	wantEqual(t, "requested", w.snapshot().Requested, []string{"reviewer"})
	wantEqual(t, "writes", w.served("requested_reviewers"), 1)
}

func TestRequestReviewPastThoseWhoCannotBeAsked(t *testing.T) {
	w := withPull(t)
	wantErrorIs(t, w.client.RequestReview(t.Context(), 1, "Copilot", "reviewer"), nil)
	wantEqual(t, "requested", w.snapshot().Requested, []string{"reviewer"})
}
