package gittest

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Main runs a package's tests with a scratch HOME that holds a git identity, a
// PATH from ToolPath, and none of the developer's variables but those that start
// with SCRUM_TEST_. A data race in a process that the tests start fails the
// package. Call it from TestMain.
func Main(m *testing.M, tools ...string) {
	// All temporary files go with these directories, those of a killed process too.
	home, temporary, scratch := tempDirIn(""), tempDirIn(""), tempDirIn(os.Getenv("GOTMPDIR"))
	defer os.RemoveAll(home)
	defer os.RemoveAll(temporary)
	defer os.RemoveAll(scratch)
	// These tests often wait for a process. A -parallel on the command line wins.
	if err := flag.Set("test.parallel", strconv.Itoa(3*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	flag.Parse()
	env := []string{"TMPDIR=" + temporary, "GOTMPDIR=" + scratch}
	// Tests kill processes and never the machine, so git need not wait for the disk. A benchmark waits as a user does.
	if flag.Lookup("test.bench").Value.String() == "" {
		env = append(env, "GIT_TEST_FSYNC=0")
	}
	if err := isolate(home, tools, env...); err != nil {
		panic(err)
	}
	m.Run()
	if races := racesIn(home); races != "" {
		panic("a process that the tests started had a data race:\n" + races)
	}
}

// tempDirIn gives a short name, because the path of a socket has to be short.
func tempDirIn(parent string) string {
	dir, err := os.MkdirTemp(parent, "scrum-")
	if err != nil {
		panic(err)
	}
	return dir
}

// raceLog is the name in HOME to which a race-built process adds its id.
const raceLog = "race"

func racesIn(home string) string {
	var races strings.Builder
	logs, _ := filepath.Glob(filepath.Join(home, raceLog+".*"))
	for _, log := range logs {
		report, _ := os.ReadFile(log)
		fmt.Fprintf(&races, "%s:\n%s", filepath.Base(log), report)
	}
	return races.String()
}

// Settings returns the variables of Main's environment that do not name its HOME
// or PATH, for a test that gives its processes an environment of their own.
func Settings() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains([]string{"LANG", "GIT_CONFIG_NOSYSTEM", "GIT_TEST_FSYNC", "GORACE", "GOCOVERDIR"}, name)
	})
}

// isolate replaces the process's environment with one that lives in home, and has those variables.
func isolate(home string, tools []string, env ...string) error {
	if slices.Contains(tools, "cargo") {
		// Rustup's proxies would look for the toolchain in the scratch HOME.
		if sysroot, err := exec.Command("rustc", "--print", "sysroot").Output(); err == nil {
			os.Setenv("PATH", strings.TrimSpace(string(sysroot))+"/bin:"+os.Getenv("PATH"))
		}
	}
	path, err := ToolPath(filepath.Join(home, "bin"), tools...)
	if err != nil {
		return err
	}
	env = append(env,
		"HOME="+home, "PATH="+path, "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
		// A report on stderr would be lost with a process that is killed, or expected to fail.
		fmt.Sprintf("GORACE=atexit_sleep_ms=0 log_path='%s'", filepath.Join(home, raceLog)),
	)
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

// IsLong reports whether the slow tests are to run too, which SCRUM_TEST_LONG
// asks for, as in `make test-long`.
func IsLong() bool { return os.Getenv("SCRUM_TEST_LONG") != "" }

// Long skips the test unless IsLong.
func Long(tb testing.TB) {
	tb.Helper()
	if !IsLong() {
		tb.Skip("SCRUM_TEST_LONG is not set: run make test-long")
	}
}

// Sample is Long for case i of a sweep, of which the first and then one in so
// many always run.
func Sample(tb testing.TB, i, oneIn int) {
	tb.Helper()
	if i%oneIn != 0 {
		Long(tb)
	}
}
