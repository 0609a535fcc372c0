package gitops_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestOpenNamesTheFix(t *testing.T) {
	for name, test := range map[string]struct {
		prepare func(t *testing.T, dir string) string
		want    []string
	}{
		"no git": {func(t *testing.T, dir string) string {
			t.Setenv("PATH", dir)
			return dir
		}, []string{"git is not installed", "2.38"}},
		"old git": {func(t *testing.T, dir string) string {
			wrapGit(t, "echo 'git version 2.9.5 (Apple Git-75)'; exit")
			return dir
		}, []string{"git 2.9 is too old", "2.38"}},
		"no directory": {func(_ *testing.T, dir string) string { return filepath.Join(dir, "gone") }, []string{"is not a readable directory"}},
		"no repository": {func(t *testing.T, dir string) string {
			t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
			return dir
		}, []string{"is not a git repository", "git init"}},
		"bare": {func(t *testing.T, dir string) string {
			gittest.Git(t, dir, "init", "--bare")
			return dir
		}, []string{"is a bare repository", "clone"}},
		"git directory": {func(t *testing.T, dir string) string {
			gittest.Git(t, dir, "init")
			return filepath.Join(dir, ".git")
		}, []string{"inside a git directory"}},
		"SHA-256": {func(t *testing.T, dir string) string {
			gittest.Git(t, dir, "init", "--object-format=sha256")
			return dir
		}, []string{"SHA-256"}},
		"another owner": {func(t *testing.T, dir string) string {
			gittest.Git(t, dir, "init")
			t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
			return dir
		}, []string{"dubious ownership", "--add safe.directory /"}},
	} {
		t.Run(name, func(t *testing.T) {
			wantMessage(t, errorOf(gitops.Open(t.Context(), test.prepare(t, t.TempDir()))), test.want...)
		})
	}
}

func TestOpenIgnoresTheLocationThatAHookExports(t *testing.T) {
	repo, other := gittest.New(t, nil), gittest.New(t, nil)
	t.Setenv("GIT_DIR", other.CommonDir)
	wantEqual(t, "CommonDir", gittest.Open(t, repo.Root).CommonDir, repo.CommonDir)
}

func TestOddClones(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t, gittest.Files{"src/a.txt": "a\n", "docs/b.txt": "old\n"})
	origin.Commit("Second", gittest.Files{"docs/b.txt": "b\n"})
	origin.Git("config", "uploadpack.allowFilter", "true")
	url := "file://" + origin.Root
	for name, test := range map[string]struct {
		commands [][]string
		open     string
	}{
		"subdirectory":       {[][]string{{"clone", url, "c"}}, "c/src"},
		"spaces and accents": {[][]string{{"clone", url, "mon dépôt '1'"}}, "mon dépôt '1'"},
		"linked worktree":    {[][]string{{"clone", url, "c"}, {"-C", "c", "worktree", "add", "../w"}}, "w"},
		"worktree of bare":   {[][]string{{"clone", "--bare", url, "c"}, {"-C", "c", "worktree", "add", "../w"}}, "w"},
		"separate git dir":   {[][]string{{"clone", "--separate-git-dir=g", url, "c"}}, "c"},
		"shallow":            {[][]string{{"clone", "--depth=1", url, "c"}}, "c"},
		"blobless":           {[][]string{{"clone", "--filter=blob:none", "--sparse", url, "c"}}, "c"},
		"treeless":           {[][]string{{"clone", "--filter=tree:0", "--sparse", url, "c"}}, "c"},
		"sparse":             {[][]string{{"clone", url, "c"}, {"-C", "c", "sparse-checkout", "set", "--sparse-index", "src"}}, "c"},
		"shared":             {[][]string{{"clone", "--shared", origin.Root, "c"}}, "c"},
		"negative refspec":   {[][]string{{"clone", url, "c"}, {"-C", "c", "config", "--add", "remote.origin.fetch", "^refs/heads/x"}}, "c"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			for _, args := range test.commands {
				gittest.Git(t, dir, args...)
			}
			exerciseClone(t, gittest.Open(t, filepath.Join(dir, test.open)))
		})
	}
}

