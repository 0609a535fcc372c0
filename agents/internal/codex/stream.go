package codex

import (
	"cmp"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// stream folds the CLI's events into what is known of the call. It is used both to
// watch a running call and to read a finished one.
type stream struct {
	events.Lines
	thread  string
	tools   map[string]bool
	report  string
	refused events.Refusals
	// end is the event that ended the turn.
	end *event

	// model is the one that was asked for, and before what the conversation had used when the call began.
	model    string
	before   start
	log      *rollout
	estimate events.Estimate
}

func newStream(model string, started start) *stream {
	s := &stream{tools: map[string]bool{}, model: model, before: started, log: newRollout(started.Home)}
	s.Lines = events.Of(s.apply)
	return s
}

func (s *stream) apply(e event) {
	switch tool, subject := e.Item.action(); e.Type {
	case "thread.started":
		s.thread = e.ThreadID
	case "item.started":
		if tool != "" {
			s.tools[e.Item.ID] = true
		}
	case "item.completed":
		delete(s.tools, e.Item.ID)
		s.estimate.Wrote(len(e.Item.Text) + len(subject))
		if tool != "" {
			s.estimate.Read(len(e.Item.Output))
		}
		if e.Item.Status == "declined" {
			s.refused.Add(tool, subject)
		}
		if e.Item.Type == "agent_message" {
			s.report = e.Item.Text
		}
	case "turn.completed", "turn.failed":
		s.end = &e
	}
}

func (s *stream) State() process.State { return events.State(s.end != nil, len(s.tools)) }

// Usage implements adapter.Meter. It takes what the stream lacks from the rollout.
func (s *stream) Usage() calls.Usage {
	s.log.read(s.thread)
	total := s.log.total
	if s.end != nil && s.end.Type == "turn.completed" {
		total = s.log.withSubagents(s.end.Usage)
	}
	usage := total.since(s.before.Tokens)
	usage.Model = cmp.Or(s.log.model, s.model)
	return s.estimate.Or(usage)
}

func (s *stream) reply() calls.Reply {
	reply := calls.Reply{Conversation: s.thread, Usage: s.Usage()}
	for _, command := range s.log.rejections.after(s.before.Rejected) {
		s.refused.Add("shell", command)
	}
	reply.Refused = s.refused
	switch {
	case s.end == nil:
	case s.end.Type == "turn.completed":
		reply.Outcome, reply.Report = calls.Replied, events.Report(s.report)
	case strings.HasSuffix(s.end.Error.Message, "budget reached"):
		// Only the user's settings give the CLI a budget, so another call would get as far.
		reply.Outcome, reply.Detail = calls.OutOfTurns, "Codex stopped at its rollout_budget"
	default:
		reply.Outcome, reply.Detail = events.Failure{Message: s.end.Error.Message}.Explain("Codex", loginFix)
	}
	if reply.Outcome == calls.PlanUsedUp {
		reply.RetryAt = parseResetTime(s.end.Error.Message, s.log.written)
	}
	return events.FreeIfRefused(reply)
}

// tryAgain matches "try again at 8:03 PM" and "Try again at Jan 2nd, 2027 8:03 PM".
var tryAgain = lazy.Regexp(`ry again at (?:(\w{3} \d+)[a-z]{2}, (\d{4}) )?(\d+:\d\d [AP]M)`)

// parseResetTime reads when a plan renews from an error that was written at a time.
// The CLI gives local time, and a date only if that is not today's.
func parseResetTime(text string, written time.Time) time.Time {
	match := tryAgain().FindStringSubmatch(text)
	if match == nil {
		return time.Time{}
	}
	day := match[1] + " " + match[2]
	if match[1] == "" {
		day = written.Local().Format("Jan 2 2006")
	}
	at, err := time.ParseInLocation("Jan 2 2006 3:04 PM", day+" "+match[3], time.Local)
	// The seconds were left out.
	at = at.Add(time.Minute)
	if err != nil || at.Before(written) {
		return time.Time{}
	}
	return events.RetryAt(at)
}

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

var shellPrefix = lazy.Regexp(`^\S*sh -l?c `)

// unwrap leaves out the shell that the CLI starts every command with, if that needs
// no unquoting.
func unwrap(command string) string {
	script := shellPrefix().ReplaceAllString(command, "")
	if len(script) > 1 && script[0] == '\'' && strings.IndexByte(script[1:], '\'') == len(script)-2 {
		return script[1 : len(script)-1]
	}
	return script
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

// tokens are 32-bit and unsigned, so that no stream can make a sum overflow or go
// negative. Input includes both kinds of cached tokens, and Output the reasoning.
type tokens struct {
	Input      uint32 `json:"input_tokens"`
	CacheRead  uint32 `json:"cached_input_tokens"`
	CacheWrite uint32 `json:"cache_write_input_tokens"`
	Output     uint32 `json:"output_tokens"`
}

func (t tokens) since(before tokens) calls.Usage {
	more := func(now, was uint32) int64 { return max(int64(now)-int64(was), 0) }
	cached := more(t.CacheRead, before.CacheRead)
	return calls.Usage{
		InputTokens:      max(more(t.Input, before.Input)-cached, 0),
		OutputTokens:     more(t.Output, before.Output),
		CacheReadTokens:  cached,
		CacheWriteTokens: more(t.CacheWrite, before.CacheWrite),
	}
}

func (t tokens) plus(other tokens) tokens {
	return tokens{t.Input + other.Input, t.CacheRead + other.CacheRead, t.CacheWrite + other.CacheWrite, t.Output + other.Output}
}

// rollout is what the CLI's own logs of a conversation say. The stream never
// names the model, has no count of tokens for a call that runs, failed or was
// ended, and leaves out those of subagents.
type rollout struct {
	thread  string
	model   string
	written time.Time
	// own are the conversation's own tokens, and total includes its subagents'.
	own, total tokens
	subagents  map[string]tokens
	rejections rejections
	tail       events.Tail
}

type rolloutLine struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Payload   struct {
		// Session is the first thread's id, in the log of each of its subagents too.
		Session string `json:"session_id"`
		Model   string `json:"model"`
		Info    struct {
			Total *tokens `json:"total_token_usage"`
		} `json:"info"`
		toolItem
	} `json:"payload"`
}

func newRollout(home string) *rollout {
	log := &rollout{subagents: map[string]tokens{}, rejections: rejections{pending: map[string]string{}}}
	log.tail = events.Tail{Dir: home, Open: log.open}
	return log
}

// read reads what the CLI has logged of the conversation since the last read.
func (log *rollout) read(thread string) {
	if thread == "" {
		return
	}
	log.thread = thread
	log.tail.Read("sessions/*/*/*/rollout-*.jsonl")
	log.total = log.withSubagents(log.own)
}

func (log *rollout) withSubagents(own tokens) tokens {
	for _, subagent := range log.subagents {
		own = own.plus(subagent)
	}
	return own
}

// open selects by the id that a log's name ends with. Ids sort by time, and a subagent's is the later one.
func (log *rollout) open(path string) events.Handler {
	name := strings.TrimSuffix(path, ".jsonl")
	switch id := name[max(len(name)-len(log.thread), 0):]; {
	case id == log.thread:
		return log.applyOwn
	case id > log.thread:
		return log.subagent(id)
	default:
		return nil
	}
}

func (log *rollout) applyOwn(text []byte) bool {
	line, ok := events.Decode[rolloutLine](text)
	if !ok {
		return true
	}
	log.written = line.Timestamp
	log.rejections.observe(line.Payload.toolItem)
	if line.Type == "turn_context" {
		log.model = line.Payload.Model
	}
	if total := line.Payload.Info.Total; total != nil {
		log.own = *total
	}
	return true
}

// subagent reads no further than the first line of another conversation's log.
func (log *rollout) subagent(id string) events.Handler {
	ours := false
	return func(text []byte) bool {
		line, _ := events.Decode[rolloutLine](text)
		ours = ours || line.Payload.Session == log.thread
		if total := line.Payload.Info.Total; ours && total != nil {
			log.subagents[id] = *total
		}
		return ours
	}
}

// start is saved as a call begins.
type start struct {
	Home string `json:"home"`
	// Tokens are those that a resumed conversation had used.
	Tokens tokens `json:"tokens"`
	// Rejected counts the commands of that conversation that the CLI had refused.
	Rejected int `json:"rejected,omitempty"`
}
