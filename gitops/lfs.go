package gitops

import (
	"context"
	"fmt"
	"path/filepath"
)

// PushLargeFiles uploads the LFS files that a commit needs, as the hook would
// that PushOptions.SkipHook leaves out. A clone that has none starts no process.
func (m *Remote) PushLargeFiles(ctx context.Context, commit Hash) error {
	if !pathExists(filepath.Join(m.repo.CommonDir, "lfs", "objects")) {
		return nil
	}
	// A file that this clone lacks came from the remote.
	if _, err := m.exchangeWith(ctx, []string{"lfs.allowIncompletePush=true"}, "lfs", "push", "--", m.Name, string(commit)); err != nil {
		return fmt.Errorf("upload the LFS files: %w", m.explain(err))
	}
	return nil
}
