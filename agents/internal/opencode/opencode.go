// Package opencode adapts OpenCode, run headless with its events streamed.
package opencode

import (
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Agent is OpenCode. Its model is written provider/model, and its effort is a
// variant of that model. An empty field leaves the choice to the user's settings.
type Agent config.Agent

// Program is what must be installed.
func (Agent) Program() string { return "opencode" }

// Resumes is true.
func (Agent) Resumes() bool { return true }

// Prepare says how to start a call.
func (a Agent) Prepare(req call.Request) (process.Spec, error) {
	argv := []string{
		a.Program(), "run", "--format=json", "--dir=" + req.Dir,
		// Without this, the first question of permission ends the run. What the
		// user's settings deny stays denied.
		"--auto",
		// Only the log tells of a rate limit that it is waiting out.
		"--print-logs", "--log-level=ERROR",
		// Without a title it pays a model for one, and does not say so.
		"--title=" + strings.Join(strings.Fields("scrum "+string(req.Sprint)+" "+string(req.Story)+" "+string(req.Role)), " "),
	}
	if a.Model != "" {
		argv = append(argv, "--model="+a.Model)
	}
	if a.Effort != "" {
		argv = append(argv, "--variant="+a.Effort)
	}
	if req.Conversation != "" {
		argv = append(argv, "--session="+req.Conversation)
	}
	return process.Spec{Argv: append(argv, a.Args...), Env: req.Env.With(noProjectConfig), Stdin: req.Prompt, Watch: newStream(req.Folder, a.Model)}, nil
}

// noProjectConfig keeps out a worktree's settings and plugins. They are a
// story's to change, and would run unasked for its reviewers.
const noProjectConfig = "OPENCODE_DISABLE_PROJECT_CONFIG=1"

// Read reads a call's folder. The Outcome is empty if the stream settles nothing.
func (a Agent) Read(req call.Request, exit process.Exit) (calls.Reply, error) {
	s := newStream(req.Folder, a.Model)
	if err := s.Replay(process.StdoutPath(req.Folder)); err != nil {
		return calls.Reply{}, err
	}
	return events.FreeIfRefused(s.reply(exit.Ending)), nil
}
