package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// reply tells the authors of the feedback what came of it, resolves the threads
// that were fixed, and asks for review again once nothing else is owed.
func (l *Loop) reply(ctx context.Context, id backlog.StoryID, items []sprints.Point) error {
	if len(items) == 0 {
		return nil
	}
	if err := l.Share(ctx); err != nil {
		return err
	}
	state := l.Journal.State()
	pull := state.Pull(id)
	// A driver that died may have done some of this.
	pr, err := l.Hub.Snapshot(ctx, pull.Number)
	if err != nil {
		return err
	}
	var (
		facts     []sprints.Fact
		reviewers []string
	)
	for _, item := range items {
		facts = append(facts, sprints.FeedbackSettled{Story: id, Item: item.ID})
		if item.Kind == sprints.FailedCheck {
			continue
		}
		item.Triage.Text = l.Journal.Paths().Shorten(item.Triage.Text)
		text, fixed := response(state, item)
		if err := l.post(ctx, state, pull.Number, item, text, fixed && !isResolved(pr, item)); err != nil {
			return err
		}
		if fixed {
			reviewers = append(reviewers, item.From)
		}
	}
	if len(items) == len(pull.Unsettled()) && pr.State == github.StateOpen {
		if err := l.Hub.RequestReview(ctx, pr.Number, toAskAgain(pr, reviewers, pull.Pushed)...); err != nil {
			return err
		}
	}
	return l.Journal.Record(ctx, facts...)
}

// response is what to say to a piece of feedback, if anything.
func response(state sprints.State, item sprints.Point) (text string, fixed bool) {
	story := state.Story(item.Triage.Story)
	switch {
	case story == nil:
		return github.Sanitize(item.Triage.Text), false
	case story.Dropped:
		return "This was not done: the work on it was dropped.", false
	}
	// The first round to pass after the feedback dealt with it, unless the pull request sent that back unpushed.
	fix := story.Round()
	passed := func(r sprints.Round) bool {
		return r.Landing != "" && (r.Setback == nil || r.Setback.Step != pipeline.StepPull)
	}
	if i := slices.IndexFunc(story.Rounds[item.Round:], passed); i >= 0 {
		fix = story.Rounds[item.Round+i]
	}
	return fmt.Sprintf("Done in %s: %s", fix.Head, github.Sanitize(item.Triage.Text)), true
}

func (l *Loop) post(ctx context.Context, state sprints.State, number int, item sprints.Point, text string, resolve bool) (err error) {
	once := key(state, "reply", number, item.ID)
	switch {
	case text == "":
		return nil
	case item.Root == 0:
		_, err = l.Hub.Comment(ctx, number, once, fmt.Sprintf("On [what %s wrote](%s):\n\n%s", github.Sanitize(item.From), item.URL, text))
	default:
		_, err = l.Hub.Reply(ctx, number, item.Root, once, text)
		if err == nil && resolve && item.Thread != "" {
			err = l.Hub.Resolve(ctx, github.ThreadID(item.Thread))
		}
	}
	if errors.Is(err, github.ErrNotFound) {
		// Its author has deleted the comment.
		return nil
	}
	return err
}

func isResolved(pr github.Snapshot, item sprints.Point) bool {
	return slices.ContainsFunc(pr.Feedback, func(f github.Feedback) bool { return f.Root == item.Root && f.Resolved })
}

// toAskAgain lists those whose feedback was fixed and those who object, less any who have approved the head.
func toAskAgain(pr github.Snapshot, heard []string, head gitops.Hash) []string {
	reviewers := slices.Concat(heard, logins(pr.Approval.Objectors))
	slices.Sort(reviewers)
	return slices.DeleteFunc(slices.Compact(reviewers), func(login string) bool {
		return slices.Contains(pr.Approval.Approvers, github.ReviewerVerdict{Login: login, Commit: head})
	})
}
