package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// maxPushes bounds the tries at a push that others keep getting ahead of.
const maxPushes = 5

// maxTitle is below GitHub's limit of 256 characters.
const maxTitle = 120

// offer pushes a commit to its pull request, and opens that if there is none.
// Where someone else's commits are in the way, it starts to merge them.
func (l *Loop) offer(ctx context.Context, id backlog.StoryID, commit gitops.Hash) error {
	state := l.Journal.State()
	if number := state.Pull(id).Number; number != 0 {
		pr, err := l.Hub.Pull(ctx, number)
		if err != nil {
			return err
		}
		if pr.State != github.StateOpen {
			return l.ended(ctx, id, commit, pr)
		}
	}
	var (
		head gitops.Hash
		err  error
	)
	if id == "" {
		head, err = l.pushTip(ctx)
	} else {
		head, err = l.pushStory(ctx, id, commit)
	}
	if err != nil || head == "" {
		return err
	}
	facts, err := l.describe(ctx, state, id)
	if err != nil {
		return err
	}
	return l.Journal.Record(ctx, append(facts, sprints.PullPushed{Story: id, Commit: commit, Head: head})...)
}

// pushTip pushes the sprint branch, and returns "" if it first had to take in what is there.
func (l *Loop) pushTip(ctx context.Context) (gitops.Hash, error) {
	l.pushing.Lock()
	defer l.pushing.Unlock()
	state := l.Journal.State()
	remote, err := l.compare(ctx, state.Pull(""), state.Delivery.Head, state.Tip)
	switch {
	case err != nil:
		return "", err
	case !remote.ahead && !remote.lost:
		return l.push(ctx, state.Delivery.Head, state.Tip)
	case state.Pull("").Number == 0 && state.Delivery.Mode != sprints.StoryPulls:
		return "", needsUser("", "%s already has a branch %s, with commits that are not the sprint's. Rename or delete it there.", l.Hub.Repo, state.Delivery.Head)
	}
	switch err := l.allowed(remote.head); {
	case err != nil:
		return "", err
	case remote.lost && !state.IsSprint() && state.Delivery.Mode == sprints.SprintPull:
		return "", l.startOver(ctx, remote.head)
	case remote.lost && (!remote.ahead || !state.IsSprint()):
		return "", l.commitsRemoved("", state.Delivery.Head)
	default:
		return "", l.mergeIntoSprint(ctx, remote.head, originOf(state))
	}
}

// originOf says where commits on the remote sprint branch come from.
func originOf(state sprints.State) string {
	if len(state.MergedElsewhere) > 0 {
		return strings.Join(state.MergedElsewhere, "; ")
	}
	return "commits that someone pushed to " + state.Delivery.Head
}

func (l *Loop) pushStory(ctx context.Context, id backlog.StoryID, commit gitops.Hash) (gitops.Hash, error) {
	state := l.Journal.State()
	// The pull request shows the story alone only if its base is up to date. If
	// others' commits are in the way of that, the next landing takes them in.
	base, err := l.compare(ctx, state.Pull(""), state.Delivery.Head, state.Tip)
	if err == nil && !base.lost {
		_, err = l.push(ctx, state.Delivery.Head, state.Tip)
	}
	if err != nil {
		return "", err
	}
	head, err := l.fastForwardHead(ctx, state.Pull(id).Pushed, commit)
	if err != nil {
		return "", err
	}
	branch := storyBranch(state, id)
	switch remote, err := l.compare(ctx, state.Pull(id), branch, head); {
	case err != nil:
		return "", err
	case remote.ahead:
		return "", l.mergeIntoStory(ctx, id, remote.head)
	case remote.lost:
		return "", l.commitsRemoved(id, branch)
	default:
		return l.push(ctx, branch, head)
	}
}

// fastForwardHead returns the commit, or where a branch at pushed could only be forced
// there, a merge of the two that has the commit's files.
func (l *Loop) fastForwardHead(ctx context.Context, pushed, commit gitops.Hash) (gitops.Hash, error) {
	repo := l.Repo
	if pushed == "" {
		return commit, nil
	}
	if onward, err := repo.IsAncestor(ctx, pushed, commit); err != nil || onward {
		return commit, err
	}
	read, err := repo.ReadCommit(ctx, commit)
	if err != nil {
		return "", err
	}
	message := fmt.Sprintf("Carry on with %s\n\nThe story was rewritten, and its branch is never forced.\n", commit.Short())
	return repo.CommitTree(ctx, gitops.CommitOptions{Tree: read.Tree, Parents: []gitops.Hash{pushed, commit}, Message: message, Scratch: true})
}

