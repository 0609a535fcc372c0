package local

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// detachedHead is what a stash entry names in place of a branch.
const detachedHead = "(no branch)"

// keepStashes saves the entries that the agent made, to be taken off the list
// that it shares with the user, and those of others that it may have popped.
func (s *saving) keepStashes(ctx context.Context, stashes []gitops.Stash, now surroundings) {
	before := s.open.Before.Stashes
	for _, stash := range stashes {
		if !slices.Contains(before, stash.Commit) && s.madeStash(ctx, stash, now) {
			s.Stashes = append(s.Stashes, stash.Commit)
			s.takenStashes.Store(stash.Commit, true)
			ref := s.pin(fmt.Sprintf("stash-%d", len(s.Stashes)), stash.Commit)
			s.note("The agent stashed changes, which were moved off the shared stash list; `git stash apply %s` brings them back.", ref)
		}
	}
	for i, stash := range before {
		_, taken := s.takenStashes.Load(stash)
		if taken || slices.ContainsFunc(stashes, func(listed gitops.Stash) bool { return listed.Commit == stash }) {
			continue
		}
		if _, err := s.Repo.ReadCommit(ctx, stash); err == nil {
			s.note("An entry that was not the agent's left the stash list during the call. If the agent took it, it is no part of the story; it is saved at %s.",
				s.pin(fmt.Sprintf("others-stash-%d", i+1), stash))
		}
	}
}

// madeStash knows an entry by the agent's branch, or else by its commit, unless
// the user or an agent that still runs has that checked out too.
func (s *saving) madeStash(ctx context.Context, stash gitops.Stash, now surroundings) bool {
	if stash.Branch() != detachedHead {
		return s.open.Branch != "" && stash.Branch() == s.open.Branch
	}
	if now.Head == s.open.Commit || s.agentsAt.count(s.open.Commit, 0) > 0 {
		return false
	}
	entry, err := s.Repo.ReadCommit(ctx, stash.Commit)
	return err == nil && slices.Index(entry.Parents, s.open.Commit) == 0
}

// headcount is how many agents run on each commit.
type headcount struct {
	mu sync.Mutex
	on map[sprints.Hash]int
}

// count returns the number on a commit, after adding change to it.
func (h *headcount) count(commit sprints.Hash, change int) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.on == nil {
		h.on = map[sprints.Hash]int{}
	}
	h.on[commit] += change
	return h.on[commit]
}
