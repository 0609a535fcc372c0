package pullrequest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// reviewMark is in the key of every review that scrum posts.
const reviewMark = "-review-of-"

func isReviewFinding(item github.Feedback) bool {
	return strings.Contains(item.Marker, reviewMark)
}

// Compose turns what the reviewers found on someone's pull request into one review.
func (l *Loop) Compose(round sprints.Round) (github.NewReview, error) {
	state := l.Journal.State()
	review := github.NewReview{Key: key(state) + reviewMark + round.Head.Short(), Commit: round.Head}
	var elsewhere []verdicts.Finding
	for _, finding := range round.Findings() {
		finding.Text = l.Journal.Paths().Shorten(finding.Text)
		path, line, rest := finding.Place()
		if path == "" {
			elsewhere = append(elsewhere, finding)
			continue
		}
		body := github.Sanitize(fmt.Sprintf("**%s**: %s (%s)", finding.Severity, rest, finding.By))
		review.Notes = append(review.Notes, github.Note{Path: path, Line: line, Body: body})
	}
	body, err := l.Renderer.PullReview(state, round, elsewhere)
	review.Body = github.Sanitize(body)
	return review, err
}

// Post posts the review, once, and ends the journal's work.
func (l *Loop) Post(ctx context.Context, review github.NewReview, verdict verdicts.Verdict) error {
	state := l.Journal.State()
	return l.retryWhileDown(ctx, func() error {
		posted, err := l.Hub.Review(ctx, state.Pull("").Number, review)
		if err != nil {
			return err
		}
		note := fmt.Sprintf("The verdict is %s: %s", verdict, posted.URL)
		return l.Journal.Record(ctx, sprints.PullCleared{Commit: state.Tip, Outcome: sprints.PullReviewed, Note: note})
	})
}

// ChecksOf waits for what CI says of a commit that is under review.
func (l *Loop) ChecksOf(ctx context.Context, commit gitops.Hash) (pipeline.CheckResults, error) {
	for began := time.Now(); ; {
		checks, err := l.Hub.Checks(ctx, commit, nil)
		if err != nil {
			return nil, err
		}
		awaited := awaitedChecks(checks, true)
		if awaited == "" {
			return l.results(ctx, checks)
		}
		if err := l.pause(ctx, began, awaited); err != nil {
			return nil, err
		}
	}
}

// Preview shows a review as text.
func Preview(review github.NewReview) string {
	text := review.Body
	for _, note := range review.Notes {
		text += fmt.Sprintf("\nOn %s:%d\n%s\n", note.Path, note.Line, note.Body)
	}
	return text
}
