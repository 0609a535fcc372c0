package steer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/templates"
)

// Taken says where the user finds a story that they took over.
type Taken struct {
	Story  backlog.StoryID `json:"story"`
	Branch string          `json:"branch"`
	Commit gitops.Hash     `json:"commit"`
	// Created is false where an earlier take made the branch, which stays as it is.
	Created bool `json:"created"`
	// Uncommitted means that Commit was made of the files that the agent had not committed.
	Uncommitted bool `json:"uncommitted"`
	// Conversation is the command that opens the implementer's conversation, where its CLI can.
	Conversation []string `json:"conversation,omitempty"`
}

// TakeLane ends a story's jobs, puts its work on a new branch, and has the story wait
// for the user. Without a name the branch gets a free one. It is safe to repeat.
func TakeLane(ctx context.Context, repo *gitops.Repository, id sprints.ID, story backlog.StoryID, branch, reason string) (sprints.State, Taken, error) {
	if branch != "" && !gitops.ValidBranch(branch) {
		return sprints.State{}, Taken{}, fmt.Errorf("invalid branch name %.80q: choose one that `git branch` accepts", branch)
	}
	state, err := changePlan(ctx, repo, id, onLane(&story, &reason), func(state sprints.State) (sprints.Fact, error) {
		name, err := chooseBranch(ctx, repo, state, story, branch)
		if err != nil {
			return nil, err
		}
		if stop := state.Stops.Of(story); stop != nil && stop.Cause == sprints.CauseTakenOver && name == state.Story(story).UserWork.Branch && !state.Finished() {
			return nil, nil
		}
		return sprints.StoryTaken{Story: story, Branch: name, Reason: reason}, nil
	})
	if err != nil {
		return state, Taken{}, err
	}
	if state, err = awaitEnded(ctx, repo, id, story); err != nil {
		return state, Taken{}, fmt.Errorf("%s is taken over, and has no branch yet: %w; run `scrum lane take %[1]s` again", story, err)
	}
	taken, err := placeWork(ctx, repo, state, state.Story(story))
	if call, found := sprints.LastConversation(state, story); found {
		taken.Conversation = agents.OpenCommand(state.Config.AgentNamed(call.Agent), os.Environ(), call.Result.Conversation)
	}
	return state, taken, err
}

// chooseBranch returns the story's own branch if the user has it already, and otherwise a name that is free.
func chooseBranch(ctx context.Context, repo *gitops.Repository, state sprints.State, id backlog.StoryID, wanted string) (string, error) {
	if story := state.Story(id); story != nil && story.Taken() && (wanted == "" || wanted == story.UserWork.Branch) {
		return story.UserWork.Branch, nil
	}
	used, err := usedBranches(ctx, repo, state)
	if err != nil {
		return "", err
	}
	if other := clash(used, wanted); other != "" {
		return "", sprints.Refuse("the branch %s exists, and is never overwritten: name a new one with --branch", other)
	}
	if wanted != "" {
		return wanted, nil
	}
	usual := fmt.Sprintf("take-%s-%s", state.ID, gitops.RefSafe(string(id)))
	name := usual
	for n := 2; clash(used, name) != ""; n++ {
		name = fmt.Sprintf("%s-%d", usual, n)
	}
	return name, nil
}

// usedBranches lists the repository's branches, and those that other takes are about to make.
func usedBranches(ctx context.Context, repo *gitops.Repository, state sprints.State) (names []string, _ error) {
	prefix := string(gitops.BranchRef(""))
	refs, err := repo.Refs(ctx, prefix)
	for ref := range refs {
		names = append(names, strings.TrimPrefix(string(ref), prefix))
	}
	for _, story := range state.Stories {
		if story.Taken() && story.Unfinished() {
			names = append(names, story.UserWork.Branch)
		}
	}
	return names, err
}

// clash returns the branch that keeps git from making one of that name, or "". Git cannot hold a beside a/b.
func clash(branches []string, name string) string {
	for _, other := range branches {
		if strings.HasPrefix(other+"/", name+"/") || strings.HasPrefix(name, other+"/") {
			return other
		}
	}
	return ""
}

const (
	// endTimeout allows for an agent that is slow to stop, and a large worktree to save.
	endTimeout = 2 * time.Minute
	endPoll    = 50 * time.Millisecond
)

// awaitEnded returns the state once the story's withdrawn calls are recorded with their work.
// A live driver ends and records its own.
func awaitEnded(ctx context.Context, repo *gitops.Repository, id sprints.ID, story backlog.StoryID) (sprints.State, error) {
	for deadline := time.Now().Add(endTimeout); ; {
		state, err := inspect.State(ctx, repo, id)
		switch {
		case err != nil || !sprints.Ending(state, story):
			return state, err
		case time.Now().After(deadline):
			return state, fmt.Errorf("its agent has not stopped within %s", endTimeout)
		case !journal.Driven(repo, id):
			if err := session.Collect(ctx, repo, id); err != nil && !errors.Is(err, journal.ErrDriven) {
				return state, err
			}
		}
		if err := awake.Sleep(ctx, endPoll); err != nil {
			return state, err
		}
	}
}

// placeWork makes a taken story's branch, unless it exists.
func placeWork(ctx context.Context, repo *gitops.Repository, state sprints.State, story *sprints.Story) (taken Taken, err error) {
	if story == nil || !story.Taken() {
		return taken, sprints.Refuse("another command has changed the story meanwhile: see `scrum status`")
	}
	taken = Taken{Story: story.ID, Branch: story.UserWork.Branch}
	ref := gitops.BranchRef(taken.Branch)
	if taken.Commit, err = repo.ReadRef(ctx, ref); err != nil || taken.Commit != "" {
		return taken, err
	}
	// Either may have stayed in another clone.
	head, draft := story.Unlanded()
	head, draft = present(ctx, repo, head), present(ctx, repo, draft)
	taken.Commit = cmp.Or(head, state.Tip)
	if draft != "" {
		taken.Uncommitted = true
		if taken.Commit, err = commitDraft(ctx, repo, draft, story.Title); err != nil {
			return taken, fmt.Errorf("commit the unfinished work of %s: %w", story.ID, err)
		}
	}
	if err := repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: ref, New: taken.Commit}); err != nil {
		return taken, fmt.Errorf("make the branch %s: %w; name another with --branch", taken.Branch, err)
	}
	taken.Created = true
	return taken, nil
}

// commitDraft gives a scratch commit the story's title, with which it lands if the user adds no commit.
func commitDraft(ctx context.Context, repo *gitops.Repository, draft gitops.Hash, title string) (gitops.Hash, error) {
	scratch, err := repo.ReadCommit(ctx, draft)
	if err != nil {
		return "", err
	}
	return repo.CommitTree(ctx, gitops.CommitOptions{Tree: scratch.Tree, Parents: scratch.Parents, Message: templates.Line(title) + "\n", Scratch: true})
}

// present returns the commit, or "" if this clone lacks it.
func present(ctx context.Context, repo *gitops.Repository, commit gitops.Hash) gitops.Hash {
	if commit == "" {
		return ""
	}
	found, _ := repo.Resolve(ctx, string(commit))
	return found
}