func TestReftable(t *testing.T) {
	t.Setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
	repo := gittest.New(t, gittest.Files{"src/a.txt": "a\n", "docs/b.txt": "b\n"})
	if _, err := os.Stat(filepath.Join(repo.CommonDir, "reftable")); err != nil {
		t.Skip("this git has no reftable")
	}
	exerciseClone(t, repo)
}

// exerciseClone goes once through reading, landing a change and logging it.
func exerciseClone(t *testing.T, repo *gittest.Repo) {
	ctx := t.Context()
	base := got(repo.Resolve(ctx, "HEAD"))
	wantEqual(t, "docs/b.txt", string(got(fs.ReadFile(repo.Files(ctx, base), "docs/b.txt"))), "b\n")
	wantEqual(t, "checkout", got(repo.CheckedOutAt(ctx, got(repo.CurrentBranch(ctx)))), repo.Root)

	commit := func(path string) gitops.Hash {
		tree := got(repo.EditTree(ctx, base, []gitops.Edit{{Path: path, Content: []byte("new\n")}}))
		return got(repo.CommitTree(ctx, gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{base}, Message: "Edit\n"}))
	}
	ours, theirs := commit("src/a.txt"), commit("docs/b.txt")
	tree := got(repo.Merge(ctx, ours, theirs)).Tree
	merge := got(repo.CommitTree(ctx, gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{ours, theirs}, Message: "Merge\n"}))
	log := repo.Log(journalRef, "journal")
	got(log.Append(ctx, gitops.Append{Payload: []byte("landed"), With: []gitops.RefUpdate{{Ref: gitops.BranchRef("landed"), New: merge}}}))
	wantNoError(t, repo.CreateTag(ctx, gitops.TagOptions{Name: "done", Target: merge, Message: "Done\n"}))
	repo.Git("gc", "--quiet", "--prune=now")

	wantLog(t, log, "landed")
	wantEqual(t, "tag", got(repo.ReadTag(ctx, "done")).Target, merge)
	wantEqual(t, "hunks", len(got(repo.Hunks(ctx, base, merge))), 2)
	wantEqual(t, "blame", got(repo.Blame(ctx, merge, "docs/b.txt", 1)), theirs)
	wantEqual(t, "commits", len(got(repo.Commits(ctx, gitops.Range{To: merge}))), len(strings.Fields(repo.Git("rev-list", "landed"))))
	wantEqual(t, "last added line", addedLines(t, repo, gitops.Range{To: ours})[ours], []string{"src/a.txt:1:new"})
	wantEqual(t, "dirty", got(repo.Dirty(ctx)), false)
	repo.Git("fsck", "--strict")
}

func TestCheckIdentity(t *testing.T) {
	for name, test := range map[string]struct {
		config string
		env    []string
		ok     bool
	}{
		"nothing":     {},
		"only a name": {config: "[user]\nname=Dev"},
		"only a mail": {config: "[user]\nemail=dev@example.com"},
		"empty mail":  {config: "[user]\nname=Dev\nemail="},
		"empty name":  {config: "[user]\nname=\nemail=dev@example.com"},
		"only author": {env: []string{"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"}},
		"configured":  {config: "[user]\nname=Dev\nemail=dev@example.com", ok: true},
		"included":    {config: "[include]\npath=identity", ok: true},
		"EMAIL":       {config: "[user]\nname=Dev", env: []string{"EMAIL"}, ok: true},
		"environment": {env: []string{"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"}, ok: true},
	} {
		t.Run(name, func(t *testing.T) {
			repo, home := gittest.New(t, nil), t.TempDir()
			gittest.Write(t, home, gittest.Files{".gitconfig": test.config + "\n", "identity": "[user]\nname=Dev\nemail=dev@example.com\n"})
			t.Setenv("HOME", home)
			for _, name := range test.env {
				t.Setenv(name, "dev@example.com")
			}
			if err := repo.CheckIdentity(t.Context()); test.ok {
				wantNoError(t, err)
			} else {
				wantMessage(t, err, "git config --global user.name", "user.email")
			}
		})
	}
}
