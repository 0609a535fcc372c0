package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// followHead deals with a head that is not the one that was pushed. It does
// nothing where GitHub's API only lags behind its git server.
func (l *Loop) followHead(ctx context.Context, id backlog.StoryID, commit gitops.Hash) (acted bool, err error) {
	state := l.Journal.State()
	branch, pull := state.Delivery.Head, state.Pull(id)
	if id != "" {
		branch = storyBranch(state, id)
	}
	theirs, err := l.remoteHead(ctx, branch)
	if err != nil || theirs == pull.Pushed {
		return false, err
	}
	if err := l.allowed(theirs); err != nil {
		return false, err
	}
	rewound := theirs == ""
	if !rewound {
		if rewound, err = l.Repo.IsAncestor(ctx, theirs, pull.Pushed); err != nil {
			return false, err
		}
	}
	switch {
	case id == "" && theirs != "" && !state.IsSprint():
		// Nothing of ours is unpushed, and the branch is its author's to rewrite.
		return true, l.Queue.Follow(ctx, theirs)
	case rewound:
		return true, l.commitsRemoved(id, branch)
	case id != "":
		return true, l.mergeIntoStory(ctx, id, theirs)
	default:
		return true, l.offer(ctx, id, commit)
	}
}

// allowed returns a stop for a fork's commit that the user has not allowed.
// Anyone may own the fork, and the flag was given for the code that was there then.
func (l *Loop) allowed(theirs gitops.Hash) error {
	state := l.Journal.State()
	if state.Delivery.Fork == "" || theirs == l.AllowedHead {
		return nil
	}
	return needsUser("", "Someone has pushed to the fork, and %s is now at %s. Read what changed: it would run here with your rights.", state.Pull("").URL, theirs.Short())
}

func (l *Loop) commitsRemoved(id backlog.StoryID, branch string) error {
	pull := l.Journal.State().Pull(id)
	return needsUser(id, "Someone took commits off the branch of %s. To put them back: git push %s %s:refs/heads/%s", pull.URL, l.Hub.Remote.Name, pull.Pushed, branch)
}

// startOver follows a branch that its author rewrote while fixes were being made,
// and has them made again. To push them would bring the old commits back.
func (l *Loop) startOver(ctx context.Context, theirs gitops.Hash) error {
	state := l.Journal.State()
	if err := l.startRound(ctx, "", "the rewritten head "+theirs.Short()); err != nil {
		return err
	}
	var (
		story *sprints.Story
		tasks []string
	)
	for _, item := range state.Pull("").Unsettled() {
		if fixer := state.Story(item.Triage.Story); fixer != nil && !fixer.Dropped {
			story = fixer
			tasks = append(tasks, task(item.Triage.Text, item))
		}
	}
	if story == nil {
		return l.Queue.Follow(ctx, theirs)
	}
	reason := fmt.Sprintf("The pull request's author rewrote its branch, so the fix in %s was not pushed. "+
		"Make it again on the new head, and bring none of the old commits back.\n\n%s", story.Round().Head, brief(tasks))
	return l.Queue.Follow(ctx, theirs, sendBack(story.ID, reason, ""))
}

// mergeBase brings in a base that conflicts, or that the rules want merged. It
// does nothing where GitHub's status is out of date.
func (l *Loop) mergeBase(ctx context.Context, id backlog.StoryID, pr github.Snapshot) (acted bool, err error) {
	base, err := l.movedBase(ctx, pr)
	if err != nil || base == "" {
		return false, err
	}
	if id == "" {
		return true, l.takeInBase(ctx, pr.Base.Name, base)
	}
	if err := l.followBranch(ctx); err != nil {
		return false, err
	}
	reason := fmt.Sprintf("The story conflicts with the sprint branch. Run `git merge %s`, make both sides work together, and commit.", l.Journal.State().Branch)
	state := l.Journal.State()
	rejection := pipeline.Rejection{Step: pipeline.StepPull, Reason: reason, Overtaken: state.Overtaken(state.Story(id))}
	return true, l.startRound(ctx, id, "a conflict with "+base.Short(), sprints.SentBack{Story: id, Rejection: rejection})
}

// takeInBase merges the base of the sprint's pull request, which cannot go on without it.
func (l *Loop) takeInBase(ctx context.Context, branch string, base gitops.Hash) error {
	origin := branch + ", which has moved on"
	if !l.Journal.State().IsSprint() {
		return l.mergeIntoSprint(ctx, base, origin)
	}
	rejection, err := l.takeIn(ctx, base, origin)
	if rejection == nil {
		return err
	}
	checked := l.Queue.RejectedBase(branch, base, rejection)
	if checked.Spec == nil {
		return needsUser("", "%s", checked.Check)
	}
	return l.Journal.Record(ctx, checked)
}

