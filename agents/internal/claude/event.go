package claude

import (
	"fmt"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/transcript"
)

// event is one line of the stream, with the fields of every type that matters here.
type event struct {
	Type      string    `json:"type"`
	Subtype   string    `json:"subtype"`
	SessionID string    `json:"session_id"`
	WrittenAt time.Time `json:"written_at"`
	// Parent is set in a subagent's events.
	Parent string `json:"parent_tool_use_id"`

	// system/init
	APIKeySource string `json:"apiKeySource"`

	// system/api_retry. Error is also on the message that reports giving up.
	Error        errorClass `json:"error"`
	ErrorStatus  int        `json:"error_status"`
	Attempt      int        `json:"attempt"`
	RetryDelayMS float64    `json:"retry_delay_ms"`

	// system/background_tasks_changed
	Tasks []struct{} `json:"tasks"`

	// system/permission_denied
	ToolUseID    string `json:"tool_use_id"`
	DenialReason string `json:"decision_reason_type"`

	// assistant and user
	Message message `json:"message"`

	// stream_event
	Partial struct {
		Type    string  `json:"type"`
		Message message `json:"message"`
		Usage   tokens  `json:"usage"`
	} `json:"event"`

	// rate_limit_event
	RateLimit struct {
		Status       string `json:"status"`
		ResetsAt     int64  `json:"resetsAt"`
		UsingOverage bool   `json:"isUsingOverage"`
	} `json:"rate_limit_info"`

	result
}

// errorClass is the CLI's name for a kind of API error.
type errorClass string

const (
	authenticationFailed errorClass = "authentication_failed"
	billingError         errorClass = "billing_error"
	cloudCredentialError errorClass = "cloud_credential_error"
	rateLimit            errorClass = "rate_limit"
	serverError          errorClass = "server_error"
)

// syntheticModel is the author of a message that the CLI made up from an API error.
const syntheticModel = "<synthetic>"

type message struct {
	ID      string  `json:"id"`
	Model   string  `json:"model"`
	Usage   tokens  `json:"usage"`
	Content []block `json:"content"`
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`

	// tool_use
	ID    string       `json:"id"`
	Name  string       `json:"name"`
	Input events.Input `json:"input"`

	// tool_result
	ToolUseID string `json:"tool_use_id"`
	Output    output `json:"content"`
	IsError   bool   `json:"is_error"`
}

// tokens are 32-bit and unsigned, so that no stream can make a sum overflow or go negative.
type tokens struct {
	Input      uint32 `json:"input_tokens"`
	Output     uint32 `json:"output_tokens"`
	CacheRead  uint32 `json:"cache_read_input_tokens"`
	CacheWrite uint32 `json:"cache_creation_input_tokens"`
}

// result ends a turn. After an API error its subtype is still "success".
type result struct {
	IsError        bool     `json:"is_error"`
	Text           string   `json:"result"`
	Errors         []string `json:"errors"`
	TerminalReason string   `json:"terminal_reason"`
	APIErrorStatus int      `json:"api_error_status"`
	APIError       string   `json:"api_error"`
	Denials        []denial `json:"permission_denials"`

	// Conversation includes the runs that this one resumes, and Turn does not.
	Conversation map[string]modelUsage `json:"modelUsage"`
	Turn         map[string]modelUsage `json:"model_usage_since_last_result"`
}

type modelUsage struct {
	Input      uint32   `json:"inputTokens"`
	Output     uint32   `json:"outputTokens"`
	CacheRead  uint32   `json:"cacheReadInputTokens"`
	CacheWrite uint32   `json:"cacheCreationInputTokens"`
	CostUSD    *float64 `json:"costUSD"`
	// CostBasis is "unknown" where the CLI guessed the model's price.
	CostBasis string `json:"costBasis"`
}

type denial struct {
	toolUse
	ID string `json:"tool_use_id"`
}

// Narrate is a transcript.Narrator.
func (Agent) Narrate(line []byte) []transcript.Entry {
	e, _ := events.Decode[event](line)
	switch {
	case e.Subtype == "api_retry":
		return transcript.Of(transcript.Error, fmt.Sprintf("retry %d after an API error (%s)", e.Attempt, e.Error))
	case e.Type == "result":
		return transcript.Of(transcript.Error, strings.Join(e.Errors, "; "))
	}
	var entries []transcript.Entry
	for _, b := range e.Message.Content {
		switch {
		case b.Type == "tool_use":
			entries = append(entries, transcript.Entry{Kind: transcript.ToolCall, Tool: b.Name, Text: b.Input.Subject()})
		case b.Type == "tool_result" && b.IsError:
			entries = append(entries, transcript.Entry{Kind: transcript.Error, Text: string(b.Output)})
		case b.Type == "tool_result":
			entries = append(entries, transcript.Entry{Kind: transcript.ToolResult, Text: string(b.Output)})
		case e.Message.Model == syntheticModel:
			entries = append(entries, transcript.Entry{Kind: transcript.Error, Text: b.Text})
		case b.Type == "text" && e.Type == "assistant":
			entries = append(entries, transcript.Entry{Kind: transcript.Message, Text: b.Text})
		}
	}
	return entries
}

// output is a tool's, which comes as a string or as a list of blocks.
type output string

func (o *output) UnmarshalJSON(data []byte) error {
	text, _ := events.Decode[string](data)
	blocks, _ := events.Decode[[]struct{ Text string }](data)
	for _, b := range blocks {
		text += b.Text + "\n"
	}
	*o = output(text)
	return nil
}
