// Package adapter says what package agents needs of each kind of agent. The
// packages beside it are the kinds.
package adapter

import (
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// Adapter knows how one kind of agent is started and how its output reads.
type Adapter interface {
	// Program is what must be installed.
	Program() string
	// Resumes reports whether a call can carry on from a reply's Conversation.
	Resumes() bool
	// Prepare says how to start the call. Its caller adds the folders, the
	// timeouts and the sandbox.
	Prepare(req call.Request) (process.Spec, error)
	// Read reads the call's folder, perhaps in another process than the one that
	// prepared it. It leaves the Outcome empty where the agent gave no result,
	// and the exit is all that there is to go by.
	Read(req call.Request, exit process.Exit) (calls.Reply, error)
	// Narrate is a transcript.Narrator.
	Narrate(line []byte) []transcript.Entry
}

// Task is the prompt for a CLI that would run one with a leading slash as a
// command of its own, and succeed without a model.
func Task(req call.Request) string {
	if strings.HasPrefix(strings.TrimSpace(req.Prompt), "/") {
		return "Your task:\n\n" + req.Prompt
	}
	return req.Prompt
}
