package redact

import (
	"encoding/json"
	"regexp"
	"strings"
)

// A model's answer reaches a transcript a few characters to an event, so no
// single line shows a secret that it repeats.

// maxPending is how many bytes of such events wait for the next one.
const maxPending = 1 << 20

// fragmentText matches the piece of text in such an event.
var fragmentText = regexp.MustCompile(`"(?:text|thinking|partial_json|content)": ?("(?:[^"\\]+|\\.)*")`)

// mayHoldFragment knows the events of Claude Code, the Agent Client Protocol and Gemini CLI.
func mayHoldFragment(text string) bool {
	return strings.Contains(text, `_delta"`) || strings.Contains(text, `_chunk"`) || strings.Contains(text, `"delta":true`)
}

// fragment is the line of one event, around its piece of text.
type fragment struct {
	before, literal, after string
	text                   string
}

func parseFragment(line string) (fragment, bool) {
	if !mayHoldFragment(line) || !isJSON(line) {
		return fragment{}, false
	}
	at := fragmentText.FindStringSubmatchIndex(line)
	if at == nil {
		return fragment{}, false
	}
	f := fragment{before: line[:at[2]], literal: line[at[2]:at[3]], after: line[at[3]:]}
	err := json.Unmarshal([]byte(f.literal), &f.text)
	return f, err == nil
}

// fragments are consecutive events, which are redacted as one text.
type fragments struct {
	pending []fragment
	size    int
	// earlier is the end of the text of those that were passed on.
	earlier string
}

// gather collects the fragments among whole lines, and returns what need not wait.
func (f *fragments) gather(set *Set, lines string) string {
	if len(f.pending) == 0 && !mayHoldFragment(lines) {
		return lines
	}
	var out strings.Builder
	for line := range strings.Lines(lines) {
		piece, ok := parseFragment(line)
		if !ok {
			out.WriteString(f.take(set) + line)
			continue
		}
		f.pending = append(f.pending, piece)
		f.size = f.size + len(line)
		if f.size > maxPending && !set.endsInSecret(f.end()) || f.size > maxLine {
			out.WriteString(f.take(set))
		}
	}
	return out.String()
}

func (f *fragments) text() string {
	var text strings.Builder
	text.WriteString(f.earlier)
	for _, piece := range f.pending {
		text.WriteString(piece.text)
	}
	return text.String()
}

func (f *fragments) end() string { return tail(f.text()) }

// take returns the pending lines. The first piece of a secret becomes its marker,
// and the others are removed.
func (f *fragments) take(set *Set) string {
	if len(f.pending) == 0 {
		return ""
	}
	text, start := f.text(), len(f.earlier)
	edits := set.replacements(text, start)
	var out strings.Builder
	for _, piece := range f.pending {
		end := start + len(piece.text)
		if clean := replace(text, start, end, edits); clean != piece.text {
			quoted, _ := json.Marshal(clean)
			piece.literal = string(quoted)
		}
		out.WriteString(piece.before + piece.literal + piece.after)
		start = end
	}
	*f = fragments{earlier: tail(text)}
	return out.String()
}

func tail(text string) string { return text[max(0, len(text)-maxContext):] }