// remoteBranch is how a branch on GitHub stands to what is about to be pushed there.
type remoteBranch struct {
	head gitops.Hash
	// ahead means that it has commits that ours lacks, and lost that it
	// lacks commits that its pull request once had.
	ahead, lost bool
}

func (l *Loop) compare(ctx context.Context, pull sprints.Pull, branch string, ours gitops.Hash) (remoteBranch, error) {
	theirs, err := l.remoteHead(ctx, branch)
	if err != nil || theirs == "" {
		return remoteBranch{}, err
	}
	known, err := l.Repo.IsAncestor(ctx, theirs, ours)
	whole := true
	if err == nil && pull.Number != 0 && pull.Pushed != "" {
		whole, err = l.Repo.IsAncestor(ctx, pull.Pushed, theirs)
	}
	return remoteBranch{head: theirs, ahead: !known, lost: !whole}, err
}

func (l *Loop) remoteHead(ctx context.Context, branch string) (gitops.Hash, error) {
	return fetch(ctx, l.Repo, l.Hub.pushRemote(l.Journal.State().Delivery), gitops.BranchRef(branch))
}

// push moves a remote branch forward. It returns "" if someone got there first.
func (l *Loop) push(ctx context.Context, branch string, head gitops.Hash) (gitops.Hash, error) {
	if err := l.Share(ctx); err != nil {
		return "", err
	}
	remote := l.Hub.pushRemote(l.Journal.State().Delivery)
	err := remote.Push(ctx, gitops.PushOptions{Refs: map[gitops.Ref]gitops.Hash{gitops.BranchRef(branch): head}})
	if _, behind := errors.AsType[*gitops.NotFastForwardError](err); behind {
		return "", nil
	}
	return head, err
}

// describe opens the pull request, or brings the description of one that scrum opened up to date.
func (l *Loop) describe(ctx context.Context, state sprints.State, id backlog.StoryID) ([]sprints.Fact, error) {
	if id == "" && !state.IsSprint() {
		return nil, nil
	}
	pull := state.Pull(id)
	want := github.NewPull{Key: key(state, "pull", id, pull.Retired), Head: state.Delivery.Head, Base: state.Delivery.Target, Title: state.Title()}
	if story := state.Story(id); story != nil {
		want.Head, want.Base, want.Title = storyBranch(state, id), state.Delivery.Head, fmt.Sprintf("%s: %s", id, story.Title)
	}
	body, err := l.Renderer.PullRequest(ctx, state, state.Story(id))
	if err != nil {
		return nil, err
	}
	firstLine, _, _ := strings.Cut(l.Journal.Paths().Shorten(want.Title), "\n")
	want.Title, want.Body = github.Sanitize(text.Clip(firstLine, maxTitle)), github.Sanitize(body)
	if id == "" && state.Issue != 0 {
		// This goes first, where no cut and no open fence can take it.
		want.Body = fmt.Sprintf("Closes #%d.\n\n%s", state.Issue, want.Body)
	}

	if pull.Number != 0 {
		pr, err := l.Hub.Pull(ctx, pull.Number)
		if err == nil && pull.IsTakenOver() && pr.Base.Name != want.Base {
			err = l.Hub.Retarget(ctx, pull.Number, want.Base, want.Title)
		}
		if err != nil || pr.Marker != want.Key && !pull.IsTakenOver() {
			return nil, err
		}
		return nil, l.Hub.UpdateBody(ctx, pull.Number, want.Key, want.Body)
	}
	pr, err := l.Hub.EnsurePull(ctx, want)
	if errors.Is(err, github.ErrNoCommits) {
		return nil, needsUser(id, "There is nothing to propose: %s on %s already has all of %s.", want.Base, l.Hub.Repo, want.Head)
	}
	return []sprints.Fact{sprints.PullOpened{Story: id, Number: pr.Number, URL: pr.URL}}, err
}

// Retire ends the pull requests of the stories that have landed or were
// dropped, and brings the sprint branch on GitHub up to date.
func (l *Loop) Retire(ctx context.Context) error {
	return l.retryWhileDown(ctx, func() error {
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
