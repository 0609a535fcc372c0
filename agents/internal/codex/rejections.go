package codex

import (
	"encoding/json"
	"strings"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/internal/lazy"
)

// toolItem is a call of a tool in the rollout, or its output.
type toolItem struct {
	CallID string `json:"call_id"`
	// Arguments are JSON. Input is JavaScript, for a model that calls its tools from that.
	Arguments string          `json:"arguments"`
	Input     string          `json:"input"`
	Output    json.RawMessage `json:"output"`
}

var (
	rejected     = lazy.Regexp(`exec_command failed: CreateProcess \{ message: \\*"Rejected\(`)
	commandField = lazy.Regexp(`\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")`)
)

// rejections are the commands that a rule kept from starting. Those have no event in the stream.
type rejections struct {
	commands []string
	// pending has the text of each call that has no output yet.
	pending map[string]string
}

func (r *rejections) observe(item toolItem) {
	switch {
	case item.CallID == "":
	case item.Output != nil:
		if rejected().Match(item.Output) {
			r.commands = append(r.commands, commandsIn(r.pending[item.CallID]))
		}
		delete(r.pending, item.CallID)
	case item.Arguments != "" || item.Input != "":
		r.pending[item.CallID] = item.Arguments + item.Input
	}
}

func (r *rejections) after(count int) []string { return r.commands[min(count, len(r.commands)):] }

// commandsIn returns the shell commands of a call, or all its text if none is a plain string.
func commandsIn(call string) string {
	var commands []string
	for _, match := range commandField().FindAllStringSubmatch(call, -1) {
		if command, ok := events.Decode[string]([]byte(match[1])); ok {
			commands = append(commands, command)
		}
	}
	if commands == nil {
		return call
	}
	return strings.Join(commands, "; ")
}
