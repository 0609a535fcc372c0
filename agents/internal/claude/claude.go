// Package claude adapts Claude Code, run headless with its events streamed.
package claude

import (
	"strconv"
	"strings"
	"syscall"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints"
)

// Agent is Claude Code. An empty field leaves the choice to the user's settings.
type Agent struct {
	Model, Effort string
}

// Program is what must be installed.
func (Agent) Program() string { return "claude" }

// Resumes is true. The CLI finds a conversation from the folder that it ran in.
func (Agent) Resumes() bool { return true }

// Prepare says how to start a call.
func (a Agent) Prepare(req call.Request) (process.Spec, error) {
	prompt := req.Prompt
	if strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		// It would run as a slash command, and succeed without a model.
		prompt = "Your task:\n\n" + prompt
	}
	return process.Spec{
		Argv:  a.argv(req),
		Env:   append(req.Environ(enclosingVariables...), noAutoMemory),
		Stdin: prompt,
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
	return argv
}

// noAutoMemory keeps reviewers independent: the CLI's memory is keyed to the
// main checkout, so all roles would share it.
const noAutoMemory = "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1"

// enclosingVariables are what a Claude Code that started scrum set for its own
// tools. They go by name, since the user's settings have the same prefix.
var enclosingVariables = []string{
	"AI_AGENT", "CLAUDECODE", "CLAUDE_EFFORT", "CLAUDE_PID",
	"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_CHILD_SESSION",
	"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH",
	"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
	"CLAUDE_CODE_PERSONS_COREDUMP_FILTER", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
	"CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_SESSION_ID",
}

// Read reads a call's folder. The Outcome is empty if the stream settles nothing.
func (Agent) Read(req call.Request, exit process.Exit) (sprints.Reply, error) {
	s := newStream(req)
	err := s.Replay(process.StdoutPath(req.Folder))
	return s.reply(exit.Ending), err
}
