package gitops

import "path/filepath"

// RemoveUntracked deletes paths that Untracked has just listed, read-only ones too.
func (w *Worktree) RemoveUntracked(paths []string) error {
	for _, path := range paths {
		if err := removeFolder(filepath.Join(w.Dir, path)); err != nil {
			return err
		}
	}
	return nil
}
