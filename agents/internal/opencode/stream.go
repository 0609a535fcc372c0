package opencode

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/calls"
)

const (
	name = "OpenCode"
	// afterStop is how long the CLI may take to exit after a reply that asks for
	// no tool. It has no last event, and goes on after compacting a conversation.
	afterStop = 2 * time.Minute
)

var refusal = lazy.Regexp(`^The user (rejected permission|has specified a rule)`)

// stream folds the CLI's events into what is known of the call. It is used both to
// watch a running call and to read a finished one. A step is one reply of the model,
// and the tools that it calls.
type stream struct {
	events.Lines
	// log is the path of the CLI's stderr, and lastEvent is the time of its latest event.
	log       string
	lastEvent time.Time
	session   string
	inStep    bool
	// message is the latest step's prose, and reason why that step ended.
	message []string
	reason  string
	refused events.Refusals
	failure *event

	usage    calls.Usage
	costUSD  float64
	unpriced bool
	// unfinished counts the steps that began and gave no cost, and stepUSD is the cost of the last that did.
	unfinished int
	stepUSD    float64
}

func newStream(dir, model string) *stream {
	s := &stream{log: process.StderrPath(dir), usage: calls.Usage{Model: model}}
	s.Lines = events.Of(s.apply)
	return s
}

func (s *stream) apply(e event) {
	s.session = cmp.Or(s.session, e.SessionID)
	s.lastEvent = time.UnixMilli(e.UnixMilli)
	switch e.Type {
	case "step_start":
		s.unfinished++
		s.inStep = true
		s.message = nil
		s.reason = ""
		s.failure = nil
	case "text":
		s.message = append(s.message, e.Part.Text)
	case "tool_use":
		if refusal().MatchString(e.Part.State.Error) {
			s.refused.Add(e.Part.Tool, e.Part.State.Input.Subject())
		}
	case "step_finish":
		s.inStep, s.reason = false, e.Part.Reason
		s.unfinished = max(s.unfinished-1, 0)
		s.count(e.Part)
	case "error":
		s.failure = &e
	}
}

func (s *stream) count(step part) {
	t := step.Tokens
	s.usage.InputTokens += int64(t.Input) + int64(t.Cache.Write)
	s.usage.OutputTokens += int64(t.Output) + int64(t.Reasoning)
	s.usage.CacheReadTokens += int64(t.Cache.Read)
	s.usage.CacheWriteTokens += int64(t.Cache.Write)
	// The CLI gives zero for a model whose price it does not know.
	if step.CostUSD <= 0 || step.CostUSD > events.MaxCostUSD {
		s.unpriced = true
		return
	}
	s.costUSD += step.CostUSD
	s.stepUSD = step.CostUSD
}

// Usage implements adapter.Meter. A step that has not finished may have been billed anyway.
func (s *stream) Usage() calls.Usage {
	usage := s.usage
	if !s.unpriced && s.costUSD > 0 {
		usage.CostUSD, usage.EstimatedUSD = new(s.costUSD), float64(s.unfinished)*s.stepUSD
	}
	return usage
}

// State counts a whole step as busy, since a running tool has no event.
func (s *stream) State() process.State {
	if s.failure != nil || s.reason == "stop" {
		return process.State{Finished: true, Linger: afterStop}
	}
	if limit, stalled := s.pendingLimit(); stalled {
		return process.State{Finished: true, Linger: lingerFor(limit)}
	}
	return process.State{Busy: s.inStep}
}

func (s *stream) reply(ending process.Ending) calls.Reply {
	reply := calls.Reply{Conversation: s.session, Refused: s.refused, Usage: s.Usage()}
	switch limit, stalled := s.pendingLimit(); {
	case s.failure != nil:
		reply.Outcome, reply.Detail = s.failure.Error.failure().Explain(name, loginFix)
	case s.reason == "stop":
		reply.Outcome, reply.Report = calls.Replied, events.Report(strings.Join(s.message, "\n\n"))
	case s.reason == "length":
		reply.Outcome, reply.Detail = calls.OutOfTurns, name+" stopped at its model's limit on output"
	case stalled && ending == process.Lingered:
		reply.Outcome, reply.Detail = limit.Explain(name, loginFix)
	}
	if s.failure != nil && reply.Outcome.Limited() {
		if wait, err := time.ParseDuration(s.failure.Error.Data.Headers.RetryAfter + "s"); err == nil {
			reply.RetryAt = events.RetryAt(time.UnixMilli(s.failure.UnixMilli).Add(wait))
		}
	}
	return reply
}

func (e apiError) failure() events.Failure {
	if e.Name == "ProviderAuthError" {
		e.Data.Status = http.StatusUnauthorized
	}
	return events.Failure{Status: e.Data.Status, Message: e.text(), Body: e.Data.Body}
}

const (
	// maxRateLimitWait is how long the CLI may wait in silence on a rate limit. A longer
	// wait is left to the caller, who may have another agent.
	maxRateLimitWait = 90 * time.Second
	logTail          = 8 << 10
)

var loggedError = lazy.Regexp(`(?m)^timestamp=(\S+) .*message="stream error".* error\.error=("(?:[^"\\]|\\.)*")`)

// pendingLimit returns the limit that the CLI is waiting out, if it is. It waits for as
// long as it is told to, hours for a plan that is used up, and says so only in its log.
func (s *stream) pendingLimit() (limit events.Failure, stalled bool) {
	log, _ := process.Excerpt(s.log, logTail) // Without the log, the wait ends as a timeout.
	matches := loggedError().FindAllStringSubmatch(log, -1)
	if matches == nil {
		return limit, false
	}
	last := matches[len(matches)-1]
	at, _ := time.Parse(time.RFC3339, last[1])
	limit.Message, _ = strconv.Unquote(last[2])
	return limit, !at.Before(s.lastEvent) && limit.Outcome().Limited()
}

func lingerFor(limit events.Failure) time.Duration {
	if limit.Outcome() == calls.PlanUsedUp {
		return events.Linger
	}
	return maxRateLimitWait
}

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
