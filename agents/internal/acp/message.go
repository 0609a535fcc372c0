package acp

import (
	"cmp"
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// message is one line from the agent. These types are looser than the SDK's, so that
// one malformed field does not lose the whole message.
type message struct {
	Method string `json:"method"`
	Params struct {
		Update update `json:"update"`
		// These are set in a permission request.
		ToolCall update                 `json:"toolCall"`
		Options  []sdk.PermissionOption `json:"options"`
	} `json:"params"`
	Result *result           `json:"result"`
	Error  *sdk.RequestError `json:"error"`
}

// result has the fields of the answers to all of the client's requests.
type result struct {
	ProtocolVersion int          `json:"protocolVersion"`
	Capabilities    capabilities `json:"agentCapabilities"`

	SessionID sdk.SessionId `json:"sessionId"`
	Options   []option      `json:"configOptions"`
	Models    struct {
		Current string `json:"currentModelId"`
	} `json:"models"`

	StopReason sdk.StopReason `json:"stopReason"`
	Usage      tokens         `json:"usage"`
}

type capabilities struct {
	Load    bool `json:"loadSession"`
	Session struct {
		Resume *struct{} `json:"resume"`
	} `json:"sessionCapabilities"`
}

type option struct {
	ID       sdk.SessionConfigId             `json:"id"`
	Category sdk.SessionConfigOptionCategory `json:"category"`
	Current  string                          `json:"currentValue"`
}

func (r result) option(category sdk.SessionConfigOptionCategory) (option, bool) {
	for _, o := range r.Options {
		if o.Category == category {
			return o, true
		}
	}
	return option{}, false
}

// tokens are 32-bit and unsigned, so that no stream can make a sum overflow or go negative.
type tokens struct {
	Input      uint32 `json:"inputTokens"`
	Output     uint32 `json:"outputTokens"`
	Thought    uint32 `json:"thoughtTokens"`
	CacheRead  uint32 `json:"cachedReadTokens"`
	CacheWrite uint32 `json:"cachedWriteTokens"`
	Total      uint32 `json:"totalTokens"`
}

func (t tokens) usage() calls.Usage {
	u := calls.Usage{
		InputTokens: int64(t.Input) + int64(t.CacheWrite), OutputTokens: int64(t.Output) + int64(t.Thought),
		CacheReadTokens: int64(t.CacheRead), CacheWriteTokens: int64(t.CacheWrite),
	}
	// Agents differ on whether input includes the cache, and the total shows which.
	if t.Total > 0 && u.InputTokens+u.CacheReadTokens+int64(t.Output) > int64(t.Total) {
		u.InputTokens = max(int64(t.Input)-u.CacheReadTokens, 0)
	}
	return u
}

type update struct {
	Kind string `json:"sessionUpdate"`
	// Content is one block in a message's chunk, and a list in a tool call.
	Content json.RawMessage `json:"content"`

	ToolID   string             `json:"toolCallId"`
	ToolKind string             `json:"kind"`
	Title    string             `json:"title"`
	Status   sdk.ToolCallStatus `json:"status"`
	Input    *events.Input      `json:"rawInput"`

	// Cost is the whole conversation's.
	Cost struct {
		Amount   float64 `json:"amount"`
		Currency string  `json:"currency"`
	} `json:"cost"`
}

type block struct {
	Text string `json:"text"`
}

func (u update) text() string {
	chunk, _ := events.Decode[block](u.Content)
	list, _ := events.Decode[[]struct{ Content block }](u.Content)
	texts := []string{chunk.Text}
	for _, item := range list {
		texts = append(texts, item.Content.Text, "\n")
	}
	return strings.Join(texts, "")
}

// errorMessage joins an error's message and its data, where the cause often is.
func errorMessage(e *sdk.RequestError) string {
	data, _ := events.Decode[struct{ Details string }](e.Data)
	return strings.TrimSpace(e.Message + " " + cmp.Or(data.Details, string(e.Data)))
}

// Narrate is a transcript.Narrator.
func (Agent) Narrate(line []byte) []transcript.Entry {
	m, _ := events.Decode[message](line)
	switch u := m.Params.Update; {
	case m.Error != nil:
		return transcript.Of(transcript.Error, errorMessage(m.Error))
	case u.Kind == "agent_message_chunk":
		return []transcript.Entry{{Kind: transcript.Message, Text: u.text(), Fragment: true}}
	case u.Status == sdk.ToolCallStatusCompleted:
		return transcript.Of(transcript.ToolResult, u.text())
	case u.Status == sdk.ToolCallStatusFailed:
		return transcript.Of(transcript.Error, u.text())
	// An agent may announce a call before it knows the input, and name that in an update.
	case u.Kind == "tool_call" && (u.Input == nil || u.Input.Subject() != "" || u.Status == sdk.ToolCallStatusInProgress),
		u.Kind == "tool_call_update" && u.Input != nil && u.Content == nil:
		return []transcript.Entry{{Kind: transcript.ToolCall, Tool: cmp.Or(u.ToolKind, "tool"), Text: u.subject()}}
	}
	return nil
}

func (u update) subject() string {
	if u.Input == nil {
		return u.Title
	}
	return cmp.Or(u.Input.Subject(), u.Title)
}
