package steer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/templates"
)

// HandInOptions say what the user hands in.
type HandInOptions struct {
	Story backlog.StoryID
	// Revision is by default the branch that the story was taken to.
	Revision string
	// Note is for the reviewers.
	Note string
	// Declared are the existing tests and check scripts that the user asks to change.
	Declared []string
}

// report is what stands in for an implementer's.
func (o HandInOptions) report() string {
	lines := []string{o.Note, ""}
	for _, path := range o.Declared {
		lines = append(lines, fmt.Sprintf("- DECLARE: %s — The user changed it on purpose.", templates.Line(path)))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// HandIn records the user's commit as the claim of a story that they took over.
// The driver then judges it as it does an implementer's.
func HandIn(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts HandInOptions) (sprints.State, error) {
	report := opts.report()
	action := user.Action{Texts: []*string{&report}, Stories: []*backlog.StoryID{&opts.Story}}
	return changePlan(ctx, repo, id, action, func(state sprints.State) (_ sprints.Fact, err error) {
		// The rules are asked first, since their reason says more than that of a missing branch.
		handedIn := sprints.StoryHandedIn{Story: opts.Story, Commit: state.Tip, Report: report}
		if _, err := state.After(handedIn); err != nil {
			return nil, err
		}
		story := state.Story(opts.Story)
		if handedIn.Commit, err = commitToHandIn(ctx, repo, story, opts.Revision); err != nil {
			return nil, err
		}
		isNew, err := admit(ctx, repo, state, handedIn.Commit)
		if err == nil && !isNew {
			err = sprints.Refuse("%s adds no commit to %s: commit your work on %s, and hand it in then", handedIn.Commit.Short(), state.Branch, story.UserWork.Branch)
		}
		return handedIn, err
	})
}

func commitToHandIn(ctx context.Context, repo *gitops.Repository, story *sprints.Story, revision string) (gitops.Hash, error) {
	if revision != "" {
		commit, err := repo.Resolve(ctx, revision)
		if errors.Is(err, gitops.ErrNotFound) {
			return "", fmt.Errorf("unknown revision %.80q: name a branch or a commit of this repository", revision)
		}
		return commit, err
	}
	commit, err := repo.ReadRef(ctx, gitops.BranchRef(story.UserWork.Branch))
	if err == nil && commit == "" {
		err = sprints.Refuse("the branch %s does not exist: name the commit, as in `scrum lane hand-in %s HEAD`", story.UserWork.Branch, story.ID)
	}
	return commit, err
}

// admit reports whether a commit of the user's has anything that the sprint lacks. It
// refuses one that a fleet would be the first to push.
func admit(ctx context.Context, repo *gitops.Repository, state sprints.State, commit gitops.Hash) (isNew bool, _ error) {
	if known, err := repo.IsAncestor(ctx, commit, state.Tip); err != nil || known {
		return false, err
	}
	return true, runner.RefuseUnpushed(ctx, repo, state, gitops.Range{From: state.Tip, To: commit})
}

// withUsersWork has an answer that gives a story back bring along what the user committed on its branch.
func withUsersWork(ctx context.Context, repo *gitops.Repository, state sprints.State, facts []sprints.Fact) ([]sprints.Fact, error) {
	if len(facts) == 0 {
		return nil, nil
	}
	answer, isAnswer := facts[0].(sprints.Answered)
	if !isAnswer || !sprints.GivesBack(state, answer) {
		return facts, nil
	}
	commit, err := repo.ReadRef(ctx, gitops.BranchRef(state.Story(answer.Story).UserWork.Branch))
	if err != nil || commit == "" {
		return facts, err
	}
	if isNew, err := admit(ctx, repo, state, commit); err != nil || !isNew {
		return facts, err
	}
	answer.Work = commit
	return slices.Concat([]sprints.Fact{answer}, facts[1:]), nil
}
