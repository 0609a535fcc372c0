package gitops_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestACommitWithAPrunedPartIsRefused(t *testing.T) {
	t.Parallel()
	for part, suffix := range map[string]string{"root": "^{tree}", "folder": ":new", "file": ":new/file"} {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t, gittest.Files{"old": "old\n"})
			base := gitops.Hash(repo.Git("rev-parse", "HEAD"))
			commit := repo.Commit("Add a file", gittest.Files{"new/file": "new\n"})
			dir, err := filepath.EvalSymlinks(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			worktree := repo.Worktree(filepath.Join(dir, "worktree"))
			wantNoError(t, worktree.Acquire(t.Context(), base))
			defer worktree.Release()
			if err := repo.ProtectFromPrune(t.Context(), commit); err != nil {
				t.Fatalf("secure the whole commit: %v", err)
			}

			object := repo.Git("rev-parse", "HEAD"+suffix)
			if err := os.Remove(filepath.Join(repo.CommonDir, "objects", object[:2], object[2:])); err != nil {
				t.Fatal(err)
			}
			if repo.ProtectFromPrune(t.Context(), commit) == nil {
				t.Error("it was secured")
			}
			if worktree.Checkout(t.Context(), commit, gitops.Keep{}) == nil {
				t.Error("it was checked out")
			}
		})
	}
}
