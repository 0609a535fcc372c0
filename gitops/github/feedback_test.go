package github_test

import (
	"fmt"
	"testing"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/fakehub"
)

func TestFeedbackFromTheThreeLists(t *testing.T) {
	w := withPull(t)
	reviewed := w.head
	w.As("reviewer").Comment(1, "First.")
	root := w.As("reviewer").Inline(1, "app.txt", 20, "Second.")
	w.As("maintainer").Reply(1, root, "Third.")
	w.As("reviewer").Review(1, github.ReviewChangesRequested, "Fourth.")
	w.As("maintainer").Review(1, github.ReviewApproved, "")
	w.As("developer").Review(1, fakehub.Unsubmitted, "Draft.", github.Note{Path: "app.txt", Line: 20, Body: "Draft."})
	items := w.snapshot().Feedback
	wantEqual(t, "items", each(items, func(f github.Feedback) string { return fmt.Sprint(f.Kind, " ", f.Body, f.Review) }),
		[]string{"comment First.", "inline Second.", "inline Third.", "review Fourth.CHANGES_REQUESTED"})
	reply := items[2]
	wantEqual(t, "the reply", []any{reply.Path, reply.Line, reply.Root, reply.Thread, reply.Commit, reply.Outdated},
		[]any{"app.txt", 20, root, items[1].Thread, reviewed, false})

	for range 2 {
		wantErrorIs(t, w.client.Resolve(t.Context(), reply.Thread), nil)
	}
	wantEqual(t, "resolved", each(w.snapshot().Feedback, func(f github.Feedback) bool { return f.Resolved }), []bool{false, true, true, false})
	wantErrorIs(t, w.client.Resolve(t.Context(), "none"), github.ErrNotFound)

	w.push("fixed")
	w.As("reviewer").Edit(1, items[0].ID, "First, edited.")
	later := w.snapshot().Feedback
	wantEqual(t, "outdated", []any{later[1].Outdated, later[1].Line}, []any{true, 20})
	for i, item := range later {
		wantEqual(t, item.Body+" keeps its key", item.Key == items[i].Key, i != 0)
	}
}

func TestWhoMaySteer(t *testing.T) {
	w := withPull(t)
	want := []github.Author{
		{Login: "maintainer", MaySteer: true}, {Login: "reviewer", MaySteer: true}, {Login: "stranger"},
		{Login: "helper[bot]", Bot: true, MaySteer: true}, {Login: "other[bot]", Bot: true}, {Login: "helper"},
	}
	for _, author := range want {
		w.As(author.Login).Comment(1, "Do this.")
	}
	w.Inject(fakehub.Fault{Kind: fakehub.ServerError, On: "/permission", Times: 4})
	wantErrorIs(t, errorOf(w.client.Snapshot(t.Context(), 1)), github.ErrUnavailable)
	wantEqual(t, "authors", each(w.snapshot().Feedback, func(f github.Feedback) github.Author { return f.Author }), want)

	w.Configure(func(s *fakehub.Settings) { delete(s.Permissions, "reviewer") })
	w.As("reviewer").Comment(1, "And this.")
	wantEqual(t, "after losing access", w.snapshot().Feedback[len(want)].Author.MaySteer, false)
}

func TestOursNeedsLoginAndMarker(t *testing.T) {
	w := withPull(t, login("github-actions[bot]"))
	const key = "round 1 --> é"
	got(w.client.Comment(t.Context(), 1, key, "Done."))
	posted := w.Pull(1).Posts[0].Body
	w.As("github-actions[bot]").Comment(1, "The same login, without a marker.")
	w.As("stranger").Comment(1, posted)
	w.As("reviewer").Comment(1, "> "+posted+"\n\nNot quite.")
	w.As("reviewer").Comment(1, github.Sanitize(posted))
	w.As("developer").Comment(1, posted) // An earlier driver, under another login.
	items := w.snapshot().Feedback
	wantEqual(t, "ours", each(items, func(f github.Feedback) bool { return f.Ours }), []bool{true, false, false, false, false, true})
	wantEqual(t, "our post", []string{items[0].Marker, items[0].Body}, []string{key, "Done."})
}
