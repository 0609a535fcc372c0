// Package adapter defines what package agents needs from each kind of agent. Its
// sibling packages implement it.
package adapter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tailscale/hujson"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Adapter knows how one kind of agent is started and how to read its output.
type Adapter interface {
	// Prepare says how to start the call. Its caller adds the directories, the timeouts
	// and the sandbox.
	Prepare(req call.Request) (process.Spec, error)
	// Read reads the call's directory, perhaps in another process than the one that
	// prepared it. It leaves the Outcome empty if the agent gave no result, and the
	// caller then uses the exit.
	Read(req call.Request, exit process.Exit) (calls.Reply, error)
	// Narrate is a transcript.Narrator.
	Narrate(line []byte) []transcript.Entry
}

// Task returns the prompt, with a prefix if it starts with a slash. Some CLIs would
// run that as a command of their own, and succeed without calling a model.
func Task(req call.Request) string {
	if strings.HasPrefix(strings.TrimSpace(req.Prompt), "/") {
		return "Your task:\n\n" + req.Prompt
	}
	return req.Prompt
}

// AppendFlag appends a flag with its value, unless that is empty. Joined by "=", a
// value that starts with a dash is not read as a flag.
func AppendFlag(argv []string, flag, value string) []string {
	if value == "" {
		return argv
	}
	return append(argv, flag+"="+value)
}

// WithLimit sets a variable to a time in milliseconds, unless the user has set it or the time is zero.
func WithLimit(env call.Env, variable string, limit time.Duration) call.Env {
	if limit == 0 || env.Get(variable) != "" {
		return env
	}
	return env.With(variable + "=" + strconv.FormatInt(limit.Milliseconds(), 10))
}

// ChoosesModel reports whether an agent's own arguments name a model.
func ChoosesModel(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return arg == "-m" || strings.HasPrefix(arg, "--model") })
}

// Meter must be implemented by the Watch of every adapter's process.Spec.
type Meter interface {
	process.Watcher
	// Usage is what the call has consumed so far. It is asked for a few times a second,
	// so it must not reread anything that can grow large.
	Usage() calls.Usage
}

// CLI describes a coding agent that has an adapter of its own.
type CLI struct {
	// Package is its name on npm, and Tested the version that the tests run.
	Package, Tested string
	// New returns the adapter for an agent's model, effort and arguments.
	New func(config.Agent) Adapter
	// ReportsCost is false for a CLI that counts only tokens.
	ReportsCost bool

	// Open returns the arguments that open a call's conversation at a terminal, or nil if
	// it cannot be found. They work in any directory, since other jobs reuse the call's own.
	Open func(env call.Env, conversation string) []string

	// StateDirs hold its settings and all that it writes for itself. No job may change them.
	StateDirs func(call.Env) []string
	// State says what it needs of those in the sandbox, to work in a worktree.
	State func(env call.Env, worktree string) call.State
	// SessionVariables names the variables that it sets for its tools, which scrum may
	// be one of. They would tie the next agent to that session, or keep it from
	// starting. They are listed by name, since the user's settings have the same
	// prefixes.
	SessionVariables func(call.Env) []string
	// ShellEnv is optional. It returns a request's environment, changed so that the CLI's
	// shell can do what a check can. It applies over ACP too.
	ShellEnv func(call.Request) call.Env

	// InstructionFiles names the files and directories, at any depth of a project, that it
	// takes instructions or settings from. ExtraInstructions is optional, and returns
	// globs of those that the user's settings or the project's add.
	InstructionFiles  []string
	ExtraInstructions func(env call.Env, project fs.FS) []string
	// DenyRules reads the deny rules of a project's settings, in the CLI's own format.
	DenyRules func(project fs.FS) ([]string, error)
	// Restrict says how to make it enforce a request's rules, and to keep its file tools
	// from writing at or below the protected paths.
	Restrict func(agent config.Agent, req call.Request, protected []string) (Restriction, error)

	// Account must call no model. LoginFix says how to log in.
	Account  func(config.Agent, call.Env, Probe) call.Account
	LoginFix string
	// MayBeFlatRate is false if that is clear without starting the CLI.
	MayBeFlatRate func(config.Agent, call.Env) bool
	// OnlyHosted is optional. It is for a CLI that works without a login, and reports
	// whether every model that it could pick is one that its vendor hosts.
	OnlyHosted func(Probe) bool
}

// Probe runs a CLI with arguments that cost nothing. It returns stdout, or stderr if
// that is empty, and the exit status, which is -1 if the CLI did not finish.
type Probe func(args ...string) (output string, status int)

// Dir returns the directory that a variable names, or else the one at that path in the home directory.
func Dir(env call.Env, variable, inHome string) string {
	return cmp.Or(env.Get(variable), filepath.Join(env.Get("HOME"), inHome))
}

// Restriction is what makes a CLI enforce deny rules.
type Restriction struct {
	Args []string
	Env  call.Env
}

// ReadSettings decodes a JSON file, which may have comments and trailing commas.
// One that is missing or empty leaves settings as they are.
func ReadSettings(files fs.FS, name string, settings any) error {
	data, err := fs.ReadFile(files, name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if err != nil {
		return err
	}
	data = []byte(strings.TrimSpace(text.Decode(data)))
	if len(data) == 0 {
		return nil
	}
	// A comment on the last line needs its line end.
	if data, err = hujson.Standardize(append(data, '\n')); err == nil {
		err = json.Unmarshal(data, settings)
	}
	if err != nil {
		return fmt.Errorf("invalid %s: %w", name, err)
	}
	return nil
}

func notePath(req call.Request) string { return filepath.Join(req.CallDir, "start.json") }

// SaveStart saves in the call's directory what an adapter will need to read the call. The
// driver that collects it may have another environment.
func SaveStart(req call.Request, start any) error {
	data, err := json.Marshal(start)
	if err != nil {
		return err
	}
	return os.WriteFile(notePath(req), data, 0o600)
}

// LoadStart returns what was saved, or the zero value.
func LoadStart[T any](req call.Request) (start T) {
	if data, err := os.ReadFile(notePath(req)); err == nil {
		_ = json.Unmarshal(data, &start) // A file that a crash cut short counts as missing.
	}
	return start
}
