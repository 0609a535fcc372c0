package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// surroundings are the things of the user's that an agent can reach from its
// worktree. Nothing tells its changes from the user's own, so none is undone.
type surroundings struct {
	Head sprints.Hash `json:"head,omitempty"`
	// Settings is a digest of the configuration and the hooks.
	Settings string `json:"settings"`
	// Stashes leaves out the entries of other calls.
	Stashes []sprints.Hash `json:"stashes,omitempty"`
}

func (r *Runner) observe(ctx context.Context) (surroundings, []gitops.Stash, error) {
	head, err := r.Repo.Resolve(ctx, "HEAD")
	if err != nil && !errors.Is(err, gitops.ErrNotFound) {
		return surroundings{}, nil, err
	}
	hooks, _ := fs.Glob(os.DirFS(r.Repo.CommonDir), "hooks/*") // the pattern is sound
	now := surroundings{Head: head, Settings: digest("", r.Repo.CommonDir, append(hooks, "config"))}
	stashes, err := r.Repo.Stashes(ctx)
	for _, stash := range stashes {
		if _, lent := r.lent.Load(stash.Branch()); !lent {
			now.Stashes = append(now.Stashes, stash.Commit)
		}
	}
	return now, stashes, err
}

func (s *saving) compareSurroundings(ctx context.Context) error {
	before := s.open.Before
	now, stashes, err := s.observe(ctx)
	if err != nil {
		return err
	}
	if now.Head != before.Head {
		s.note("HEAD of the user's own checkout, %s, moved from %s to %s during the call. If the agent did that, its commits there are no part of the sprint.",
			s.Repo.Root, before.Head.Short(), now.Head.Short())
	}
	if now.Settings != before.Settings {
		s.note("The git configuration or hooks in %s, which all worktrees share with the user, changed during the call.", s.Repo.CommonDir)
	}
	for _, stash := range stashes {
		if s.open.Branch != "" && stash.Branch() == s.open.Branch && !slices.Contains(before.Stashes, stash.Commit) {
			s.Stashes = append(s.Stashes, stash.Commit)
			ref := s.pin(fmt.Sprintf("stash-%d", len(s.Stashes)), stash.Commit)
			s.note("The agent stashed changes, which were moved off the shared stash list; `git stash apply %s` brings them back.", ref)
		}
	}
	for i, stash := range before.Stashes {
		if slices.ContainsFunc(stashes, func(listed gitops.Stash) bool { return listed.Commit == stash }) {
			continue
		}
		if _, err := s.Repo.ReadCommit(ctx, stash); err == nil {
			s.note("An entry that was not the agent's left the stash list during the call. If the agent took it, it is no part of the story; it is saved at %s.",
				s.pin(fmt.Sprintf("others-stash-%d", i+1), stash))
		}
	}
	return nil
}
