// Package transcript says what an agent said and did, in the same words for every CLI.
package transcript

import "github.com/scrum-cli/scrum/agents/internal/events"

// Kind says what an entry is.
type Kind string

// The kinds of entry.
const (
	// Said is the agent's own prose.
	Said Kind = "said"
	// Did is a tool call, and Text what it was on: the command, the path or the query.
	Did Kind = "did"
	// Saw is a tool's output.
	Saw Kind = "saw"
	// Trouble is an error: a tool's, or the CLI's own, such as a rate limit.
	Trouble Kind = "trouble"
)

// Entry is one thing that an agent said or did.
type Entry struct {
	Kind Kind `json:"kind"`
	// Tool is the CLI's own name for the tool of a Did.
	Tool string `json:"tool,omitempty"`
	// Text has no terminal escapes. It may hold secrets.
	Text string `json:"text"`
	// Fragment marks a piece of streamed prose. A Reader joins such pieces, and returns none.
	Fragment bool `json:"-"`
}

// Line is the entry as one line of at most width runes, such as "Bash: go test ./...".
func (e Entry) Line(width int) string {
	return events.OneLine(events.ToolCall(e.Tool, e.Text), width)
}

// Narrator tells what one line of an agent's stdout holds, which is often
// nothing. It remembers nothing, so reading can start at any line.
type Narrator func(line []byte) []Entry

// Of returns the one entry of that kind and text.
func Of(kind Kind, text string) []Entry { return []Entry{{Kind: kind, Text: text}} }
