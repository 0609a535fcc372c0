// Package gittest makes real, throwaway git repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops"
)

// Files maps paths to contents.
type Files map[string]string

// Repo is a repository on the branch main, in a temporary folder.
type Repo struct {
	*gitops.Repository
	tb testing.TB
}

// Main runs a package's tests with a scratch HOME that holds a git identity, a
// PATH from ToolPath, and none of the developer's variables. Call it from TestMain.
func Main(m *testing.M, tools ...string) {
	home, err := os.MkdirTemp("", "scrum-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	if err := Isolate(home, tools...); err != nil {
		panic(err)
	}
	m.Run()
}

// Isolate replaces the process's environment with one that lives in home.
// Variables that start with SCRUM_TEST_ are kept.
func Isolate(home string, tools ...string) error {
	path, err := ToolPath(filepath.Join(home, "bin"), tools...)
	if err != nil {
		return err
	}
	env := []string{"HOME=" + home, "PATH=" + path, "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1", "TMPDIR=" + os.TempDir()}
	if slices.Contains(tools, "go") {
		// Go's caches are shared, or every test would compile the standard library.
		out, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
		if err != nil {
			return err
		}
		cache, modules, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
		env = append(env, "GOCACHE="+cache, "GOMODCACHE="+modules, "GOPROXY=off", "GOTOOLCHAIN=local")
	}
	for _, entry := range os.Environ() {
		if strings.HasPrefix(entry, "SCRUM_TEST_") || strings.HasPrefix(entry, "GOCOVERDIR=") {
			env = append(env, entry)
		}
	}
	os.Clearenv()
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\n\tname = Dev\n\temail = dev@example.com\n"), 0o644)
}

// basicTools are what git's own scripts and the tests' shell commands use.
const basicTools = "git sh bash env basename cat chmod cmp cp cut date diff dirname echo expr false find grep head " +
	"kill ln ls mkdir mktemp mv nohup od printf ps readlink rm rmdir sed seq setsid sleep sort tail tar tee test " +
	"touch tr true uname uniq wc xargs yes awk"

// ToolPath fills dir with links to the basic tools and the named ones, and
// returns it as a PATH on which no installed coding agent can be found. A tool
// that is not installed is left out.
func ToolPath(dir string, tools ...string) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	for _, tool := range append(strings.Fields(basicTools), tools...) {
		target, err := exec.LookPath(tool)
		if err != nil {
			continue
		}
		if err := os.Symlink(target, filepath.Join(dir, tool)); err != nil && !os.IsExist(err) {
			return "", err
		}
	}
	return dir, nil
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
