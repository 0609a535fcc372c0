package gitops_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

// commitLinks commits symbolic links, given as name and target, and a submodule.
func commitLinks(t *testing.T, repo *gittest.Repo, links map[string]string) gitops.Hash {
	t.Helper()
	for name, target := range links {
		wantNoError(t, os.Symlink(target, filepath.Join(repo.Root, name)))
	}
	repo.Git("add", "--all")
	repo.Git("update-index", "--add", "--cacheinfo", "160000,"+string(unknownHash)+",module")
	repo.Git("commit", "--quiet", "--message", "Link")
	return revParse(repo, "HEAD")
}

func TestFilesIsAFileSystem(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"AGENTS.md": "rules", "a/b/é c.txt": "deep", "a.txt": "", "a/run": "#!/bin/sh"})
	head := commitLinks(t, repo, map[string]string{"CLAUDE.md": "AGENTS.md", "a/b/up": "../../CLAUDE.md"})
	wantNoError(t, fstest.TestFS(repo.Files(t.Context(), head), "AGENTS.md", "CLAUDE.md", "a/b/é c.txt", "a/b/up", "module"))

	files := repo.Files(t.Context(), revParse(repo, "HEAD^{tree}"))
	wantEqual(t, "through two links", string(got(fs.ReadFile(files, "a/b/up"))), "rules")
	wantEqual(t, "size", got(fs.Stat(files, "CLAUDE.md")).Size(), 5)
	wantEqual(t, "mode", got(fs.Stat(files, "a/run")).Mode(), 0o755)
}

func TestFilesKeepsLinksInsideTheTree(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"a/b/c.txt": "c", "a/d.txt": "d"})
	files := repo.Files(t.Context(), commitLinks(t, repo, map[string]string{
		"folder": "a/b/", "sibling": "folder/../d.txt", "loop": "loop", "dangling": "absent",
		"absolute": "/a/d.txt", "outside": "../a/d.txt",
	}))
	wantEqual(t, "through a folder", string(got(fs.ReadFile(files, "folder/c.txt"))), "c")
	wantEqual(t, "up from a folder", string(got(fs.ReadFile(files, "sibling"))), "d")
	for name, want := range map[string]error{
		"absolute": fs.ErrNotExist, "outside": fs.ErrNotExist, "dangling": fs.ErrNotExist, "a/d.txt/x": fs.ErrNotExist,
		"loop": syscall.ELOOP, "a": syscall.EISDIR, "../a": fs.ErrInvalid,
	} {
		wantErrorIs(t, errorOf(fs.ReadFile(files, name)), want)
	}
	_, err := fs.ReadFile(repo.Files(t.Context(), unknownHash), "a")
	wantErrorIs(t, err, gitops.ErrNotFound)
	wantEqual(t, "a lost commit reads as an absent file", errors.Is(err, fs.ErrNotExist), false)
}

func TestEntryAndList(t *testing.T) {
	t.Parallel()
	repo, ctx := gittest.New(t, gittest.Files{"a/tab\tand\nline": "", "a.txt": "", "run": "#!/bin/sh"}), t.Context()
	head := commitLinks(t, repo, map[string]string{"link": "a"})
	for path, mode := range map[string]gitops.Mode{"a": gitops.Directory, "a/tab\tand\nline": gitops.File, "run": gitops.Executable, "link": gitops.Symlink, "module": gitops.Submodule} {
		wantEqual(t, path, got(repo.Entry(ctx, head, path)), gitops.Entry{Mode: mode, Hash: revParse(repo, "HEAD:"+path)})
	}
	wantEqual(t, "root", got(repo.Entry(ctx, head, ".")).Hash, revParse(repo, "HEAD^{tree}"))
	for _, path := range []string{"absent", "run/x", "module/x", "link/tab\tand\nline", "../a", "/a"} {
		wantErrorIs(t, errorOf(repo.Entry(ctx, head, path)), gitops.ErrNotFound)
	}
	wantEqual(t, "list", got(repo.List(ctx, head)), []string{"a.txt", "a/tab\tand\nline", "link", "run"})
}

func TestChanges(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"same/x": "", "edited": "1", "moved": "m", "file": "f", "folder/x": "x", "mode": "o"})
	from := revParse(repo, "HEAD")
	repo.Git("rm", "--quiet", "-r", "file", "folder", "moved")
	wantNoError(t, os.Chmod(filepath.Join(repo.Root, "mode"), 0o755))
	gittest.Write(t, repo.Root, gittest.Files{"edited": "2", "new/moved": "m", "file/x": "f", "folder": "x"})
	to := commitLinks(t, repo, nil)

	var summary []string
	for _, change := range got(repo.Changes(t.Context(), from, revParse(repo, "HEAD^{tree}"))) {
		switch {
		case change.Added():
			summary = append(summary, "+"+change.Path)
			wantEqual(t, change.Path, change.New, got(repo.Entry(t.Context(), to, change.Path)))
		case change.Deleted():
			summary = append(summary, "-"+change.Path)
			wantEqual(t, change.Path, change.Old, got(repo.Entry(t.Context(), from, change.Path)))
		default:
			summary = append(summary, change.Path)
		}
	}
	wantEqual(t, "changes", summary, []string{"edited", "-file", "+file/x", "+folder", "-folder/x", "mode", "+module", "-moved", "+new/moved"})
	wantEqual(t, "from nothing", len(got(repo.Changes(t.Context(), "", from))), 6)
}
