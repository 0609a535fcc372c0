package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Main runs a package's tests with a scratch HOME that holds a git identity, a
// PATH from ToolPath, and none of the developer's variables. Call it from TestMain.
func Main(m *testing.M, tools ...string) {
	home, err := os.MkdirTemp("", "scrum-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	if err := isolate(home, tools...); err != nil {
		panic(err)
	}
	m.Run()
}

// isolate replaces the process's environment with one that lives in home.
// Variables that start with SCRUM_TEST_ are kept.
func isolate(home string, tools ...string) error {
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
