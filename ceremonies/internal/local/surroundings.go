package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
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
	hooks = slices.DeleteFunc(hooks, func(hook string) bool { return path.Ext(hook) == ".sample" })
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
	s.keepStashes(ctx, stashes, now)
	return nil
}
