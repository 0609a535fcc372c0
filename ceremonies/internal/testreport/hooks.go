package testreport

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/redact"
	"github.com/scrum-cli/scrum/internal/shell"
)

// hookFiles run inside the check. Node loads its own through NODE_OPTIONS, and
// Python through PYTHONPATH. A shim on PATH gives go and cargo their flags, and
// puts those variables back where a script has replaced them.
//
//go:embed hooks
var hookFiles embed.FS

// nodeHooks is where Node's coverage does not count them as the project's code.
const nodeHooks = "node_modules/scrum"

var shimmedTools = []string{"go", "cargo", "node", "python", "python3", "pytest", "coverage", "uv", "poetry"}

// Run is one run of a test command.
type Run struct {
	Command string
	// Root is the worktree, by a path free of links.
	Root string
	// HookDir is a directory outside the worktree that the command may write. Prepare replaces it.
	HookDir string
	// JUnit has the globs of the project's reports, besides the usual ones.
	JUnit []string
	// Only are the tests to run, or nil for all. It needs CanSelect.
	Only []job.TestResult
	// SkipGo are the functions of the Go tests to leave out.
	SkipGo []string
	// Secrets, if set, are redacted from the tests' names and messages.
	Secrets *redact.Set

	started time.Time
}

// Prepare writes the hooks, and returns the script that runs the command with them, and the variables to add to env.
func (r *Run) Prepare(env []string) (script string, added []string, err error) {
	r.started = time.Now()
	if err := r.writeHooks(lookup(env, "PATH")); err != nil {
		return "", nil, fmt.Errorf("write test hooks: %w", err)
	}
	added = []string{
		"SCRUM_HOOKS=" + r.HookDir,
		"SCRUM_IN_TESTS=", // A runner sets it, which turns the hooks off for what its tests start.
		"PATH=" + prepend(r.path("bin"), ":", lookup(env, "PATH")),
		"PYTHONPATH=" + prepend(r.path("python"), ":", lookup(env, "PYTHONPATH")),
		"NODE_OPTIONS=" + prepend(r.preload(), " ", lookup(env, "NODE_OPTIONS")),
	}
	command := setsPath().ReplaceAllString(r.Command, `$1"$$SCRUM_HOOKS"/bin:$2`)
	command = setsPythonPath().ReplaceAllString(command, `$1"$$SCRUM_HOOKS"/python:$2`)
	return noteLog + command, added, nil
}

// noteLog keeps the inode of the check's output, by which the shim tells it from a pipe of the project's.
const noteLog = `SCRUM_LOG=$(command -p ls -Li /dev/fd/2); export SCRUM_LOG; `

// These match an assignment of a value that is not empty.
var (
	setsPath       = lazy.Regexp(`((?:^|[\s(;&])PATH=)([^\s;&'"]|"[^"]|'[^'])`)
	setsPythonPath = lazy.Regexp(`((?:^|[\s(;&])PYTHONPATH=)([^\s;&'"]|"[^"]|'[^'])`)
)

// HooksFailed reports whether a command may have failed for the hooks alone, as Node does where it may not read them.
func (r *Run) HooksFailed(output string, report Report) bool {
	return len(report.Tests) == 0 && (strings.Contains(output, r.HookDir) || strings.Contains(output, `File "<scrum_`))
}

func (r *Run) path(name string) string { return filepath.Join(r.HookDir, name) }

func (r *Run) preload() string {
	return `--require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(r.path(nodeHooks+"/preload.cjs")) + `"`
}

func (r *Run) writeHooks(searchPath string) error {
	files, err := fs.Sub(hookFiles, "hooks")
	if err != nil {
		return err
	}
	settings, err := json.Marshal(map[string]any{"Root": r.Root, "Preload": r.preload(), "Only": r.Only})
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(r.HookDir), os.CopyFS(r.HookDir, files), os.Mkdir(r.path("bin"), 0o700)); err != nil {
		return err
	}
	errs := []error{
		os.Mkdir(r.path("node_modules"), 0o700), os.Rename(r.path("node"), r.path(nodeHooks)),
		os.WriteFile(r.path("settings.json"), settings, 0o600), r.selectGo(), r.selectCargo(), r.selectNodeTests(),
	}
	for _, tool := range shimmedTools {
		// A script may ask whether a tool is installed, or put it on PATH itself.
		if isInstalled(tool, searchPath) || strings.Contains(r.Command, tool+" test") {
			shim := fmt.Sprintf("#!/bin/sh\nscrum_tool=%s scrum_hooks=%s scrum_preload=%s\n. \"$scrum_hooks/shim.sh\"\n", tool, shell.Quote(r.HookDir), shell.Quote(r.preload()))
			errs = append(errs, os.WriteFile(r.path("bin/"+tool), []byte(shim), 0o700))
		}
	}
	return errors.Join(errs...)
}

// writeOptions leaves arguments for the shim to add.
func (r *Run) writeOptions(name string, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return os.WriteFile(r.path(name), []byte(shell.Join(args...)), 0o600)
}

func isInstalled(tool, searchPath string) bool {
	return slices.ContainsFunc(filepath.SplitList(searchPath), func(dir string) bool {
		info, err := os.Stat(filepath.Join(dir, tool))
		return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
	})
}

func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func prepend(first, separator, rest string) string {
	if rest == "" {
		return first
	}
	return first + separator + rest
}

// anyOf returns a pattern that matches each of the names whole.
func anyOf(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return "^(" + strings.Join(immutable.Distinct(quoted), "|") + ")$"
}
