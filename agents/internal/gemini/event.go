package gemini

import (
	"cmp"
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/transcript"
)

// event is one line of the stream, with the fields of every type that matters here.
type event struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`

	// init
	SessionID string `json:"session_id"`
	Model     string `json:"model"`

	// message
	Role    string `json:"role"`
	Content string `json:"content"`

	// tool_use and tool_result
	ToolID     string       `json:"tool_id"`
	ToolName   string       `json:"tool_name"`
	Parameters events.Input `json:"parameters"`
	Output     string       `json:"output"`

	// error
	Message  string `json:"message"`
	Severity string `json:"severity"`

	// tool_result and result
	Status string `json:"status"`
	Error  struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"error"`
	Stats struct {
		Models map[string]tokens `json:"models"`
	} `json:"stats"`
}

// tokens are 32-bit and unsigned, so that no stream can make a sum overflow or go
// negative. Input includes Cached, and only Total has the reasoning.
type tokens struct {
	Total  uint32 `json:"total_tokens"`
	Input  uint32 `json:"input_tokens"`
	Cached uint32 `json:"cached"`
}

// Narrate is a transcript.Narrator.
func (Agent) Narrate(line []byte) []transcript.Entry {
	switch e, _ := events.Decode[event](line); {
	case e.Type == "message" && e.Role == "assistant":
		return []transcript.Entry{{Kind: transcript.Message, Text: e.Content, Fragment: true}}
	case e.Type == "tool_use":
		return []transcript.Entry{{Kind: transcript.ToolCall, Tool: e.ToolName, Text: e.Parameters.Subject()}}
	case e.Type == "error", e.Status == "error":
		return transcript.Of(transcript.Error, cmp.Or(e.Message, e.Error.Message, e.Output))
	case e.Type == "tool_result":
		return transcript.Of(transcript.ToolResult, e.Output)
	}
	return nil
}
