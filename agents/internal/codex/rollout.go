package codex

import (
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/sprints"
)

// tokens are unsigned and short, so that no stream can make a sum negative.
// Input includes both kinds of cached tokens, and Output the reasoning.
type tokens struct {
	Input      uint32 `json:"input_tokens"`
	CacheRead  uint32 `json:"cached_input_tokens"`
	CacheWrite uint32 `json:"cache_write_input_tokens"`
	Output     uint32 `json:"output_tokens"`
}

func (t tokens) since(before tokens) sprints.Usage {
	more := func(now, was uint32) int64 { return max(int64(now)-int64(was), 0) }
	cached := more(t.CacheRead, before.CacheRead)
	return sprints.Usage{
		InputTokens:      max(more(t.Input, before.Input)-cached, 0),
		OutputTokens:     more(t.Output, before.Output),
		CacheReadTokens:  cached,
		CacheWriteTokens: more(t.CacheWrite, before.CacheWrite),
	}
}

// rollout is what the CLI's own log of a conversation says. The stream never
// names the model, and has no count of tokens for a call that runs, failed or was ended.
type rollout struct {
	model   string
	total   tokens
	written time.Time
	tail    events.Tail
}

type rolloutLine struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Payload   struct {
		Model string `json:"model"`
		Info  struct {
			Total *tokens `json:"total_token_usage"`
		} `json:"info"`
	} `json:"payload"`
}

func newRollout(home string) *rollout {
	log := &rollout{}
	log.tail = events.Tail{Dir: home, Handle: events.Of(log.apply).Handle}
	return log
}

func (log *rollout) apply(line rolloutLine) {
	log.written = line.Timestamp
	if line.Type == "turn_context" {
		log.model = line.Payload.Model
	}
	if total := line.Payload.Info.Total; total != nil {
		log.total = *total
	}
}

// read takes in what the CLI has logged of the conversation since the last read.
func (log *rollout) read(thread string) {
	if thread != "" {
		log.tail.Read("sessions/*/*/*/rollout-*-" + thread + ".jsonl")
	}
}

// start is noted as a call begins.
type start struct {
	Home string `json:"home"`
	// Tokens are those that a resumed conversation had used.
	Tokens tokens `json:"tokens"`
}
