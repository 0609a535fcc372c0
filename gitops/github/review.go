package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	rest "github.com/google/go-github/v60/github"

	"github.com/scrum-cli/scrum/gitops"
)

// NewReview is a review to post. It neither approves nor requests changes,
// which GitHub refuses to a pull request's own author.
type NewReview struct {
	Key string
	// Commit is the head that was reviewed.
	Commit gitops.Hash
	Body   string
	Notes  []Note
}

// Note is a comment on one line of a file, counted from 1 in the reviewed commit.
type Note struct {
	Path string
	// Line is 0 for a comment on the whole file.
	Line int
	Body string
}

// Review posts one review, once per key. Notes on lines that the diff shows
// become inline comments; the others are listed in the body, as they all are
// if the head has moved.
func (c *Client) Review(ctx context.Context, number int, review NewReview) (Posted, error) {
	posted, err := post(ctx, c, c.path("pulls/%d/reviews", number), review.Key, func() (*rest.PullRequestReview, error) {
		shown, err := c.shownLines(ctx, number, review.Commit)
		if err != nil {
			return nil, err
		}
		request := review.request(shown)
		made, _, err := c.api.PullRequests.CreateReview(ctx, c.Repo.Owner, c.Repo.Name, number, request)
		// One comment that GitHub cannot place fails the whole review.
		if hasStatus(err, http.StatusUnprocessableEntity) && len(request.Comments) > 0 {
			made, _, err = c.api.PullRequests.CreateReview(ctx, c.Repo.Owner, c.Repo.Name, number, review.request(nil))
		}
		return made, err
	})
	return posted, c.failed(err, "review #%d", number)
}

func (r NewReview) request(shown map[string][]span) *rest.PullRequestReviewRequest {
	var body strings.Builder
	body.WriteString(r.Body)
	var inline []*rest.DraftReviewComment
	for i, note := range r.Notes {
		if !covers(shown[note.Path], note.Line) {
			fmt.Fprintf(&body, "\n\n%s\n\n%s", note.place(), note.Body)
			continue
		}
		inline = append(inline, &rest.DraftReviewComment{
			Path: &note.Path, Line: &note.Line, Side: new("RIGHT"), Body: new(mark(fmt.Sprintf("%s/%d", r.Key, i+1), note.Body)),
		})
	}
	// Without an event, the review would stay pending and unseen.
	return &rest.PullRequestReviewRequest{Event: new("COMMENT"), CommitID: new(string(r.Commit)), Body: new(mark(r.Key, body.String())), Comments: inline}
}

func (n Note) place() string {
	place := Sanitize(strings.NewReplacer("`", "'", "\n", " ").Replace(n.Path))
	if n.Line > 0 {
		place += ":" + strconv.Itoa(n.Line)
	}
	return "**`" + place + "`**"
}

// span is a run of lines in the new side of a diff.
type span struct{ first, count int }

func covers(spans []span, line int) bool {
	return slices.ContainsFunc(spans, func(s span) bool { return s.first <= line && line < s.first+s.count })
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// shownLines returns the lines that can take a comment, by path. GitHub lists the
// diff of the current head only, and of 3,000 files at most.
func (c *Client) shownLines(ctx context.Context, number int, commit gitops.Hash) (map[string][]span, error) {
	pull, err := c.Pull(ctx, number)
	if err != nil || pull.Head.Commit != commit {
		return nil, err
	}
	files, err := list[*rest.CommitFile](ctx, c, c.path("pulls/%d/files", number))
	shown := map[string][]span{}
	for _, file := range files {
		for _, hunk := range hunkHeader.FindAllStringSubmatch(file.GetPatch(), -1) {
			var s span
			s.first, _ = strconv.Atoi(hunk[1])
			s.count, _ = strconv.Atoi(cmp.Or(hunk[2], "1"))
			shown[file.GetFilename()] = append(shown[file.GetFilename()], s)
		}
	}
	return shown, err
}

// RequestReview asks people to review again. It leaves out those who are
// already asked, and those whom GitHub refuses: the author, bots, and anyone who has left.
func (c *Client) RequestReview(ctx context.Context, number int, logins ...string) error {
	pull, err := c.Pull(ctx, number)
	if err != nil {
		return err
	}
	wanted := slices.DeleteFunc(slices.Clone(logins), func(login string) bool {
		same := func(other string) bool { return strings.EqualFold(login, other) }
		return same(pull.Author) || slices.ContainsFunc(pull.Requested, same) || strings.HasSuffix(login, botSuffix)
	})
	if len(wanted) == 0 {
		return nil
	}
	_, _, err = c.api.PullRequests.RequestReviewers(ctx, c.Repo.Owner, c.Repo.Name, number, rest.ReviewersRequest{Reviewers: wanted})
	if hasStatus(err, http.StatusUnprocessableEntity) {
		// One name fails the whole request, and not every bot's login has the suffix.
		for _, login := range wanted {
			_, _, err = c.api.PullRequests.RequestReviewers(ctx, c.Repo.Owner, c.Repo.Name, number, rest.ReviewersRequest{Reviewers: []string{login}})
			if err != nil && !hasStatus(err, http.StatusUnprocessableEntity) {
				return c.failed(err, "ask %s to review #%d", login, number)
			}
		}
		return nil
	}
	return c.failed(err, "ask %s to review #%d", strings.Join(wanted, ", "), number)
}

// Decision says whether the reviews allow a pull request to merge.
type Decision string

// The decisions on a pull request.
const (
	// Approved means that the repository's requirements are met, which they may be with
	// no review at all.
	Approved         Decision = "approved"
	ReviewRequired   Decision = "review-required"
	ChangesRequested Decision = "changes-requested"
)

// ReviewerVerdict is a reviewer's latest verdict, and the commit that it was on. It outlives
// pushes: one on an older commit awaits a new review, not a new fix.
type ReviewerVerdict struct {
	Login string
	// Commit is empty if GitHub no longer has it.
	Commit gitops.Hash
}

// Approval holds the verdicts of the reviewers who may steer. Each list is sorted by login.
type Approval struct {
	Verdict   Decision
	Approvers []ReviewerVerdict
	Objectors []ReviewerVerdict
}

// approvalOf combines GitHub's decision with a count of its own: the first knows
// classic protection and code owners, but can be null under rulesets.
func approvalOf(reviews []*rest.PullRequestReview, d details, rules Rules, head gitops.Hash) Approval {
	last := map[string]*rest.PullRequestReview{}
	for _, review := range reviews {
		if author := d.authors[loginOf(review.User)]; author.MaySteer && ReviewState(review.GetState()) != ReviewCommented {
			last[author.Login] = review
		}
	}
	approval := Approval{Verdict: Approved}
	for _, login := range slices.Sorted(maps.Keys(last)) {
		verdict := ReviewerVerdict{Login: login, Commit: gitops.Hash(last[login].GetCommitID())}
		switch ReviewState(last[login].GetState()) {
		case ReviewApproved:
			approval.Approvers = append(approval.Approvers, verdict)
		case ReviewChangesRequested:
			approval.Objectors = append(approval.Objectors, verdict)
		}
	}
	onHead := slices.ContainsFunc(approval.Approvers, func(s ReviewerVerdict) bool { return s.Commit == head })
	switch decision := d.state.ReviewDecision; {
	case len(approval.Objectors) > 0 || decision == "CHANGES_REQUESTED":
		approval.Verdict = ChangesRequested
	case decision == "REVIEW_REQUIRED", len(approval.Approvers) < rules.Approvals, decision == "" && rules.ApproveLastPush && !onHead:
		approval.Verdict = ReviewRequired
	}
	return approval
}
