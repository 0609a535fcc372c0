// Package opencode adapts OpenCode, run headless with its events streamed.
package opencode

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Agent is OpenCode. Its model is written provider/model, and its effort is a
// variant of that model. An empty field leaves the choice to the user's settings.
type Agent config.Agent

// Prepare says how to start a call.
func (a Agent) Prepare(req call.Request) (process.Spec, error) {
	argv := []string{
		"opencode", "run", "--format=json", "--dir=" + req.Dir,
		// Without this, the first permission prompt ends the run. What the user's settings
		// deny stays denied.
		"--auto",
		// Only the log shows a rate limit that it is waiting out.
		"--print-logs", "--log-level=ERROR",
		// Without a title it pays a model for one, and does not say so.
		"--title=" + strings.Join(strings.Fields("scrum "+string(req.Sprint)+" "+string(req.Story)+" "+string(req.Role)), " "),
	}
	argv = adapter.AppendFlag(argv, "--model", a.Model)
	argv = adapter.AppendFlag(argv, "--variant", a.Effort)
	argv = adapter.AppendFlag(argv, "--session", req.Conversation)
	return process.Spec{Argv: append(argv, a.Args...), Env: req.Env.With(noProjectConfig), Stdin: req.Prompt, Watch: newStream(req.CallDir, a.Model)}, nil
}

// noProjectConfig keeps out a worktree's settings and plugins. They can be changed
// by a story, and would run without approval for its reviewers.
const noProjectConfig = "OPENCODE_DISABLE_PROJECT_CONFIG=1"

// Read reads a call's directory. The Outcome is empty if the stream has no result.
func (a Agent) Read(req call.Request, exit process.Exit) (calls.Reply, error) {
	s := newStream(req.CallDir, a.Model)
	err := s.Replay(process.StdoutPath(req.CallDir))
	return events.FreeIfRefused(s.reply(exit.Ending)), err
}

// CLI describes OpenCode.
var CLI = adapter.CLI{
	Package:           "opencode-ai",
	Tested:            "1.19.5",
	New:               func(a config.Agent) adapter.Adapter { return Agent(a) },
	ReportsCost:       true,
	Open:              open,
	StateDirs:         stateDirs,
	State:             state,
	SessionVariables:  sessionVariables,
	ShellEnv:          shellEnv,
	InstructionFiles:  []string{"AGENTS.md", "CLAUDE.md", "CONTEXT.md", "opencode.json", "opencode.jsonc", ".opencode", ".claude", ".agents"},
	ExtraInstructions: namedInstructions,
	DenyRules:         denyRules,
	Restrict:          restrict,
	Account:           account,
	MayBeFlatRate:     mayBeFlatRate,
	LoginFix:          loginFix,
	OnlyHosted:        onlyHosted,
}

const loginFix = "run `opencode auth login`, or set a valid key for its provider"

// open only prints the conversation. One that is continued, even as a fork, runs its
// tools in the call's directory, wherever the CLI is started.
func open(_ call.Env, conversation string) []string { return []string{"export", conversation} }

func sessionVariables(env call.Env) []string {
	names := []string{"OPENCODE", "OPENCODE_PID"}
	if env.Get("OPENCODE") != "" {
		return append(names, "AGENT") // Anywhere else, a name this common belongs to the user.
	}
	return names
}

// shellEnv replaces the two minutes after which the CLI ends a command.
func shellEnv(req call.Request) call.Env {
	return adapter.WithLimit(req.Env, "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS", req.CommandTimeout)
}

func onlyHosted(probe adapter.Probe) bool {
	all := models(probe)
	return len(all) > 0 && !slices.ContainsFunc(all, ofUsersProvider)
}

func models(probe adapter.Probe) []string {
	if listed, status := probe("models"); status == 0 {
		return strings.Fields(listed)
	}
	return nil
}

func ofUsersProvider(model string) bool { return !strings.HasPrefix(model, "opencode/") }

// dirs are the CLI's own directories.
type dirs struct{ data, state, cache, config string }

func dirsIn(env call.Env) dirs {
	at := func(variable, inHome string) string {
		return filepath.Join(adapter.Dir(env, variable, inHome), "opencode")
	}
	return dirs{
		data: at("XDG_DATA_HOME", ".local/share"), state: at("XDG_STATE_HOME", ".local/state"),
		cache: at("XDG_CACHE_HOME", ".cache"), config: at("XDG_CONFIG_HOME", ".config"),
	}
}

func stateDirs(env call.Env) []string {
	d := dirsIn(env)
	return []string{d.data, d.state, d.cache, d.config}
}

// state shares the directory of the database and the login, which has no
// settings. The cache is not shared, since plugins and language servers run from it.
func state(env call.Env, _ string) call.State {
	d := dirsIn(env)
	return call.State{
		Dirs:    []string{d.state, d.config, d.cache, filepath.Join(d.cache, "bin"), filepath.Join(d.cache, "packages")},
		Scratch: []string{"locks"},
		Shared:  []string{d.data},
	}
}

// subscriptions are the providers whose OAuth login is a plan. Others use OAuth only to hand out a key.
var subscriptions = []string{"openai", "github-copilot", "anthropic"}

// account asks the CLI for the models that it can use. It lists some of its vendor's
// own with or without a login, so those prove nothing.
func account(agent config.Agent, env call.Env, probe adapter.Probe) call.Account {
	found := call.Account{Login: call.LoginUnknown}
	if slices.ContainsFunc(models(probe), ofUsersProvider) {
		found.Login = call.LoginFound
	}
	switch provider := providerOf(agent, env); {
	case mayBeFlatRate(agent, env):
		found.Billed, found.FlatRate = "your plan with "+provider, true
	case provider != "":
		found.Billed = "your account with the provider " + provider
	}
	return found
}

func mayBeFlatRate(agent config.Agent, env call.Env) bool {
	var logins map[string]struct{ Type string }
	_ = adapter.ReadSettings(os.DirFS(dirsIn(env).data), "auth.json", &logins) // Without it, a key is billed.
	provider := providerOf(agent, env)
	return logins[provider].Type == "oauth" && slices.Contains(subscriptions, provider)
}

// providerOf is empty where the CLI or the agent's arguments choose the model.
func providerOf(agent config.Agent, env call.Env) string {
	if adapter.ChoosesModel(agent.Args) {
		return ""
	}
	provider, _, _ := strings.Cut(cmp.Or(agent.Model, defaultModel(env)), "/")
	return provider
}

// defaultModel is the one that the user's settings name, if they do.
func defaultModel(env call.Env) string {
	var user struct{ Model string }
	for _, name := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
		_ = adapter.ReadSettings(os.DirFS(dirsIn(env).config), name, &user) // The CLI reports a broken file.
	}
	return user.Model
}
