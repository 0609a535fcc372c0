package pullrequest

import (
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
)

// Retire ends the pull requests of the stories that have landed or were
// dropped, and brings the sprint branch on GitHub up to date.
func (l *Loop) Retire(ctx context.Context) error {
	return l.patiently(ctx, func() error {
		l.retiring.Lock()
		defer l.retiring.Unlock()
		state := l.Journal.State()
		for _, story := range state.Stories {
			if !story.Unfinished() && state.Pull(story.ID).Number != 0 {
				if err := l.retire(ctx, story); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (l *Loop) retire(ctx context.Context, story *sprints.Story) error {
	state := l.Journal.State()
	pull := state.Pull(story.ID)
	pr, err := l.Hub.Pull(ctx, pull.Number)
	if err != nil {
		return err
	}
	if pr.State == github.StateMerged && pr.MergeCommit != story.Round().Landing && pr.MergeCommit != pull.Pushed {
		if err := l.Journal.Record(ctx, sprints.PullRetired{Story: story.ID, Merged: mergedBy(pr)}); err != nil {
			return err
		}
		return l.followBranch(ctx)
	}
	if err := l.followBranch(ctx); err != nil {
		return err
	}
	// GitHub marks a pull request as merged by itself once its head is on its base.
	landed, err := l.Repo.IsAncestor(ctx, pull.Pushed, l.Journal.State().Tip)
	if err != nil {
		return err
	}
	if !landed && pr.State == github.StateOpen {
		why := "The story was dropped."
		if story.Completion() == sprints.ByHand {
			why = "The story was resolved by hand."
		} else if landing := story.Round().Landing; landing != "" {
			why = fmt.Sprintf("This has landed on the sprint branch, as %s.", landing)
		}
		if _, err := l.Hub.Comment(ctx, pull.Number, key(state, "retire", pull.Number), why); err != nil {
			return err
		}
		if err := l.Hub.ClosePull(ctx, pull.Number); err != nil {
			return err
		}
	}
	return l.Journal.Record(ctx, sprints.PullRetired{Story: story.ID})
}

// followBranch takes in what is on GitHub's sprint branch, and pushes ours.
func (l *Loop) followBranch(ctx context.Context) error {
	for range maxPushes {
		// A lane that is merging those commits has to land first.
		if slices.ContainsFunc(l.Journal.State().Stories, func(s *sprints.Story) bool { return s.Incoming != "" && s.Unfinished() }) {
			return nil
		}
		if head, err := l.pushTip(ctx); err != nil || head != "" {
			return err
		}
	}
	return fmt.Errorf("%w: the sprint branch there keeps moving", gitops.ErrUnreachable)
}

const maxPushes = 5
