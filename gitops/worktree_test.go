package gitops_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func newWorktree(t *testing.T) (repo *gittest.Repo, w *gitops.Worktree, commit gitops.Hash) {
	t.Helper()
	repo = gittest.New(t, gittest.Files{"a": "a\n", "deep/er/b": "b\n", "deep/c": "c\n", ".gitignore": "*.log\nkept\n"})
	commit = revParse(repo, "HEAD")
	w = repo.Worktree(filepath.Join(got(filepath.EvalSymlinks(t.TempDir())), "1"))
	wantNoError(t, w.Acquire(t.Context(), commit))
	t.Cleanup(w.Release)
	wantNoError(t, w.Checkout(t.Context(), commit, gitops.Keep{}))
	return repo, w, commit
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	return string(got(cmd.Output()))
}

const describeWorktree = `find . ! -name .git | sort; find . -type f -perm -u+x; cat a deep/c deep/er/b; git rev-parse HEAD --symbolic-full-name HEAD; git status --short`

func TestCheckoutUndoesTheSlightestChange(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"same size and date": `touch -r deep/er/b "$HOME/$$"; echo x >deep/er/b; touch -r "$HOME/$$" deep/er/b`,
		"two files swapped":  `mv deep/c x; mv deep/er/b deep/c; mv x deep/er/b`,
		"an ignored file":    `echo x >deep/er/x.log`,
		"an empty directory": `mkdir deep/er/new`,
		"a deletion":         `rm deep/er/b`,
		"a mode":             `chmod +x deep/c`,
		"a commit":           `git commit -q --allow-empty -m x`,
		"a branch":           `git switch -q -c mine`,
		"the index":          `git rm -q --cached a`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, w, commit := newWorktree(t)
			wantNoError(t, w.Checkout(t.Context(), commit, gitops.Keep{}))
			want := shell(t, w.Dir, describeWorktree)
			shell(t, w.Dir, script)
			wantNoError(t, w.Checkout(t.Context(), commit, gitops.Keep{}))
			wantEqual(t, "worktree", shell(t, w.Dir, describeWorktree), want)
		})
	}
}

func TestAnUntouchedWorktreeIsNotCleaned(t *testing.T) {
	_, w, commit := newWorktree(t)
	started := countGit(t)
	wantNoError(t, w.Checkout(t.Context(), commit, gitops.Keep{}))
	wantEqual(t, "processes", started(), 1)
}

func TestADirectoryThatACheckoutAddedIsWatchedToo(t *testing.T) {
	t.Parallel()
	repo, w, commit := newWorktree(t)
	next := repo.Commit("Add a directory", gittest.Files{"deep/new/d": "d\n"})
	for _, commit := range []gitops.Hash{commit, next, next} {
		wantNoError(t, w.Checkout(t.Context(), commit, gitops.Keep{}))
	}
	shell(t, w.Dir, "echo x >deep/new/x.log")
	wantNoError(t, w.Checkout(t.Context(), next, gitops.Keep{}))
	wantEqual(t, "files", shell(t, w.Dir, "ls deep/new"), "d\n")
}

func TestAKeptFileIsRemovedWhenItsPatternIsDropped(t *testing.T) {
	t.Parallel()
	_, w, commit := newWorktree(t)
	shell(t, w.Dir, "echo x >kept")
	wantNoError(t, w.Checkout(t.Context(), commit, gitops.Keep{Patterns: []string{"kept"}}))
	wantEqual(t, "files", shell(t, w.Dir, "ls"), "a\ndeep\nkept\n")
	wantNoError(t, w.Checkout(t.Context(), commit, gitops.Keep{}))
	wantEqual(t, "files", shell(t, w.Dir, "ls"), "a\ndeep\n")
}

func TestKeepingCleansOnlyWhereItMust(t *testing.T) {
	patterns := func(patterns ...string) gitops.Keep { return gitops.Keep{Patterns: patterns} }
	installed := gitops.Keep{Patterns: []string{"deps", "*.info"}, Unignored: []string{"/deps/", "/x.info"}}
	const install = "mkdir deps; touch deps/x x.info"
	for name, test := range map[string]struct {
		keep gitops.Keep
		// before and after are what two jobs do in turn.
		before, after string
		left          string
		cleans        int
	}{
		"nothing to keep":            {keep: installed},
		"what a setup made":          {installed, install, "touch deps/y", "deps/x deps/y x.info", 0},
		"and a stray file":           {installed, install, "touch deep/x.log", "deps/x x.info", 1},
		"and an unignored file":      {installed, install, "touch deep/y.info", "deps/x x.info", 2},
		"and an unignored directory": {installed, install, "mkdir deep/deps; touch deep/deps/x", "deps/x x.info", 2},
		"an ignored cache":           {patterns("/kept"), "mkdir kept", "touch kept/x", "kept/x", 1},
		"a directory of sources":     {patterns("er"), "", "touch deep/er/x deep/er/x.log", "deep/er/x.log", 1},
		"the top directory's name":   {patterns("/er"), "", "touch deep/er/x deep/er/x.log", "", 2},
		"a pattern taken back":       {patterns("er", "!deep/er"), "", "touch deep/er/x.log", "", 2},
		"a class as git writes it":   {patterns("[!a].x"), "", "touch b.x", "", 2},
	} {
		t.Run(name, func(t *testing.T) {
			_, w, commit := newWorktree(t)
			shell(t, w.Dir, test.before)
			wantNoError(t, w.Checkout(t.Context(), commit, test.keep))
			shell(t, w.Dir, test.after)
			started := countGit(t)
			wantNoError(t, w.Checkout(t.Context(), commit, test.keep))
			wantEqual(t, "cleans", started()-1, test.cleans)
			wantEqual(t, "left", strings.Join(strings.Fields(shell(t, w.Dir, "git ls-files --others")), " "), test.left)
		})
	}
}

