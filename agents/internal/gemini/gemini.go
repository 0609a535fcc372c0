// Package gemini adapts Google's Gemini CLI, run headless with its events streamed.
package gemini

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// exitNoLogin is the CLI's own exit status. Any other is an HTTP status modulo 256.
const exitNoLogin = 41

var httpStatus = map[int]int{exitNoLogin: 401, 401 % 256: 401, 429 % 256: 429, 500 % 256: 500, 502 % 256: 502, 503 % 256: 503, 504 % 256: 504}

// Agent is Gemini CLI. It takes no effort.
type Agent config.Agent

// Prepare says how to start a call. The CLI finds a conversation to resume from the
// directory that it ran in.
func (a Agent) Prepare(req call.Request) (process.Spec, error) {
	// Only yolo mode has a shell when nobody can approve. --skip-trust takes effect too
	// late to enable the worktree's hooks and servers, which is intended.
	argv := []string{"gemini", "--output-format=stream-json", "--skip-trust", "--approval-mode=yolo"}
	argv = adapter.AppendFlag(argv, "--model", a.Model)
	argv = adapter.AppendFlag(argv, "--resume", req.Conversation)
	prompt := shellAdvice(req) + literal(adapter.Task(req))
	return process.Spec{Argv: append(argv, a.Args...), Env: req.Env, Stdin: prompt, Watch: newStream(home(req.Env))}, adapter.SaveStart(req, home(req.Env))
}

// literal keeps the CLI from reading "@word" as a file to paste in, which it finds
// by any part of its name. The CLI leaves the backslashes for the model to see.
func literal(prompt string) string {
	if !strings.Contains(prompt, "@") {
		return prompt
	}
	return "A backslash was put before each at sign below. Read the text without it, and never copy it.\n\n" + strings.ReplaceAll(prompt, "@", `\@`)
}

// Read reads a call's directory. The Outcome is empty if the stream has no result.
func (Agent) Read(req call.Request, exit process.Exit) (calls.Reply, error) {
	s := newStream(adapter.LoadStart[string](req))
	if err := s.Replay(process.StdoutPath(req.CallDir)); err != nil {
		return calls.Reply{}, err
	}
	reply := s.reply(httpStatus[exit.Code])
	if reply.Outcome == "" && (exit.Code == exitNoLogin || accountRefused(req)) {
		reply.Outcome, reply.Detail = calls.LoginFailed, name+" has no login that it can use; "+loginFix
	}
	if s.buildFile != "" {
		reply = adapter.StopIfUnfinished(req, reply, fmt.Sprintf(needsConfirmation, events.Detail(s.buildFile)))
	}
	return events.FreeIfRefused(reply), nil
}

const needsConfirmation = name + " refused to write %s, since it changes a build file only with a confirmation; " +
	"define the agent as {acp: [gemini, --acp, --skip-trust]}, where scrum can give one, or give the story to another agent"

var ineligible = lazy.Regexp(`IneligibleTierError|no longer supported for Gemini Code Assist`)

// accountRefused reports whether Google turned down an account that is signed in.
// The CLI then fails before its first event, with no status of its own.
func accountRefused(req call.Request) bool {
	const limit = 16 << 10
	stderr, _ := process.Excerpt(process.StderrPath(req.CallDir), limit) // Without it, the call has simply failed.
	return ineligible().MatchString(stderr)
}

// CLI describes Gemini CLI.
var CLI = adapter.CLI{
	Package:           "@google/gemini-cli",
	Tested:            "0.72.0",
	New:               func(a config.Agent) adapter.Adapter { return Agent(a) },
	Open:              open,
	StateDirs:         stateDirs,
	State:             state,
	SessionVariables:  sessionVariables,
	ShellEnv:          shellEnv,
	InstructionFiles:  []string{"GEMINI.md", ".gemini", ".geminiignore", ".agents"},
	ExtraInstructions: namedInstructions,
	DenyRules:         denyRules,
	Restrict:          restrict,
	Account:           account,
	MayBeFlatRate:     mayBeFlatRate,
	LoginFix:          loginFix,
}

const name = "Gemini CLI"

