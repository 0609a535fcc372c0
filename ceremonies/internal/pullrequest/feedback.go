package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/templates"
)

const (
	// maxItems bounds one triage. The rest waits for the next.
	maxItems = 30
	// maxText bounds what is kept of one comment with its thread, in bytes.
	maxText = 16 << 10
)

// takeFeedback records what is new on a pull request, for the triage.
func (l *Loop) takeFeedback(ctx context.Context, id backlog.StoryID, pr github.Snapshot, o localState) error {
	var items []sprints.Feedback
	for _, said := range o.newComments(pr) {
		items = append(items, fromPerson(said, pr.Feedback))
	}
	for _, check := range o.newFailures(pr) {
		excerpt, err := l.Hub.Excerpt(ctx, check)
		if err != nil && !errors.Is(err, github.ErrNotFound) {
			return err
		}
		items = append(items, sprints.Feedback{Key: checkKey(pr, check), Kind: sprints.FailedCheck, From: check.Name, URL: check.URL, Text: excerpt})
	}
	return l.recordFeedback(ctx, id, items)
}

// checkLocally runs the checks on someone's pull request that has no CI, since
// nothing else has tested its head. One that fails is feedback.
func (l *Loop) checkLocally(ctx context.Context, pr github.Snapshot) (acted bool, err error) {
	state := l.Journal.State()
	if state.IsSprint() {
		return false, nil
	}
	results, err := l.Caller.Check(ctx, caller.Subject{Product: state.Product, Parent: state.Tip})
	failure, failed := results.Failure()
	if err != nil || !failed {
		return false, err
	}
	item := sprints.Feedback{Key: checkKey(pr, github.Check{Name: failure.Name}), Kind: sprints.FailedCheck, From: failure.Name, Text: "$ " + failure.Command + "\n" + failure.Output}
	if state.Pull("").Knows(item.Key) {
		return true, needsUser("", "%s has no CI, and here %s", pr.URL, templates.CheckFailure(failure))
	}
	return true, l.recordFeedback(ctx, "", []sprints.Feedback{item})
}

// recordFeedback numbers the items, and starts a round with them.
func (l *Loop) recordFeedback(ctx context.Context, id backlog.StoryID, items []sprints.Feedback) error {
	earlier := len(l.Journal.State().Pull(id).Feedback)
	items = items[:min(len(items), maxItems)]
	for i := range items {
		item := &items[i]
		item.ID = fmt.Sprintf("F%d", earlier+i+1)
		item.Text, item.URL = l.Secrets.Redact(item.Text), l.Secrets.Redact(item.URL)
		if len(item.Text) > maxText {
			item.Text = text.Head(item.Text, maxText) + "\n[cut]"
		}
	}
	return l.startRound(ctx, id, "the feedback from "+items[0].ID+" on", sprints.FeedbackSeen{Story: id, Items: items})
}

// fromPerson gives a comment its context: the code that it is on, and what
// those who may steer said before it in its thread.
func fromPerson(said github.Feedback, all []github.Feedback) sprints.Feedback {
	item := sprints.Feedback{
		Key: said.Key, Kind: sprints.Comment, From: said.Author.Login, Path: said.Path, Line: said.Line, URL: said.URL,
		Text: said.Body, Root: said.Root, Thread: string(said.Thread),
	}
	if said.Review == github.ReviewChangesRequested {
		item.Kind = sprints.RequestedChanges
	}
	if said.Kind != github.KindInline {
		return item
	}
	for _, earlier := range all[:slices.IndexFunc(all, func(f github.Feedback) bool { return f.Key == said.Key })] {
		if earlier.Kind == github.KindInline && earlier.Root == said.Root && (earlier.Author.MaySteer || earlier.Ours) {
			item.Text += fmt.Sprintf("\n\n[Earlier in this thread, by %s]\n%s", earlier.Author.Login, earlier.Body)
		}
	}
	if lines := strings.Split(said.Hunk, "\n"); said.Hunk != "" {
		item.Text += "\n\n[The code that it is on]\n" + strings.Join(lines[max(len(lines)-8, 0):], "\n")
	}
	return item
}
