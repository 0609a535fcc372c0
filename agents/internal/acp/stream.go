package acp

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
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

func (b conversationID) String() string {
	if b.costUSD <= 0 {
		return string(b.session)
	}
	return string(b.session) + costSeparator + strconv.FormatFloat(b.costUSD, 'f', -1, 64)
}

func parseConversationID(conversation string) conversationID {
	session, cost, _ := strings.Cut(conversation, costSeparator)
	costUSD, _ := strconv.ParseFloat(cost, 64)
	return conversationID{sdk.SessionId(session), costUSD}
}

// costSince is nil unless both totals are known, and the later is higher.
func (b conversationID) costSince(before conversationID) *float64 {
	if b.costUSD <= before.costUSD || before.session != "" && before.costUSD == 0 {
		return nil
	}
	return new(b.costUSD - before.costUSD)
}