const loginFix = "set a valid GEMINI_API_KEY, or run `gemini` and choose Vertex AI or an account with a Gemini Code Assist licence: " +
	"Google no longer serves individuals' accounts"

// open names the conversation's file, since --resume looks only among those of the current directory.
func open(env call.Env, conversation string) []string {
	pattern := "tmp/*/chats/session-*-" + conversation[:min(len(conversation), shortID)] + ".jsonl"
	files, _ := fs.Glob(os.DirFS(home(env)), pattern)
	if len(files) == 0 {
		return nil
	}
	return []string{"--session-file", filepath.Join(home(env), files[0])}
}

func sessionVariables(call.Env) []string {
	return []string{"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_TRUST_WORKSPACE"}
}

// projectMarker holds the path of the project that a directory under tmp is for.
const projectMarker = ".project_root"

func home(env call.Env) string {
	return filepath.Join(adapter.Dir(env, "GEMINI_CLI_HOME", ""), ".gemini")
}

func stateDirs(env call.Env) []string { return []string{home(env)} }

// state shares only the worktree's conversations. The directory above them holds its
// memory, which the next role in that worktree would load.
func state(env call.Env, worktree string) call.State {
	project := projectDir(filepath.Join(home(env), "tmp"), worktree)
	var logins []string
	for _, name := range []string{"oauth_creds.json", "gemini-credentials.json", "google_accounts.json", "mcp-oauth-tokens.json"} {
		logins = append(logins, filepath.Join(home(env), name))
	}
	return call.State{
		Dirs:    []string{home(env)},
		Scratch: []string{"tmp", "history", "projects.json", "state.json"},
		Shared:  []string{filepath.Join(project, "chats")},
		Markers: map[string]string{filepath.Join(project, projectMarker): worktree},
		Logins:  logins,
	}
}

// projectDir returns the directory that the CLI has for a worktree, or else a new one.
func projectDir(tmp, worktree string) string {
	entries, _ := os.ReadDir(tmp)
	for _, entry := range entries {
		dir := filepath.Join(tmp, entry.Name())
		if owner, _ := os.ReadFile(filepath.Join(dir, projectMarker)); strings.TrimSpace(string(owner)) == worktree {
			return dir
		}
	}
	return filepath.Join(tmp, fmt.Sprintf("scrum-%.8x", sha256.Sum256([]byte(worktree))))
}

const subscription = "your Google account's Code Assist licence (Google no longer serves individuals' accounts)"

var otherLogins = []string{"GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GEMINI_BASE_URL", "CLOUD_SHELL", "GEMINI_CLI_USE_COMPUTE_ADC"}

// account looks for a login where the CLI does, since the CLI has no status command.
// Its settings may choose a login that is kept in the system's keychain.
func account(_ config.Agent, env call.Env, _ adapter.Probe) call.Account {
	set := func(variable string) bool { return env.Get(variable) != "" }
	exists := func(file string) bool {
		_, err := os.Stat(filepath.Join(home(env), file))
		return err == nil
	}
	var found call.Account
	switch {
	case set("GEMINI_API_KEY"), exists("oauth_creds.json"):
		found.Login = call.LoginFound
	case exists("settings.json"), exists(".env"), exists("../.env"), slices.ContainsFunc(otherLogins, set):
		found.Login = call.LoginUnknown
	default:
		return call.Account{Login: call.LoginMissing}
	}
	switch loginKind(env) {
	case "oauth-personal":
		found.Billed, found.FlatRate = subscription, true
	case "gemini-api-key":
		found.Billed = "your Gemini API key"
	case "vertex-ai":
		found.Billed = "your Google Cloud project"
	}
	return found
}

// loginKind is the one that the settings choose, or else the environment.
func loginKind(env call.Env) string {
	switch chosen := userSettings(env).Security.Auth.SelectedType; {
	case chosen != "":
		return chosen
	case env.Get("GOOGLE_GENAI_USE_GCA") == "true":
		return "oauth-personal"
	case env.Get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
		return "vertex-ai"
	case env.Get("GEMINI_API_KEY") != "":
		return "gemini-api-key"
	}
	return ""
}

func mayBeFlatRate(_ config.Agent, env call.Env) bool { return loginKind(env) == "oauth-personal" }
