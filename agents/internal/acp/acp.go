// Package acp adapts any agent that speaks the Agent Client Protocol.
//
// The driver runs the conversation, and the reply is read from the agent's side of
// it, which is its stdout.
package acp

import (
	"io"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Agent is a program that speaks the protocol on its stdin and stdout.
type Agent config.Agent

// errorPath holds why the client gave up, if the agent's output does not show it.
func errorPath(dir string) string { return filepath.Join(dir, "fault") }

// Prepare says how to start a call.
func (a Agent) Prepare(req call.Request) (process.Spec, error) {
	return process.Spec{
		Argv: a.ACP, Env: req.Env, Watch: newStream(req, a.Model),
		// The program gets the prompt in the conversation. This keeps it in the directory.
		Stdin: req.Prompt,
		Converse: func(stdin io.Writer, stdout io.Reader) {
			if reason := a.converse(req, stdin, stdout); reason != "" {
				_ = os.WriteFile(errorPath(req.CallDir), []byte(reason), 0o600) // Without it, the call fails with less detail.
			}
		},
	}, os.RemoveAll(errorPath(req.CallDir))
}

// Read reads a call's directory. The Outcome is empty if the stream has no result.
// The reply names a conversation only if the agent can resume it.
func (a Agent) Read(req call.Request, _ process.Exit) (calls.Reply, error) {
	s := newStream(req, a.Model)
	if err := s.Replay(process.StdoutPath(req.CallDir)); err != nil {
		return calls.Reply{}, err
	}
	name := filepath.Base(a.ACP[0])
	reply := s.reply(name)
	if reason, err := os.ReadFile(errorPath(req.CallDir)); err == nil {
		reply.Outcome = calls.Failed
		reply.Detail = name + " " + string(reason)
		reply.Usage.CostUSD = new(0.0)
	}
	return reply, nil
}
