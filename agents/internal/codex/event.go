package codex

import (
	"cmp"
	"strings"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/transcript"
)

// event is one line of the stream, with the fields of every type that matters here.
type event struct {
	Type     string `json:"type"`
	ThreadID string `json:"thread_id"`
	Item     item   `json:"item"`
	// Usage is the whole conversation's.
	Usage tokens `json:"usage"`
	// Message is an error that the CLI may recover from, and Error is the one that ended the turn.
	Message string `json:"message"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
}

type item struct {
	ID     string `json:"id"`
	Type   string `json:"type"`
	Status string `json:"status"`

	Text    string `json:"text"`
	Message string `json:"message"`
	Command string `json:"command"`
	Output  string `json:"aggregated_output"`
	Query   string `json:"query"`
	Tool    string `json:"tool"`
	Changes []struct {
		Path string `json:"path"`
	} `json:"changes"`
}

// action names the tool that an item is a call of, if it is one, and its subject.
func (i item) action() (tool, subject string) {
	switch i.Type {
	case "command_execution":
		return "shell", unwrap(i.Command)
	case "file_change":
		var paths []string
		for _, change := range i.Changes {
			paths = append(paths, change.Path)
		}
		return "patch", strings.Join(paths, ", ")
	case "web_search", "mcp_tool_call", "collab_tool_call":
		return cmp.Or(i.Tool, i.Type), i.Query
	}
	return "", ""
}

// unwrap leaves out the shell that the CLI starts every command with, if that needs
// no unquoting.
func unwrap(command string) string {
	_, script, wrapped := strings.Cut(command, "sh -lc ")
	if len(script) > 1 && script[0] == '\'' && strings.IndexByte(script[1:], '\'') == len(script)-2 {
		return script[1 : len(script)-1]
	}
	if wrapped {
		return script
	}
	return command
}

// Narrate is a transcript.Narrator.
func (Agent) Narrate(line []byte) []transcript.Entry {
	e, _ := events.Decode[event](line)
	tool, subject := e.Item.action()
	switch {
	case e.Type == "error", e.Item.Type == "error":
		return transcript.Of(transcript.Error, e.Message+e.Item.Message)
	case e.Item.Type == "agent_message" && e.Type == "item.completed":
		return transcript.Of(transcript.Message, e.Item.Text)
	case tool == "":
		return nil
	case e.Type == "item.started":
		return []transcript.Entry{{Kind: transcript.ToolCall, Tool: tool, Text: subject}}
	case e.Item.Status == "failed", e.Item.Status == "declined":
		return transcript.Of(transcript.Error, cmp.Or(e.Item.Output, e.Item.Status))
	}
	return transcript.Of(transcript.ToolResult, e.Item.Output)
}
