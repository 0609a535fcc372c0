package github

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	rest "github.com/google/go-github/v60/github"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// Kind is which of a pull request's three lists an item of feedback is in.
type Kind string

// The kinds of feedback.
const (
	// KindReview is the body of a review.
	KindReview Kind = "review"
	// KindInline is a comment on the diff, or a reply to one.
	KindInline Kind = "inline"
	// KindComment is a comment in the conversation.
	KindComment Kind = "comment"
)

// ReviewState is what a review says of the pull request as a whole.
type ReviewState string

// The states of a review that has been submitted.
const (
	ReviewApproved         ReviewState = "APPROVED"
	ReviewChangesRequested ReviewState = "CHANGES_REQUESTED"
	ReviewCommented        ReviewState = "COMMENTED"
	ReviewDismissed        ReviewState = "DISMISSED"

	reviewPending ReviewState = "PENDING"
)

// ThreadID names a thread of inline comments.
type ThreadID string

// Feedback is one thing that somebody wrote on a pull request.
type Feedback struct {
	// Key is the kind, the id and a hash of the body, as in "inline-17-9f86d081".
	// An edit gives a new Key, and nothing else does.
	Key    string
	Kind   Kind
	ID     int64
	Author Author
	// Body is without the marker, if the item is Ours.
	Body string
	URL  string
	At   time.Time
	// Ours is set for a post of this program's: it has a marker, and is from
	// the token's login or from someone who may steer.
	Ours bool
	// Marker is the key that an item of Ours was posted with.
	Marker string

	// Review is the state of a review.
	Review ReviewState
	// Commit is what a review or an inline comment was written on, if GitHub
	// still has it.
	Commit gitops.Hash

	// The rest is for inline comments.
	Path string
	// Line is in the head; in Commit if Outdated; and 0 for the whole file.
	Line     int
	Outdated bool
	// Hunk is the part of the diff that ends at the line.
	Hunk string
	// Root is the ID of the thread's first comment, which replies go to.
	Root     int64
	Thread   ThreadID
	Resolved bool
}

// conversation is the three lists, without reviews that have not been submitted.
type conversation struct {
	Reviews  []*rest.PullRequestReview
	Inline   []*rest.PullRequestComment
	Comments []*rest.IssueComment
}

func (c *Client) conversation(ctx context.Context, number int) (conv conversation, err error) {
	if conv.Reviews, err = list[*rest.PullRequestReview](ctx, c, c.path("pulls/%d/reviews", number)); err != nil {
		return conv, c.failed(err, "read the reviews of #%d", number)
	}
	if conv.Inline, err = list[*rest.PullRequestComment](ctx, c, c.path("pulls/%d/comments", number)); err != nil {
		return conv, c.failed(err, "read the inline comments of #%d", number)
	}
	if conv.Comments, err = list[*rest.IssueComment](ctx, c, c.path("issues/%d/comments", number)); err != nil {
		return conv, c.failed(err, "read the comments of #%d", number)
	}
	// The token's own user sees the review that they are still writing.
	conv.Reviews = slices.DeleteFunc(conv.Reviews, func(review *rest.PullRequestReview) bool {
		return ReviewState(review.GetState()) == reviewPending
	})
	// A comment whose review came after the first list waits for the next poll,
	// so that a review is always seen whole.
	submitted := map[int64]bool{0: true}
	for _, review := range conv.Reviews {
		submitted[review.GetID()] = true
	}
	conv.Inline = slices.DeleteFunc(conv.Inline, func(comment *rest.PullRequestComment) bool {
		return !submitted[comment.GetPullRequestReviewID()]
	})
	return conv, nil
}

// authorsOf asks for the permission of everyone who has written.
func (c *Client) authorsOf(ctx context.Context, conv conversation) (authors, error) {
	users := slices.Concat(
		immutable.Map(conv.Reviews, (*rest.PullRequestReview).GetUser),
		immutable.Map(conv.Inline, (*rest.PullRequestComment).GetUser),
		immutable.Map(conv.Comments, (*rest.IssueComment).GetUser),
	)
	known := authors{}
	for _, user := range users {
		if _, err := c.author(ctx, user, known); err != nil {
			return nil, err
		}
	}
	return known, nil
}

// feedback lists the conversation, oldest first.
func (c *Client) feedback(conv conversation, d details) []Feedback {
	var items []Feedback
	for _, review := range conv.Reviews {
		item := c.item(KindReview, review, review.GetSubmittedAt(), d.authors)
		item.Review, item.Commit = ReviewState(review.GetState()), gitops.Hash(review.GetCommitID())
		if review.GetBody() != "" || item.Review == ReviewChangesRequested {
			items = append(items, item)
		}
	}
	threads := threadsByRoot(conv.Inline, d.state.ReviewThreads.Nodes)
	for _, comment := range conv.Inline {
		item := c.item(KindInline, comment, comment.GetCreatedAt(), d.authors)
		item.Commit = gitops.Hash(comment.GetOriginalCommitID())
		item.Path = comment.GetPath()
		item.Hunk = comment.GetDiffHunk()
		item.Line = cmp.Or(comment.GetLine(), comment.GetOriginalLine())
		item.Root = cmp.Or(comment.GetInReplyTo(), item.ID)
		thread := threads[item.Root]
		item.Thread, item.Resolved = thread.ID, thread.IsResolved
		item.Outdated = thread.IsOutdated || comment.Line == nil && item.Line != 0
		items = append(items, item)
	}
	for _, comment := range conv.Comments {
		items = append(items, c.item(KindComment, comment, comment.GetCreatedAt(), d.authors))
	}
	slices.SortStableFunc(items, func(a, b Feedback) int { return a.At.Compare(b.At) })
	return items
}

func (c *Client) item(kind Kind, wire postable, at rest.Timestamp, known authors) Feedback {
	digest := sha256.Sum256([]byte(wire.GetBody()))
	item := Feedback{
		Key: fmt.Sprintf("%s-%d-%x", kind, wire.GetID(), digest[:4]), Kind: kind, ID: wire.GetID(),
		Author: known[loginOf(wire.GetUser())], Body: wire.GetBody(), URL: wire.GetHTMLURL(), At: at.Time,
	}
	if key, body := unmark(item.Body); key != "" && c.trustsMarkerFrom(item.Author) {
		item.Ours, item.Marker, item.Body = true, key, body
	}
	return item
}

// threadsByRoot joins GraphQL's threads to REST's comments.
func threadsByRoot(comments []*rest.PullRequestComment, threads []thread) map[int64]thread {
	roots := map[string]int64{}
	for _, comment := range comments {
		roots[comment.GetNodeID()] = cmp.Or(comment.GetInReplyTo(), comment.GetID())
	}
	joined := map[int64]thread{}
	for _, thread := range threads {
		for _, first := range thread.Comments.Nodes {
			joined[roots[first.ID]] = thread
		}
	}
	return joined
}
