package pool

import (
	"context"
	"path/filepath"

	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/gitops"
)

// CommitSoFar returns where the branch of the call with that folder stands, for a
// process that only watches. It is empty unless the call is open on this machine
// and keeps its work, and where the call's repository cannot be read just now.
func CommitSoFar(ctx context.Context, repo *gitops.Repository, folder string) gitops.Hash {
	var open openCall
	if jsonfile.Read(filepath.Join(folder, openFile), &open) != nil || open.Branch == "" {
		return ""
	}
	commit, err := repo.Worktree(open.Request.Dir).Peek(ctx, open.Branch)
	if err != nil {
		return ""
	}
	return commit
}
