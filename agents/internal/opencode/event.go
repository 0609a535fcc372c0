package opencode

import (
	"cmp"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/transcript"
)

// event is one line of the stream, with the fields of every type that matters here.
type event struct {
	Type      string   `json:"type"`
	UnixMilli int64    `json:"timestamp"`
	SessionID string   `json:"sessionID"`
	Part      part     `json:"part"`
	Error     apiError `json:"error"`
}

type part struct {
	// text
	Text string `json:"text"`

	// tool_use, which comes when the tool is done
	Tool  string `json:"tool"`
	State struct {
		Input  events.Input `json:"input"`
		Output string       `json:"output"`
		Error  string       `json:"error"`
	} `json:"state"`

	// step_finish
	Reason  string  `json:"reason"`
	CostUSD float64 `json:"cost"`
	Tokens  tokens  `json:"tokens"`
}

// tokens are 32-bit and unsigned, so that no stream can make a sum overflow or go
// negative. No count includes another.
type tokens struct {
	Input     uint32 `json:"input"`
	Output    uint32 `json:"output"`
	Reasoning uint32 `json:"reasoning"`
	Cache     struct {
		Read  uint32 `json:"read"`
		Write uint32 `json:"write"`
	} `json:"cache"`
}

type apiError struct {
	Name string `json:"name"`
	Data struct {
		Message string `json:"message"`
		Status  int    `json:"statusCode"`
		Body    string `json:"responseBody"`
		Headers struct {
			RetryAfter string `json:"retry-after"`
		} `json:"responseHeaders"`
	} `json:"data"`
}

func (e apiError) text() string { return cmp.Or(e.Data.Message, e.Name) }

// Narrate is a transcript.Narrator.
func (Agent) Narrate(line []byte) []transcript.Entry {
	switch e, _ := events.Decode[event](line); e.Type {
	case "text":
		return transcript.Of(transcript.Message, e.Part.Text)
	case "tool_use":
		return []transcript.Entry{
			{Kind: transcript.ToolCall, Tool: e.Part.Tool, Text: e.Part.State.Input.Subject()},
			{Kind: transcript.ToolResult, Text: e.Part.State.Output},
			{Kind: transcript.Error, Text: e.Part.State.Error},
		}
	case "error":
		return transcript.Of(transcript.Error, e.Error.text())
	}
	return nil
}
