// Package transcript reads an agent's messages and tool calls, in one format for every CLI.
package transcript

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/internal/text"
)

// Kind says what an entry is.
type Kind string

// The kinds of entry.
const (
	// Message is the agent's own prose.
	Message Kind = "said"
	// ToolCall is a tool call, and Text is its subject: the command, the path or the query.
	ToolCall Kind = "did"
	// ToolResult is a tool's output.
	ToolResult Kind = "saw"
	// Error is an error: a tool's, or the CLI's own, such as a rate limit.
	Error Kind = "trouble"
)

// Entry is one message, tool call, tool result or error.
type Entry struct {
	Kind Kind `json:"kind"`
	// Tool is the CLI's own name for the tool of a ToolCall.
	Tool string `json:"tool,omitempty"`
	// Text has no terminal escapes. It may hold secrets.
	Text string `json:"text"`
	// Fragment marks a piece of streamed prose. A Reader joins such pieces, and returns none.
	Fragment bool `json:"-"`
}

// Line is the entry as one line of at most width runes, such as "Bash: go test ./...".
func (e Entry) Line(width int) string {
	return text.Clip(text.Plain(events.ToolCall(e.Tool, e.Text)), width)
}

// Narrator returns the entries in one line of an agent's stdout, often none. It
// keeps no state, so reading can start at any line.
type Narrator func(line []byte) []Entry

// Of returns the one entry of that kind and text.
func Of(kind Kind, text string) []Entry { return []Entry{{Kind: kind, Text: text}} }

// tailSize is how far Latest looks back. It is more than most tools' output.
const tailSize = 128 << 10

// Reader follows an agent's stdout as it grows. It holds no file open.
type Reader struct {
	path    string
	narrate Narrator

	offset int64
	// midLine means that reading starts in the middle of a line.
	midLine bool
	lines   events.Lines
	// prose holds the fragments that do not form a whole line yet.
	prose   string
	last    Entry
	entries []Entry
}

// NewReader reads the file at path, which need not exist yet.
func NewReader(path string, narrate Narrator) *Reader {
	r := &Reader{path: path, narrate: narrate}
	r.lines.Handle = r.handleLine
	return r
}

// Read returns the entries that are new since the last Read.
func (r *Reader) Read() ([]Entry, error) { return r.readUpTo(math.MaxInt64) }

// Chunks is Read for a transcript of any length: it holds only a piece of the
// file at a time. It ends at the first error, or where the file ends for now.
func (r *Reader) Chunks() iter.Seq2[[]Entry, error] {
	return func(yield func([]Entry, error) bool) {
		for {
			before := r.offset
			entries, err := r.readUpTo(tailSize)
			if err == nil && r.offset == before {
				return
			}
			if !yield(entries, err) || err != nil {
				return
			}
		}
	}
}

// All returns what remains of a call that has ended, as far as that can be read.
func (r *Reader) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for entries, err := range r.Chunks() {
			for _, entry := range entries {
				if !yield(entry) {
					return
				}
			}
			if err != nil {
				break
			}
		}
		slices.Values(r.Rest())(yield)
	}
}

func (r *Reader) readUpTo(limit int64) ([]Entry, error) {
	file, err := os.Open(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.Seek(r.offset, io.SeekStart); err != nil {
		return nil, err
	}
	n, err := io.Copy(&r.lines, io.LimitReader(file, limit))
	r.offset += n
	// A long answer is shown as it comes, but never a piece of a line, which could be half of a secret.
	if end := strings.LastIndexByte(r.prose, '\n'); end >= 0 {
		r.add(Entry{Kind: Message, Text: r.prose[:end]})
		r.prose = r.prose[end+1:]
	}
	return r.takeEntries(), err
}

// Rest returns what Read buffers until a line ends. It is for a call that has ended.
func (r *Reader) Rest() []Entry {
	r.lines.Flush()
	r.endProse()
	return r.takeEntries()
}

// Latest returns the agent's last message, tool call or error, reading only the end
// of the file, so it is cheap enough to poll. A tool's output does not count.
func (r *Reader) Latest() (Entry, bool) {
	if info, err := os.Stat(r.path); err == nil && info.Size()-r.offset > tailSize {
		r.offset, r.midLine = info.Size()-tailSize, true
	}
	entries, _ := r.Read() // What could be read is still the latest that is known.
	r.endProse()
	for _, entry := range slices.Backward(append(entries, r.takeEntries()...)) {
		if entry.Kind != ToolResult {
			return entry, true
		}
	}
	return Entry{}, false
}

func (r *Reader) handleLine(line []byte) {
	if r.midLine {
		r.midLine = false
		return
	}
	for _, entry := range r.narrate(line) {
		// An agent may announce a tool call again for as long as it runs.
		if entry.Kind == ToolCall && entry == r.last {
			continue
		}
		r.last = entry
		if entry.Fragment {
			r.prose += entry.Text
			continue
		}
		r.endProse()
		r.add(entry)
	}
}

func (r *Reader) endProse() {
	r.add(Entry{Kind: Message, Text: r.prose})
	r.prose = ""
}

func (r *Reader) add(entry Entry) {
	entry.Tool = text.Plain(entry.Tool)
	entry.Text = strings.TrimRight(strings.TrimLeft(text.Plain(entry.Text), "\n"), " \t\n")
	if entry.Tool != "" || entry.Text != "" {
		r.entries = append(r.entries, entry)
	}
}

func (r *Reader) takeEntries() []Entry {
	entries := r.entries
	r.entries = nil
	return entries
}
