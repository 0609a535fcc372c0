package gitops_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestCurrentBranch(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, nil)
	repo.Git("switch", "--quiet", "--orphan", "fix/é")
	wantEqual(t, "unborn", got(repo.CurrentBranch(t.Context())), "fix/é")
	repo.Git("switch", "--quiet", "--detach", "main")
	wantEqual(t, "detached", got(repo.CurrentBranch(t.Context())), "")
}

func TestDirty(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"a.txt": "a"})
	repo.Git("config", "status.showUntrackedFiles", "no")
	gittest.Write(t, repo.Root, gittest.Files{".git/info/exclude": "*.log", "build.log": ""})
	// A plain `git status` would refresh the index now.
	wantNoError(t, os.Chtimes(filepath.Join(repo.Root, "a.txt"), time.Time{}, time.Now().Add(-time.Hour)))
	index := filepath.Join(repo.CommonDir, "index")
	before := got(os.ReadFile(index))
	wantEqual(t, "ignored file", got(repo.Dirty(t.Context())), false)
	wantEqual(t, "index", got(os.ReadFile(index)), before)

	gittest.Write(t, repo.Root, gittest.Files{"new.txt": ""})
	wantEqual(t, "untracked file", got(repo.Dirty(t.Context())), true)
	repo.Commit("Add", nil)
	gittest.Write(t, repo.Root, gittest.Files{"a.txt": "changed"})
	wantEqual(t, "changed file", got(repo.Dirty(t.Context())), true)
}

func TestCheckedOutAt(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		act  func(t *testing.T, dir string)
		held bool
	}{
		"on the branch": {func(*testing.T, string) {}, true},
		"detached":      {func(t *testing.T, dir string) { gittest.Git(t, dir, "switch", "--detach") }, false},
		"deleted":       {func(t *testing.T, dir string) { wantNoError(t, os.RemoveAll(dir)) }, false},
		"rebasing":      {func(t *testing.T, dir string) { gitFailing(t, dir, "rebase", "main") }, true},
		"applying":      {func(t *testing.T, dir string) { gitFailing(t, dir, "rebase", "--apply", "main") }, true},
		"bisecting":     {func(t *testing.T, dir string) { gittest.Git(t, dir, "bisect", "start", "HEAD", "HEAD~2") }, true},
		"rebasing a branch above it": {func(t *testing.T, dir string) {
			gittest.Git(t, dir, "switch", "--create", "above")
			gitFailing(t, dir, "rebase", "--update-refs", "main")
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t, nil)
			dir := filepath.Join(got(filepath.EvalSymlinks(t.TempDir())), "my worktree")
			repo.Git("worktree", "add", "-b", "topic", dir)
			repo.Commit("Main", gittest.Files{"a.txt": "main"})
			linked := gittest.Open(t, dir)
			linked.Commit("One", gittest.Files{"a.txt": "one"})
			linked.Commit("Two", gittest.Files{"a.txt": "two"})
			wantEqual(t, "main, from the linked worktree", got(linked.CheckedOutAt(t.Context(), "main")), repo.Root)

			test.act(t, dir)
			if !test.held {
				dir = ""
			}
			wantEqual(t, "topic", got(repo.CheckedOutAt(t.Context(), "topic")), dir)
		})
	}
}

func TestABareRepositoryHasNoBranchCheckedOut(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	gittest.Git(t, dir, "clone", "--bare", gittest.New(t, nil).Root, "bare")
	gittest.Git(t, dir, "-C", "bare", "worktree", "add", "../linked")
	wantEqual(t, "main", got(gittest.Open(t, filepath.Join(dir, "linked")).CheckedOutAt(t.Context(), "main")), "")
}
