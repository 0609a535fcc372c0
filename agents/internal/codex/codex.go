// Package codex adapts OpenAI's Codex CLI, run headless with its events streamed.
package codex

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Agent is Codex. An empty field leaves the choice to the user's settings.
type Agent config.Agent

// Prepare says how to start a call.
func (a Agent) Prepare(req call.Request) (process.Spec, error) {
	earlier := newRollout(home(req.Env))
	earlier.read(req.Conversation)
	started := start{home(req.Env), earlier.total}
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
		// A worktree's settings and servers can be changed by a story, and would run without
		// approval for its reviewers if the user trusts the checkout.
		"--config=projects={" + trust(req.Dir, "untrusted") + "}",
	}
	argv = adapter.AppendFlag(argv, "--add-dir", gitDir(req.Dir))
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
	if err := s.Replay(process.StdoutPath(req.CallDir)); err != nil {
		return calls.Reply{}, err
	}
	return s.reply(), nil
}

// CLI describes Codex.
var CLI = adapter.CLI{
	Package:          "@openai/codex",
	Tested:           "0.177.3",
	New:              func(a config.Agent) adapter.Adapter { return Agent(a) },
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