func TestAKeptFileIsRemovedWhenItIsNoLongerIgnored(t *testing.T) {
	t.Parallel()
	repo, w, commit := newWorktree(t)
	next := repo.Commit("Ignore less", gittest.Files{".gitignore": "*.log\n"})
	shell(t, w.Dir, "echo x >deep/kept")
	for _, commit := range []gitops.Hash{commit, commit, next} {
		wantNoError(t, w.Checkout(t.Context(), commit, gitops.Keep{Patterns: []string{"kept"}}))
	}
	wantEqual(t, "files", shell(t, w.Dir, "ls deep"), "c\ner\n")
}

func TestPreparingAWorktreeStartsTwoProcesses(t *testing.T) {
	_, w, commit := newWorktree(t)
	lend := func() {
		wantNoError(t, w.Acquire(t.Context(), commit))
		wantNoError(t, w.Checkout(t.Context(), commit, gitops.Keep{}))
		wantNoError(t, w.ShareRefs(t.Context(), gitops.ShareOptions{Commit: commit}))
		wantNoError(t, w.Ignore([]string{"deps"}))
	}
	lend()
	started := countGit(t)
	lend()
	wantEqual(t, "processes", started(), 2)
}

func TestPurgeTrustsNoIndexThatAJobWrote(t *testing.T) {
	t.Parallel()
	_, w, commit := newWorktree(t)
	shell(t, w.Dir, `echo x >a; GIT_INDEX_FILE=$(git rev-parse --git-dir)/scrum-index git update-index --skip-worktree a`)
	wantNoError(t, w.Purge(t.Context(), commit))
	wantNoError(t, w.Checkout(t.Context(), commit, gitops.Keep{}))
	wantEqual(t, "a", shell(t, w.Dir, "cat a"), "a\n")
}

// withSubmodule commits a submodule at deep/sub, which nobody can fetch.
func withSubmodule(repo *gittest.Repo) gitops.Hash {
	repo.Git("update-index", "--add", "--cacheinfo", "160000,"+string(revParse(repo, "HEAD"))+",deep/sub")
	repo.Git("commit", "--quiet", "--message", "Add a submodule")
	return revParse(repo, "HEAD")
}

func TestASubmodulesFilesGoWithIt(t *testing.T) {
	t.Parallel()
	repo, w, without := newWorktree(t)
	want, with := shell(t, w.Dir, describeWorktree), withSubmodule(repo)
	wantNoError(t, w.Checkout(t.Context(), with, gitops.Keep{}))
	shell(t, w.Dir, "echo x >deep/sub/x")
	wantNoError(t, w.Checkout(t.Context(), with, gitops.Keep{}))
	wantNoError(t, w.Checkout(t.Context(), without, gitops.Keep{}))
	wantEqual(t, "worktree", shell(t, w.Dir, describeWorktree), want)
}

func TestPurgeLeavesNothingThatCleaningOverlooks(t *testing.T) {
	t.Parallel()
	const describe = "find . | sort; cat a deep/c"
	for name, script := range map[string]string{
		"files in a submodule's directory": `mkdir -p deep/sub; echo x >deep/sub/x`,
		"a link to a repository":           `git init -q --separate-git-dir "$HOME/$$.git" deep/er`,
		"attributes":                       `echo '* text eol=crlf' >deep/.gitattributes; rm deep/c`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, w, commit := newWorktree(t)
			if strings.Contains(name, "submodule") {
				commit = withSubmodule(repo)
			}
			wantNoError(t, w.Checkout(t.Context(), commit, gitops.Keep{}))
			want := shell(t, w.Dir, describe)
			shell(t, w.Dir, script)
			wantNoError(t, w.Purge(t.Context(), commit))
			if wiped := shell(t, w.Dir, "ls") == ""; wiped {
				wantNoError(t, w.Checkout(t.Context(), commit, gitops.Keep{}))
			}
			wantEqual(t, "worktree", shell(t, w.Dir, describe), want)
		})
	}
}

func TestPurgeKeepsWhatGitWrote(t *testing.T) {
	t.Parallel()
	repo, w, _ := newWorktree(t)
	commit := repo.Commit("Add attributes", gittest.Files{".gitattributes": "*.png binary\n"})
	wantNoError(t, w.Checkout(t.Context(), commit, gitops.Keep{}))
	shell(t, w.Dir, "echo x >deep/x.log")
	wantNoError(t, w.Purge(t.Context(), commit))
	wantEqual(t, "files", shell(t, w.Dir, "ls deep"), "c\ner\n")
}
