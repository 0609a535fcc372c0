// Package claude adapts Claude Code, run headless with its events streamed.
package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf16"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Agent is Claude Code. An empty field leaves the choice to the user's settings.
type Agent config.Agent

// Prepare says how to start a call. The CLI finds a conversation to resume from the
// directory that it ran in.
func (a Agent) Prepare(req call.Request) (process.Spec, error) {
	return process.Spec{
		Argv:  a.argv(req),
		Env:   req.Env.With(noAutoMemory),
		Stdin: adapter.Task(req),
		// Only after SIGINT does the CLI still report what the call cost.
		Stop:  syscall.SIGINT,
		Watch: newStream(req),
	}, nil
}

// shellAdvice tells the model what the permissions still refuse.
const shellAdvice = "Nobody can approve a tool call in this run. A shell command that holds a background `&` is refused: " +
	"start a server with the Bash tool's run_in_background, and stop it before your last message. " +
	"The file tools write only inside the working directory and the temporary one. " +
	"Change a tool's configuration, such as .npmrc, with Write or Edit, and remove it with `git rm`. " +
	"If a command that commits is refused, run `git add` and `git commit` with no other program."

func (a Agent) argv(req call.Request) []string {
	argv := []string{
		"claude", "--print", "--verbose", "--output-format=stream-json",
		// Without these, a long reply looks like idleness.
		"--include-partial-messages",
		// This mode can edit and commit as any user, whereas bypassPermissions refuses to
		// run as root, and drops checks that matter without a sandbox. The approver answers
		// what it still asks. Read reaches the logs that prompts name, outside the worktree.
		"--permission-mode=acceptEdits", "--allowedTools=Bash,Read,WebFetch",
		// These tools would leave the worktree, outlast the call, or reach the other roles.
		"--disallowedTools=EnterWorktree,CronCreate,ScheduleWakeup,ListAgents,SendMessage",
		"--append-system-prompt=" + shellAdvice,
		// A worktree's settings and hooks can be changed by a story, and would run without
		// approval for its reviewers.
		"--setting-sources=user",
	}
	argv = adapter.AppendFlag(argv, "--model", a.Model)
	argv = adapter.AppendFlag(argv, "--effort", a.Effort)
	argv = adapter.AppendFlag(argv, "--resume", req.Conversation)
	if req.LimitUSD > 0 {
		argv = append(argv, "--max-budget-usd="+strconv.FormatFloat(req.LimitUSD, 'f', -1, 64))
	}
	return append(argv, a.Args...)
}

// noAutoMemory keeps reviewers independent: the CLI's memory is keyed to the
// main checkout, so all roles would share it.
const noAutoMemory = "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1"

// Read reads a call's directory. The Outcome is empty if the stream has no result.
func (Agent) Read(req call.Request, exit process.Exit) (calls.Reply, error) {
	s := newStream(req)
	err := s.Replay(process.StdoutPath(req.CallDir))
	reply := s.reply(exit.Ending)
	// The approver would have allowed such a write, so it is not running.
	approvable := func(path string) bool { return newApprover(req).mayWrite(req.Dir, path) }
	if i := slices.IndexFunc(s.guardedWrites, approvable); i >= 0 {
		reply = adapter.StopIfUnfinished(req, reply, fmt.Sprintf(hookOff, events.Detail(s.guardedWrites[i])))
	}
	return reply, err
}

const hookOff = "Claude Code refused to write %s, since the hook by which scrum approves that did not run; " +
	"remove disableAllHooks from your settings and --settings from the agent's args, or give the story to another agent"

// CLI describes Claude Code.
var CLI = adapter.CLI{
	Package:          "@anthropic-ai/claude-code",
	Tested:           "2.1.358",
	New:              func(a config.Agent) adapter.Adapter { return Agent(a) },
	ReportsCost:      true,
	Open:             open,
	StateDirs:        stateDirs,
	State:            state,
	SessionVariables: sessionVariables,
	ShellEnv:         shellEnv,
	InstructionFiles: []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude", ".mcp.json"},
	DenyRules:        denyRules,
	Restrict:         restrict,
	Account:          account,
	MayBeFlatRate:    mayBeFlatRate,
	LoginFix:         loginFix,
}

const loginFix = "run `claude auth login`, or set a valid ANTHROPIC_API_KEY"

func open(_ call.Env, conversation string) []string { return []string{"--resume", conversation} }

func sessionVariables(call.Env) []string {
	return []string{
		"AI_AGENT", "CLAUDECODE", "CLAUDE_EFFORT", "CLAUDE_PID",
		"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_CHILD_SESSION",
		"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH",
		"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
		"CLAUDE_CODE_PERSONS_COREDUMP_FILTER", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
		"CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_SESSION_ID",
	}
}

// usualMaxCommand is the longest that the CLI lets a command or a background task run, unless told otherwise.
const usualMaxCommand = 10 * time.Minute

func maxCommand(req call.Request) time.Duration { return max(req.CommandTimeout, usualMaxCommand) }

