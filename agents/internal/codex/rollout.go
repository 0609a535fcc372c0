package codex

import (
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/sprints/calls"
)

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
	} `json:"payload"`
}

func newRollout(home string) *rollout {
	log := &rollout{subagents: map[string]tokens{}}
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
}
