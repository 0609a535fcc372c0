package gemini

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// refusals are the types of a tool's error that mean that it was not allowed to run.
var refusals = []string{"policy_violation", "path_not_in_workspace", "tool_not_registered"}

// buildFileProtection is in the error for a write to a file such as package.json. No policy lifts it.
const buildFileProtection = "build configuration files"

// stream folds the CLI's events into what is known of the call. It is used both to
// watch a running call and to read a finished one.
type stream struct {
	events.Lines
	session string
	started time.Time
	// tools are the tool_use events that have no result yet.
	tools map[string]event
	// message is the prose since the last tool call.
	message strings.Builder
	refused events.Refusals
	// buildFile is one that the CLI refused to write without a confirmation.
	buildFile string
	// apiErr is the last error, for a result that gives none.
	apiErr string
	result *event

	// model is the one that the CLI started with.
	model    string
	log      *chat
	estimate events.Estimate
}

func newStream(home string) *stream {
	s := &stream{tools: map[string]event{}, log: newChat(home)}
	s.Lines = events.Of(s.apply)
	return s
}

func (s *stream) apply(e event) {
	switch e.Type {
	case "init":
		s.session, s.started, s.model = e.SessionID, e.Timestamp, e.Model
	case "message":
		if e.Role == "assistant" {
			s.message.WriteString(e.Content)
			s.estimate.Wrote(len(e.Content))
		}
	case "tool_use":
		s.tools[e.ToolID] = e
		s.message.Reset()
		s.estimate.Wrote(s.Size())
	case "tool_result":
		if use := s.tools[e.ToolID]; slices.Contains(refusals, e.Error.Type) {
			s.refused.Add(use.ToolName, use.Parameters.Subject())
			if strings.Contains(e.Error.Message, buildFileProtection) {
				s.buildFile = use.Parameters.Subject()
			}
		}
		delete(s.tools, e.ToolID)
		s.estimate.Read(len(e.Output))
	case "error":
		s.apiErr = e.Message
	case "result":
		s.result = &e
	}
}

func (s *stream) State() process.State { return events.State(s.result != nil, len(s.tools)) }

// Usage implements adapter.Meter.
func (s *stream) Usage() calls.Usage {
	var own calls.Usage
	if s.result != nil {
		own = usage(s.result.Stats.Models)
	} else {
		own = usage(s.log.tokensSince(s.session, s.started))
	}
	own.Model = cmp.Or(own.Model, s.model)
	return s.estimate.Or(own)
}

var retryAfter = lazy.Regexp(`(?:retry (?:after|in)|reset after) ((?:[\d.]+(?:ms|[hms]))+)`)

// reply is given the HTTP status of the error, which only the exit status shows.
func (s *stream) reply(status int) calls.Reply {
	reply := calls.Reply{Conversation: s.session, Refused: s.refused, Usage: s.Usage()}
	if s.result == nil {
		return reply
	}
	text := cmp.Or(s.result.Error.Message, s.apiErr, s.result.Status)
	switch {
	case s.result.Status == "success":
		reply.Outcome, reply.Report = calls.Replied, events.Report(s.message.String())
	case s.result.Error.Type == "FatalTurnLimitedError":
		reply.Outcome, reply.Detail = calls.OutOfTurns, events.Detail(text)
	default:
		reply.Outcome, reply.Detail = events.Failure{Status: status, Message: text}.Explain(name, loginFix)
	}
	if match := retryAfter().FindStringSubmatch(text); match != nil && reply.Outcome.Limited() {
		wait, _ := time.ParseDuration(match[1])
		reply.RetryAt = events.RetryAt(s.result.Timestamp.Add(wait))
	}
	return reply
}

func usage(models map[string]tokens) calls.Usage {
	var sum calls.Usage
	for _, model := range slices.Sorted(maps.Keys(models)) {
		t := models[model]
		sum.InputTokens += max(int64(t.Input)-int64(t.Cached), 0)
		sum.OutputTokens += max(int64(t.Total)-int64(t.Input), 0)
		sum.CacheReadTokens += int64(t.Cached)
		if sum.Model == "" || t.Total > models[sum.Model].Total {
			sum.Model = model
		}
	}
	return sum
}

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
	Message string `json:"message"`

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

// shortID is how much of a session's id is in its file's name.
const shortID = 8

// chatLine is a line of the CLI's own log of a conversation. A message is
// written again whenever it changes.
type chatLine struct {
	ID        string    `json:"id"`
	Timestamp time.Time `json:"timestamp"`
	Model     string    `json:"model"`
	Tokens    struct {
		Total  uint32 `json:"total"`
		Input  uint32 `json:"input"`
		Cached uint32 `json:"cached"`
	} `json:"tokens"`
}

// chat holds the model's replies from that log. The stream has no count of tokens
// for a call that runs or was ended.
type chat struct {
	tail events.Tail
	// replies are by id.
	replies map[string]chatLine
}

func newChat(home string) *chat {
	c := &chat{replies: map[string]chatLine{}}
	c.tail = events.Tail{Dir: home, Open: func(string) events.Handler { return c.apply }}
	return c
}

func (c *chat) apply(text []byte) bool {
	if line, _ := events.Decode[chatLine](text); line.Tokens.Total > 0 {
		c.replies[line.ID] = line
	}
	return true
}

// tokensSince reads new lines of the logs of a session and its subagents, and
// returns each model's tokens since a time.
func (c *chat) tokensSince(session string, since time.Time) map[string]tokens {
	if len(session) < shortID {
		return nil
	}
	c.tail.Read("tmp/*/chats/session-*-"+session[:shortID]+".jsonl", "tmp/*/chats/"+session+"/*.jsonl")
	models := map[string]tokens{}
	for _, reply := range c.replies {
		if sum := models[reply.Model]; !reply.Timestamp.Before(since) {
			models[reply.Model] = tokens{sum.Total + reply.Tokens.Total, sum.Input + reply.Tokens.Input, sum.Cached + reply.Tokens.Cached}
		}
	}
	return models
}
