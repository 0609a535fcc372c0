package claude

import (
	"cmp"
	"time"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
)

// taskLinger is for a model that ended its turn to wait for a background task.
const taskLinger = 10 * time.Minute

// stream folds the CLI's events into what is known of the call. It serves both
// to watch a running call and to read a finished one.
type stream struct {
	events.Lines
	resumed   bool
	signature string
	// flatRate means that a subscription was to cover the call, and charged that a key or extra usage did.
	flatRate, charged bool

	session string
	hasKey  bool
	tools   map[string]bool
	// tasks counts what runs in the background.
	tasks int
	// replying is the id of the model's latest message.
	replying string

	// trouble is the API error that the model has not answered since.
	trouble apiTrouble
	// last is the result that no further turn has followed.
	last   *event
	report string
	// closed means that the report has its closing line.
	closed  bool
	refused events.Refusals
	meter   meter
}

func newStream(req call.Request) *stream {
	s := &stream{
		resumed:   req.Conversation != "",
		flatRate:  req.FlatRate,
		signature: req.Role.Signature(req.Story),
		tools:     map[string]bool{},
		meter:     meter{unsettled: map[string]tokens{}},
	}
	s.Lines = events.Of(s.apply)
	return s
}

func (s *stream) apply(e event) {
	switch e.Type {
	case "system":
		s.onSystem(e)
	case "stream_event":
		s.onPartial(e)
	case "assistant":
		s.onAssistant(e)
	case "user":
		for _, block := range e.Message.Content {
			delete(s.tools, block.ToolUseID)
		}
	case "rate_limit_event":
		s.charged = s.charged || e.RateLimit.UsingOverage
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			s.trouble.resetsAt = time.Unix(e.RateLimit.ResetsAt, 0).UTC()
		}
	case "result":
		s.onResult(e)
	}
}

func (s *stream) onSystem(e event) {
	switch e.Subtype {
	case "init":
		s.session, s.hasKey = e.SessionID, e.APIKeySource != "none"
		s.charged = s.charged || s.hasKey && e.APIKeySource != ""
	case "api_retry":
		s.trouble.class, s.trouble.status, s.trouble.attempt = e.Error, e.ErrorStatus, e.Attempt
		s.trouble.delay = time.Duration(e.RetryDelayMS) * time.Millisecond
		s.trouble.retryAt = cmp.Or(e.WrittenAt, time.Now()).Add(s.trouble.delay)
	case "background_tasks_changed":
		s.tasks = len(e.Tasks)
	}
}

func (s *stream) onPartial(e event) {
	switch {
	case e.Parent != "":
	case e.Partial.Type == "message_start":
		s.onModel(e.Partial.Message, e.Parent)
	case e.Partial.Type == "message_delta":
		s.meter.see(s.replying, e.Partial.Usage)
	}
}

func (s *stream) onAssistant(e event) {
	switch {
	case e.Message.Model != syntheticModel:
		s.onModel(e.Message, e.Parent)
	case e.Parent == "" && e.Error != "":
		s.trouble.class, s.trouble.status = e.Error, e.APIErrorStatus
	}
}

// onModel takes a message of the model's, which comes again with each of its blocks.
func (s *stream) onModel(m message, parent string) {
	s.meter.see(m.ID, m.Usage)
	s.meter.model = cmp.Or(s.meter.model, m.Model)
	s.trouble = apiTrouble{}
	if parent != "" {
		return
	}
	if m.ID != s.replying {
		// The model has its tools' results, even one that was too long to read here.
		clear(s.tools)
		s.replying, s.last = m.ID, nil
	}
	for _, block := range m.Content {
		if block.Type == "tool_use" {
			s.tools[block.ID] = true
		}
	}
}

// loginFailed spares the three minutes for which the CLI retries a bad login.
// An account gets one retry, in which its token may be renewed.
func (s *stream) loginFailed() bool {
	return s.trouble.class == authenticationFailed && (s.hasKey || s.trouble.attempt != 1)
}

func (s *stream) State() process.State {
	switch {
	case s.last != nil && !s.last.IsError && !s.closed && s.tasks > 0:
		return process.State{Finished: true, Linger: taskLinger}
	case s.last != nil:
		return process.State{Finished: true, Linger: events.Linger}
	case s.loginFailed():
		return process.State{Finished: true}
	case s.trouble.rateLimited(), s.trouble.unreachable():
		return process.State{HeldUntil: s.trouble.retryAt}
	}
	return process.State{Busy: len(s.tools) > 0}
}
