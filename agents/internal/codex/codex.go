// Package codex adapts OpenAI's Codex CLI, run headless with its events streamed.
package codex

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Agent is Codex. An empty field leaves the choice to the user's settings.
type Agent config.Agent

// Prepare says how to start a call.
func (a Agent) Prepare(req call.Request) (process.Spec, error) {
	earlier := newRollout(home(req.Env))
	earlier.read(req.Conversation)
	started := start{home(req.Env), earlier.total, len(earlier.rejections.commands)}
	return process.Spec{Argv: a.argv(req), Env: req.Env, Stdin: req.Prompt, Watch: newStream(a.Model, started)}, adapter.SaveStart(req, started)
}

func (a Agent) argv(req call.Request) []string {
	argv := []string{
		"codex", "exec", "--json", "--skip-git-repo-check", "--config=approval_policy=never",
		// The CLI's own sandbox denies build caches, so that few projects build in it.
		// scrum's own sandbox confines every CLI instead.
		"--config=sandbox_mode=danger-full-access",
		// For a user whose arguments turn that sandbox on: tests listen on loopback.
		"--config=sandbox_workspace_write.network_access=true",
		// A login shell resets PATH on Debian, which loses the worktree's own tools.
		"--config=allow_login_shell=false",
		// A worktree's settings and servers can be changed by a story, and would run without
		// approval for its reviewers if the user trusts the checkout.
		"--config=projects={" + trust(req.Dir, "untrusted") + "}",
	}
	argv = adapter.AppendFlag(argv, "--add-dir", gitDir(req.Dir))
	argv = adapter.AppendFlag(argv, "--add-dir", req.Env.Get(call.ArtifactsVariable))
	argv = adapter.AppendFlag(argv, "--model", a.Model)
	if a.Effort != "" {
		argv = append(argv, "--config=model_reasoning_effort="+strconv.Quote(a.Effort))
	}
	argv = append(argv, a.Args...)
	if req.Conversation != "" {
		return append(argv, "resume", "--", req.Conversation, "-")
	}
	return append(argv, "--", "-")
}

// gitDir is the worktree's repository, which lies outside it. In its sandbox the
// CLI commits only if that is named.
func gitDir(worktree string) string {
	link, _ := os.ReadFile(filepath.Join(worktree, ".git"))
	dir, ok := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: ")
	switch {
	case !ok:
		return ""
	case filepath.IsAbs(dir):
		return dir
	}
	return filepath.Join(worktree, dir)
}

// Read reads a call's directory. The Outcome is empty if the stream has no result.
func (a Agent) Read(req call.Request, _ process.Exit) (calls.Reply, error) {
	s := newStream(a.Model, adapter.LoadStart[start](req))
	err := s.Replay(process.StdoutPath(req.CallDir))
	return s.reply(), err
}

// CLI describes Codex.
var CLI = adapter.CLI{
	Package:          "@openai/codex",
	Tested:           "0.177.3",
	New:              func(a config.Agent) adapter.Adapter { return Agent(a) },
	Open:             open,
	StateDirs:        stateDirs,
	State:            state,
	SessionVariables: sessionVariables,
	InstructionFiles: []string{"AGENTS.md", "AGENTS.override.md", ".codex", ".agents"},
	DenyRules:        denyRules,
	Restrict:         restrict,
	Account:          account,
	MayBeFlatRate:    mayBeFlatRate,
	LoginFix:         loginFix,
}

const loginFix = "run `codex login`, or set a valid CODEX_API_KEY"

// open names the directory, or the CLI would offer to go back to the call's.
func open(_ call.Env, conversation string) []string {
	return []string{"resume", "--cd", ".", conversation}
}

func sessionVariables(call.Env) []string {
	return []string{"CODEX_CI", "CODEX_SESSION_ID", "CODEX_THREAD_ID", "CODEX_TOOL_CALL_ID", "CODEX_SANDBOX_NETWORK_DISABLED"}
}

func home(env call.Env) string { return adapter.Dir(env, "CODEX_HOME", ".codex") }

func stateDirs(env call.Env) []string { return []string{home(env)} }

// state gives the calls databases of their own. The user's hold memories, and
// one that started empty would be filled from every conversation at each start.
func state(env call.Env, _ string) call.State {
	databases := filepath.Join(home(env), "scrum-databases")
	loginDir := filepath.Join(home(env), "scrum-login")
	return call.State{
		Dirs: []string{home(env)},
		Scratch: []string{
			"*.sqlite*", "*-locks", "app-server-*", "installation_id", "history.jsonl", "session_index.jsonl", "models_cache.json",
			"log", "shell_snapshots", "tmp",
		},
		Shared:        []string{filepath.Join(home(env), "sessions"), databases, loginDir},
		Logins:        []string{filepath.Join(home(env), "auth.json"), filepath.Join(home(env), ".credentials.json")},
		LoginDir:      loginDir,
		RenamesLogins: true,
		Locks:         []string{filepath.Join(home(env), "auth.lock")},
		Env:           call.Env{"CODEX_SQLITE_HOME=" + databases},
	}
}

const subscription = "your ChatGPT plan"

var providerFlag = lazy.Regexp(`^(-p|--profile|--oss)|model_provider`)

// providerSettings is what config.toml, or one of its profiles, says about providers.
type providerSettings struct {
	Chosen   string                      `toml:"model_provider"`
	Local    string                      `toml:"oss_provider"`
	Defined  map[string]any              `toml:"model_providers"`
	Profile  string                      `toml:"profile"`
	Profiles map[string]providerSettings `toml:"profiles"`
}

// readProviders ignores a broken file, which the CLI itself reports.
func readProviders(env call.Env) (settings providerSettings) {
	data, _ := os.ReadFile(filepath.Join(home(env), "config.toml"))
	_ = toml.Unmarshal([]byte(text.Decode(data)), &settings)
	return settings
}

// present reports whether a provider is named or defined, also in a profile that a flag may select.
func (s providerSettings) present() bool {
	return s.Chosen != "" || s.Local != "" || len(s.Defined) > 0 ||
		slices.ContainsFunc(slices.Collect(maps.Values(s.Profiles)), providerSettings.present)
}

// account asks the CLI, which ignores a key in the environment, and does not know
// whether a provider of the user's own needs a login.
func account(agent config.Agent, env call.Env, probe adapter.Probe) call.Account {
	providers := readProviders(env)
	output, status := probe("login", "status")
	subscribed := status == 0 && strings.Contains(output, "Logged in using ChatGPT")

	found := call.Account{Login: call.LoginFound}
	switch {
	case env.Get("CODEX_API_KEY") != "":
		found.Billed = "the API key from CODEX_API_KEY"
	case subscribed:
		found.Billed, found.FlatRate = subscription, true
	case status == 0 && strings.Contains(output, "API key"):
		found.Billed = "the API key that it has stored"
	case status == 0:
	case status != 1, providers.present():
		found.Login = call.LoginUnknown
	default:
		return call.Account{Login: call.LoginMissing}
	}
	if slices.ContainsFunc(agent.Args, providerFlag().MatchString) {
		return call.Account{Login: found.Login}
	}
	if chosen := cmp.Or(providers.Profiles[providers.Profile].Chosen, providers.Chosen, "openai"); chosen != "openai" {
		found.Billed, found.FlatRate = "your account with the provider "+chosen, false
	}
	if subscribed && !found.FlatRate {
		found.Unused = subscription
	}
	return found
}

func mayBeFlatRate(_ config.Agent, env call.Env) bool { return env.Get("CODEX_API_KEY") == "" }
