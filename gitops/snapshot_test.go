package gitops_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestSnapshotOfTheCheckout(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"edited": "old", "gone": "", "becomes-dir": "", "sparse/kept": "", ".gitignore": "*.log"})
	repo.Git("sparse-checkout", "set", "--no-cone", "/*", "!/sparse")
	repo.Git("update-index", "--split-index")
	repo.Git("config", "core.splitIndex", "true")
	for _, name := range []string{"gone", "becomes-dir"} {
		wantNoError(t, os.Remove(filepath.Join(repo.Root, name)))
	}
	gittest.Write(t, repo.Root, gittest.Files{
		"edited": "new", "becomes-dir/file": "", "new\nline": "", ":(odd)*": "", "ignored.log": "", "forced.log": "", "cache/file": "", "nested/file": "",
	})
	repo.Git("add", "--force", "forced.log")
	repo.Git("init", "--quiet", "nested")
	hook := filepath.Join(repo.CommonDir, "hooks", "post-index-change")
	gittest.Write(t, repo.CommonDir, gittest.Files{"hooks/post-index-change": "#!/bin/sh\necho >hooked\n"})
	wantNoError(t, os.Chmod(hook, 0o755))
	index, gitFiles := got(os.ReadFile(filepath.Join(repo.CommonDir, "index"))), got(filepath.Glob(repo.CommonDir+"/*"))

	tree := got(repo.Snapshot(t.Context(), []string{"cache/"}))

	wantEqual(t, "files", got(repo.List(t.Context(), tree)),
		[]string{".gitignore", ":(odd)*", "becomes-dir/file", "edited", "forced.log", "new\nline", "sparse/kept"})
	wantEqual(t, "content", string(got(fs.ReadFile(repo.Files(t.Context(), tree), "edited"))), "new")
	wantEqual(t, "index", got(os.ReadFile(filepath.Join(repo.CommonDir, "index"))), index)
	wantEqual(t, "git's files", got(filepath.Glob(repo.CommonDir+"/*")), gitFiles)
	wantErrorIs(t, errorOf(os.Stat(filepath.Join(repo.Root, "hooked"))), fs.ErrNotExist)
}
