package gitops

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Stash is an entry of the stash list, which all worktrees share.
type Stash struct {
	Commit Hash
	// Message is git's, as in "WIP on main: 1a2b3c4 Add a thing".
	Message string
}

// Branch returns the branch that the entry was made on, where its message says.
func (s Stash) Branch() string {
	lead, _, _ := strings.Cut(s.Message, ":")
	return strings.TrimPrefix(strings.TrimPrefix(lead, "WIP on "), "On ")
}

// Stashes returns the stash list, newest first.
func (r *Repository) Stashes(ctx context.Context) ([]Stash, error) {
	// The list is a reflog, and most repositories have none.
	if !pathExists(filepath.Join(r.CommonDir, "logs/refs/stash")) && !pathExists(filepath.Join(r.CommonDir, "reftable")) {
		return nil, nil
	}
	entries, err := r.git("stash", "list", "-z", "--no-show-signature", "--format=%H %gs").listed(ctx)
	if err != nil {
		return nil, err
	}
	stashes := make([]Stash, len(entries))
	for i, entry := range entries {
		commit, message, _ := strings.Cut(entry, " ")
		stashes[i] = Stash{Commit: Hash(commit), Message: message}
	}
	return stashes, nil
}

// DropStash takes an entry off the stash list, if it is on it.
func (r *Repository) DropStash(ctx context.Context, commit Hash) error {
	lock, err := r.lockWorktrees(ctx)
	if err != nil {
		return err
	}
	defer unlockFile(lock)
	for {
		stashes, err := r.Stashes(ctx)
		at := slices.IndexFunc(stashes, func(s Stash) bool { return s.Commit == commit })
		if at < 0 {
			return err
		}
		out, err := r.gitWithoutHooks("stash", "drop", fmt.Sprintf("stash@{%d}", at)).text(ctx)
		dropped := strings.TrimSuffix(out[strings.LastIndex(out, "(")+1:], ")")
		if err != nil || Hash(dropped) == commit {
			return err
		}
		// Entries are dropped by number, and somebody has just shifted the list.
		if err := r.restoreStash(ctx, dropped); err != nil {
			return err
		}
	}
}

func (r *Repository) restoreStash(ctx context.Context, commit string) error {
	message, err := r.git("log", "-1", "--no-show-signature", "--format=%s", commit).text(ctx)
	if err != nil {
		return err
	}
	return r.gitWithoutHooks("stash", "store", "--message="+message, commit).run(ctx)
}