// tryBase checks the merge with a base that has moved since CI ran, and brings
// the base in only if that is broken: a push would cost the approvals.
func (l *Loop) tryBase(ctx context.Context, pr github.Snapshot) (acted bool, err error) {
	base, err := l.movedBase(ctx, pr)
	if err != nil || base == "" {
		return false, err
	}
	state := l.Journal.State()
	if last := state.BaseCheck; last.Commit == base && last.Product == state.Product && last.Outcome != sprints.BaseBroken {
		return false, nil
	}
	checked, err := l.Queue.CheckBase(ctx, pr.Base.Name, base)
	switch {
	case err != nil:
		return false, err
	case checked.Spec != nil:
		return true, l.startRound(ctx, "", fmt.Sprintf("%s, which has moved on (%s)", pr.Base.Name, base.Short()), checked)
	case checked.Check.Outcome == sprints.BaseBroken:
		return false, needsUser("", "%s", checked.Check)
	default:
		return false, l.Journal.Record(ctx, checked)
	}
}

// movedBase returns the tip of a pull request's base, or "" if the head has it.
func (l *Loop) movedBase(ctx context.Context, pr github.Snapshot) (gitops.Hash, error) {
	base, err := l.Hub.Fetch(ctx, gitops.BranchRef(pr.Base.Name))
	if err != nil || base == "" {
		return "", err
	}
	if merged, err := l.Repo.IsAncestor(ctx, base, pr.Head.Commit); err != nil || merged {
		return "", err
	}
	return base, nil
}

// mergeIntoSprint merges a commit from outside into the sprint branch, through the queue.
// What conflicts or turns red goes to the story that owns it, or to a new lane.
func (l *Loop) mergeIntoSprint(ctx context.Context, commit gitops.Hash, origin string) error {
	rejection, err := l.takeIn(ctx, commit, origin)
	if rejection == nil {
		return err
	}
	work := fmt.Sprintf("The branch has to take in %s, but %s\n\nRun `git merge %s`, make both sides work together, and commit. Keep what each side meant to do.", origin, rejection, commit)
	owner, err := l.owner(ctx, rejection.Conflicts)
	if err != nil {
		return err
	}
	if owner != "" {
		return l.Journal.Record(ctx, sendBack(owner, work, commit))
	}
	added := newLane(l.Journal.State(), "Merge "+origin, backlog.Chore, work, commit.Short()+" is merged in, and the changes of both sides work.")
	added.Design, added.Incoming = &sprints.Design{Report: "There is no design: the story is the merge."}, commit
	return l.Journal.Record(ctx, added)
}

// takeIn counts a round, and has the queue merge the commit. It returns the rejection, if that fails.
func (l *Loop) takeIn(ctx context.Context, commit gitops.Hash, origin string) (*mergequeue.Rejection, error) {
	if err := l.startRound(ctx, "", fmt.Sprintf("%s (%s)", origin, commit.Short())); err != nil {
		return nil, err
	}
	err := l.Queue.TakeIn(ctx, commit, origin)
	if rejection, rejected := errors.AsType[*mergequeue.Rejection](err); rejected {
		return rejection, nil
	}
	return nil, err
}

// mergeIntoStory has a story's implementer merge what someone pushed to its pull request.
func (l *Loop) mergeIntoStory(ctx context.Context, id backlog.StoryID, theirs gitops.Hash) error {
	reason := fmt.Sprintf("Someone pushed commits to the story's pull request. Run `git merge %s`, keep what they meant to do, and commit.", theirs)
	return l.startRound(ctx, id, "the commits up to "+theirs.Short(), sendBack(id, reason, ""))
}

// owner returns the one landed story that changed any of the files, or "".
// A journal with a single lane has no other.
func (l *Loop) owner(ctx context.Context, paths []string) (backlog.StoryID, error) {
	state := l.Journal.State()
	var owners []backlog.StoryID
	for _, story := range state.Stories.Delivered() {
		owns := !state.IsSprint()
		for _, round := range story.Landings() {
			changes, err := l.Repo.Changes(ctx, round.Claim.Base, round.Claim.Commit)
			if err != nil {
				return "", err
			}
			owns = owns || slices.ContainsFunc(changes, func(c gitops.Change) bool { return slices.Contains(paths, c.Path) })
		}
		if owns {
			owners = append(owners, story.ID)
		}
	}
	if len(owners) != 1 {
		return "", nil
	}
	return owners[0], nil
}

func sendBack(id backlog.StoryID, reason string, incoming gitops.Hash) sprints.Fact {
	return sprints.SentBack{Story: id, Rejection: pipeline.Rejection{Step: pipeline.StepPull, Reason: reason}, Incoming: incoming}
}
