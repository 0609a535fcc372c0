// Package gittest makes real, throwaway git repositories for tests, and keeps
// the developer's own settings and tools away from them.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops"
)

// Files maps paths to contents.
type Files map[string]string

// Repo is a repository on the branch main, in a temporary directory.
type Repo struct {
	*gitops.Repository
	tb testing.TB
}

// New makes a repository whose first commit holds the files.
func New(tb testing.TB, files Files) *Repo {
	tb.Helper()
	dir := tb.TempDir()
	Git(tb, dir, "init", "--quiet", "--initial-branch=main")
	repo := Open(tb, dir)
	repo.Commit("Start", files)
	return repo
}

// Open opens the repository in dir, and closes it when the test ends.
func Open(tb testing.TB, dir string) *Repo {
	tb.Helper()
	repo, err := gitops.Open(tb.Context(), dir)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = repo.Close() })
	return &Repo{Repository: repo, tb: tb}
}

// Git runs git in the checkout and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.tb.Helper()
	return Git(r.tb, r.Root, args...)
}

// Commit writes the files, and commits everything that changed in the checkout.
func (r *Repo) Commit(message string, files Files) gitops.Hash {
	r.tb.Helper()
	Write(r.tb, r.Root, files)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return gitops.Hash(r.Git("rev-parse", "HEAD"))
}

// Git runs git in dir and returns its trimmed output. A failure ends the test.
func Git(tb testing.TB, dir string, args ...string) string {
	tb.Helper()
	var stderr strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, stderr.String())
	}
	return strings.TrimSpace(string(out))
}

// Write writes the files below dir. One that starts with "#!" is executable.
func Write(tb testing.TB, dir string, files Files) {
	tb.Helper()
	for name, content := range files {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), mode); err != nil {
			tb.Fatal(err)
		}
	}
}
