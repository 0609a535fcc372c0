// Package claude adapts Claude Code, run headless with its events streamed.
package claude

import (
	"strconv"
	"syscall"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Agent is Claude Code. An empty field leaves the choice to the user's settings.
type Agent config.Agent

// Program is what must be installed.
func (Agent) Program() string { return "claude" }

// Resumes is true. The CLI finds a conversation from the folder that it ran in.
func (Agent) Resumes() bool { return true }

// Prepare says how to start a call.
func (a Agent) Prepare(req call.Request) (process.Spec, error) {
	return process.Spec{
		Argv:  a.argv(req),
		Env:   req.Env.With(noAutoMemory),
		Stdin: adapter.Task(req),
		// Only after SIGINT does the CLI still say what the call cost.
		Stop:  syscall.SIGINT,
		Watch: newStream(req),
	}, nil
}

// shellAdvice spares the model the refusals that the permissions leave.
const shellAdvice = "Nobody can approve a tool call in this run. A shell command that holds a background `&` is refused: " +
	"start a server with the Bash tool's run_in_background, and stop it before your last message. " +
	"The file tools write only inside the working directory."

func (a Agent) argv(req call.Request) []string {
	argv := []string{
		a.Program(), "--print", "--verbose", "--output-format=stream-json",
		// Without these, a long reply is silence.
		"--include-partial-messages",
		// This edits and commits for any user, where bypassPermissions refuses
		// root. Read reaches the logs that prompts name, outside the worktree.
		"--permission-mode=acceptEdits", "--allowedTools=Bash,Read,WebFetch",
		// These would lead out of the worktree, past the end of the call, or to
		// the other roles.
		"--disallowedTools=EnterWorktree,CronCreate,ScheduleWakeup,ListAgents,SendMessage",
		"--append-system-prompt=" + shellAdvice,
		// A worktree's settings and hooks are a story's to change, and would
		// run unasked for its reviewers.
		"--setting-sources=user",
	}
	// Joined by "=", a value that starts with a dash is no flag.
	if a.Model != "" {
		argv = append(argv, "--model="+a.Model)
	}
	if a.Effort != "" {
		argv = append(argv, "--effort="+a.Effort)
	}
	if req.Conversation != "" {
		argv = append(argv, "--resume="+req.Conversation)
	}
	if req.LimitUSD > 0 {
		argv = append(argv, "--max-budget-usd="+strconv.FormatFloat(req.LimitUSD, 'f', -1, 64))
	}
	return append(argv, a.Args...)
}

// noAutoMemory keeps reviewers independent: the CLI's memory is keyed to the
// main checkout, so all roles would share it.
const noAutoMemory = "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1"

// Read reads a call's folder. The Outcome is empty if the stream settles nothing.
func (Agent) Read(req call.Request, exit process.Exit) (calls.Reply, error) {
	s := newStream(req)
	err := s.Replay(process.StdoutPath(req.Folder))
	return s.reply(exit.Ending), err
}
