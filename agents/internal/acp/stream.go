package acp

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/sprints/calls"
)

const (
	codeAuthRequired = -32000
	loginFix         = "log in with the agent's own command"
)

// stream folds the agent's messages into what is known of the call. It is used both
// to watch a running call and to read a finished one.
type stream struct {
	events.Lines
	// before is the conversation's state when the call began, and now is its current state.
	before, now conversationID
	resumable   bool
	// asked is the model that the call asks for, and model the one that the agent names.
	asked, model string
	estimate     events.Estimate
	// inputs has the size of each tool call so far, which an agent may send in several updates.
	inputs map[string]int

	// working means that the model has answered the prompt.
	working bool
	tools   map[string]bool
	// message is the prose since the last tool call.
	message strings.Builder
	refused events.Refusals

	end     *result
	failure *sdk.RequestError
}

func newStream(req call.Request, model string) *stream {
	before := parseConversationID(req.Conversation)
	s := &stream{before: before, now: conversationID{session: before.session}, asked: model, tools: map[string]bool{}, inputs: map[string]int{}}
	s.Lines = events.Of(s.apply)
	return s
}

func (s *stream) apply(m message) {
	switch {
	case m.Error != nil:
		s.failure = m.Error
	case m.Result != nil && m.Result.StopReason != "":
		s.end = m.Result
	case m.Result != nil:
		s.onSetup(*m.Result)
	case m.Method == sdk.ClientMethodSessionUpdate:
		s.onUpdate(m.Params.Update)
	case m.Method == sdk.ClientMethodSessionRequestPermission && allowOnceIndex(m.Params.Options) < 0:
		s.refused.Add(m.Params.ToolCall.ToolKind, m.Params.ToolCall.subject())
	}
}

func (s *stream) onSetup(r result) {
	s.resumable = s.resumable || r.Capabilities.Load || r.Capabilities.Session.Resume != nil
	s.now.session = cmp.Or(s.now.session, r.SessionID)
	model, _ := r.option(sdk.SessionConfigOptionCategoryModel)
	s.model = cmp.Or(model.Current, r.Models.Current, s.model)
	// What came before was the replay of a loaded conversation.
	s.working = false
	s.now.costUSD = 0
	s.estimate = events.Estimate{}
	s.message.Reset()
	clear(s.tools)
}

// count adds an update to the estimate.
func (s *stream) count(u update) {
	switch {
	case u.Kind == "agent_message_chunk", u.Kind == "agent_thought_chunk":
		s.estimate.Wrote(len(u.text()))
	case u.Status == sdk.ToolCallStatusCompleted, u.Status == sdk.ToolCallStatusFailed:
		s.estimate.Read(len(u.Content))
		delete(s.inputs, u.ToolID)
	case u.Kind == "tool_call", u.Input != nil && u.Content == nil:
		more := max(s.Size()-s.inputs[u.ToolID], 0)
		s.estimate.Wrote(more)
		s.inputs[u.ToolID] += more
	}
}

// Usage implements adapter.Meter. The protocol has a count of tokens only at the end.
func (s *stream) Usage() calls.Usage {
	var own calls.Usage
	if s.end != nil {
		own = s.end.Usage.usage()
	}
	own.CostUSD = s.now.costSince(s.before)
	own.Model = cmp.Or(s.asked, s.model)
	return s.estimate.Or(own)
}

func (s *stream) onUpdate(u update) {
	s.count(u)
	switch u.Kind {
	case "user_message_chunk":
		s.message.Reset()
	case "agent_message_chunk":
		s.working = true
		s.message.WriteString(u.text())
	case "tool_call":
		s.working = true
		s.tools[u.ToolID] = true
		s.message.Reset()
	case "usage_update":
		if u.Cost.Currency == "USD" && u.Cost.Amount <= events.MaxCostUSD {
			s.now.costUSD = u.Cost.Amount
		}
	}
	if u.Status == sdk.ToolCallStatusCompleted || u.Status == sdk.ToolCallStatusFailed {
		delete(s.tools, u.ToolID)
	}
}

func (s *stream) State() process.State {
	return events.State(s.end != nil || s.failure != nil, len(s.tools))
}

func (s *stream) reply(name string) calls.Reply {
	reply := calls.Reply{Refused: s.refused, Usage: s.Usage()}
	if s.resumable && s.now.session != "" {
		reply.Conversation = s.now.String()
	}
	switch {
	case s.end != nil:
		reply.Report = events.Report(s.message.String())
		reply.Outcome, reply.Detail = stopped(name, s.end.StopReason)
	case s.failure != nil:
		reply.Outcome, reply.Detail = failure(s.failure).Explain(name, loginFix)
	}
	if s.working {
		return reply
	}
	return events.FreeIfRefused(reply)
}

func stopped(name string, reason sdk.StopReason) (calls.Outcome, string) {
	switch reason {
	case sdk.StopReasonEndTurn:
		return calls.Replied, ""
	case sdk.StopReasonMaxTokens, sdk.StopReasonMaxTurnRequests:
		return calls.OutOfTurns, name + " stopped at a limit of its own: " + string(reason)
	}
	return calls.Failed, name + " stopped: " + events.Detail(string(reason))
}

func failure(e *sdk.RequestError) events.Failure {
	f := events.Failure{Message: errorMessage(e)}
	switch {
	case e.Code == codeAuthRequired:
		f.Status = http.StatusUnauthorized
	case e.Code >= http.StatusBadRequest:
		f.Status = e.Code // Some agents pass on their provider's.
	}
	return f
}

// conversationID is a reply's Conversation. It carries the cost so far, because an
// agent reports only a conversation's total. A cost of zero is unknown.
type conversationID struct {
	session sdk.SessionId
	costUSD float64
}

const costSeparator = " $"

func (id conversationID) String() string {
	if id.costUSD <= 0 {
		return string(id.session)
	}
	return string(id.session) + costSeparator + strconv.FormatFloat(id.costUSD, 'f', -1, 64)
}

// Session returns the agent's own id of a reply's Conversation.
func Session(conversation string) string { return string(parseConversationID(conversation).session) }

func parseConversationID(conversation string) conversationID {
	session, cost, _ := strings.Cut(conversation, costSeparator)
	costUSD, _ := strconv.ParseFloat(cost, 64)
	return conversationID{sdk.SessionId(session), costUSD}
}

// costSince is nil unless both totals are known, and the later is higher.
func (id conversationID) costSince(before conversationID) *float64 {
	if id.costUSD <= before.costUSD || before.session != "" && before.costUSD == 0 {
		return nil
	}
	return new(id.costUSD - before.costUSD)
}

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