// shellEnv replaces the two minutes after which the CLI moves a command to the
// background, and raises the limits on what the model may ask for and wait for.
func shellEnv(req call.Request) call.Env {
	env := adapter.WithLimit(req.Env, "BASH_DEFAULT_TIMEOUT_MS", req.CommandTimeout)
	env = adapter.WithLimit(env, "BASH_MAX_TIMEOUT_MS", maxCommand(req))
	return adapter.WithLimit(env, "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS", maxCommand(req))
}

// loginDirVariable moves the login, and the lock under which it is renewed.
const loginDirVariable = "CLAUDE_SECURESTORAGE_CONFIG_DIR"

func home(env call.Env) string { return adapter.Dir(env, "CLAUDE_CONFIG_DIR", ".claude") }

func stateDirs(env call.Env) []string {
	return []string{home(env), filepath.Join(adapter.Dir(env, "CLAUDE_CONFIG_DIR", ""), ".claude.json")}
}

// state shares only the worktree's conversations. Another project's directory also
// holds its memory, which the user's own conversations load.
func state(env call.Env, worktree string) call.State {
	// A refresh token works once, so calls that start together must take turns.
	loginDir := filepath.Join(home(env), "scrum-login")
	logins := env.Get(loginDirVariable)
	if logins == "" || logins == loginDir {
		logins = home(env)
	}
	return call.State{
		Dirs: []string{home(env)},
		Scratch: []string{
			"projects", "sessions", "session-env", "shell-snapshots", "file-history", "history.jsonl", "todos", "tasks", "plans",
			"backups", "debug", "ide", "paste-cache", "rm-guard", "statsig", "telemetry",
		},
		Shared:   []string{filepath.Join(home(env), "projects", projectName(worktree)), loginDir},
		Logins:   []string{filepath.Join(logins, ".credentials.json")},
		LoginDir: loginDir,
		Env:      call.Env{loginDirVariable + "=" + loginDir},
	}
}

// maxProjectName is the length beyond which the CLI cuts a name, and adds a hash.
const maxProjectName = 200

// projectName is the CLI's name for the directory of the conversations that ran in dir.
func projectName(dir string) string {
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(dir)) {
		hash = 31*hash + int32(unit)
		if 'a' <= unit && unit <= 'z' || 'A' <= unit && unit <= 'Z' || '0' <= unit && unit <= '9' {
			name = append(name, byte(unit))
		} else {
			name = append(name, '-')
		}
	}
	if len(name) <= maxProjectName {
		return string(name)
	}
	return string(name[:maxProjectName]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}

const subscription = "your Claude subscription"

// authStatus is what `claude auth status` prints.
type authStatus struct {
	LoggedIn     *bool  `json:"loggedIn"`
	Method       string `json:"authMethod"`
	Provider     string `json:"apiProvider"`
	KeySource    string `json:"apiKeySource"`
	Subscription string `json:"subscriptionType"`
}

// account asks the CLI.
func account(_ config.Agent, env call.Env, probe adapter.Probe) call.Account {
	output, _ := probe("auth", "status")
	status, _ := events.Decode[authStatus]([]byte(output))
	switch {
	case status.LoggedIn == nil:
		return call.Account{Login: call.LoginUnknown}
	case !*status.LoggedIn:
		return call.Account{Login: call.LoginMissing}
	}
	found := call.Account{Login: call.LoginFound}
	found.Billed, found.FlatRate = status.billed(env)
	if found.Billed != "" && !found.FlatRate && status.Method != "claude.ai" && hasSubscription(env) {
		found.Unused = subscription
	}
	return found
}

func (s authStatus) billed(env call.Env) (who string, flatRate bool) {
	switch {
	case s.Provider != "" && s.Provider != "firstParty":
		return "your account with " + s.Provider, false
	case s.KeySource != "" && s.KeySource != "none":
		return "the API key from " + s.KeySource, false
	case strings.HasPrefix(s.Method, "api_key"):
		return "an API key", false
	// The CLI calls this one an OAuth token too, but it is a gateway's.
	case env.Get("ANTHROPIC_AUTH_TOKEN") != "":
		return "the token in ANTHROPIC_AUTH_TOKEN", false
	case s.Subscription == "enterprise":
		return "your organization's Enterprise plan, which may charge by usage", false
	case s.Method == "claude.ai", s.Method == "oauth_token" && env.Get("CLAUDE_CODE_OAUTH_TOKEN") != "":
		return subscription, true
	}
	return "", false
}

// hasSubscription looks for one that a key hides, which the CLI then leaves out of its status.
func hasSubscription(env call.Env) bool {
	var stored struct {
		Login *struct{} `json:"claudeAiOauth"`
	}
	_ = adapter.ReadSettings(os.DirFS(home(env)), ".credentials.json", &stored) // A Mac has it in the keychain.
	return stored.Login != nil || env.Get("CLAUDE_CODE_OAUTH_TOKEN") != ""
}

func mayBeFlatRate(_ config.Agent, env call.Env) bool {
	return env.Get("ANTHROPIC_API_KEY") == "" && env.Get("ANTHROPIC_AUTH_TOKEN") == ""
}
