package fakehub

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
)

// Unsubmitted is the state of a review that only its author can see.
const Unsubmitted github.ReviewState = "PENDING"

// Post is a comment, a review or an inline comment.
type Post struct {
	ID           int64
	Kind         github.Kind
	Author, Body string
	// State is a review's.
	State  github.ReviewState
	Commit gitops.Hash
	Path   string
	Line   int
	// Review is the review that an inline comment belongs to.
	Review int64
	// ReplyTo is the first comment of the thread, for the later ones.
	ReplyTo int64
	// Resolved is the thread's, and is on its first comment.
	Resolved bool
	Outdated bool
}

func (p Post) beginsThread() bool { return p.Kind == github.KindInline && p.ReplyTo == 0 }

// at is a second later for each id, so that posts sort as they were made.
func (p Post) at() time.Time { return epoch.Add(time.Duration(p.ID-firstID) * time.Second) }

func (h *Hub) post(it *item, post Post) Post {
	post.ID, post.Commit = h.newID(), it.Commit
	it.Posts = append(it.Posts, post)
	return post
}

func (it *item) post(id int64) *Post {
	if i := slices.IndexFunc(it.Posts, func(post Post) bool { return post.ID == id }); i >= 0 {
		return &it.Posts[i]
	}
	return nil
}

func (h *Hub) review(it *item, login string, state github.ReviewState, body string, notes ...github.Note) Post {
	review := h.post(it, Post{Kind: github.KindReview, Author: login, State: state, Body: body})
	for _, note := range notes {
		h.post(it, Post{Kind: github.KindInline, Author: login, Body: note.Body, Path: note.Path, Line: note.Line, Review: review.ID})
	}
	if state != Unsubmitted {
		it.Requested = slices.DeleteFunc(it.Requested, func(asked string) bool { return asked == login })
	}
	return review
}

// reply comes in a review of its own without a body, as on GitHub.
func (h *Hub) reply(it *item, login string, root Post, body string) Post {
	review := h.review(it, login, github.ReviewCommented, "")
	return h.post(it, Post{
		Kind: github.KindInline, Author: login, Body: body, Path: root.Path, Line: root.Line,
		Review: review.ID, ReplyTo: root.ID, Outdated: root.Outdated,
	})
}

// agePosts outdates the comments on files that a new head changed, and
// dismisses approvals where the rules say so.
func (h *Hub) agePosts(it *item) {
	dismiss := slices.ContainsFunc(h.rules(it), func(r *Rules) bool { return r.DismissStale })
	for i := range it.Posts {
		switch post := &it.Posts[i]; {
		case post.Kind == github.KindInline:
			post.Outdated = h.File(post.Commit, post.Path) != h.File(it.Commit, post.Path)
		case post.State == github.ReviewApproved && dismiss:
			post.State = github.ReviewDismissed
		}
	}
}

// visible returns the posts of a kind that the token's user can see.
func (h *Hub) visible(it *item, kind github.Kind) []Post {
	return slices.DeleteFunc(slices.Clone(it.Posts), func(post Post) bool {
		review := it.post(post.Review)
		unsubmitted := post.State == Unsubmitted || review != nil && review.State == Unsubmitted
		return post.Kind != kind || unsubmitted && post.Author != h.settings.Login
	})
}

func (h *Hub) changedFiles(it *item) []string {
	names := h.git("diff", "--name-only", "--no-renames", "-z", string(it.noted+"..."+it.Commit))
	return strings.FieldsFunc(names, func(c rune) bool { return c == 0 })
}

// patch returns the hunks of one file.
func (h *Hub) patch(it *item, path string) string {
	diff := h.git("--literal-pathspecs", "diff", "--no-renames", string(it.noted+"..."+it.Commit), "--", path)
	if _, hunks, ok := strings.Cut(diff, "\n@@"); ok {
		return "@@" + hunks
	}
	return ""
}

// shows reports whether the diff has that line of the head's file.
func (h *Hub) shows(it *item, path string, line int) bool {
	at := 0
	for text := range strings.Lines(h.patch(it, path)) {
		switch text[0] {
		case '@':
			_, newSide, _ := strings.Cut(text, "+")
			_, _ = fmt.Sscanf(newSide, "%d", &at)
		case '+', ' ':
			if at == line {
				return true
			}
			at++
		}
	}
	return false
}
