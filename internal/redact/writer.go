package redact

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// maxLine is how much of one line a Writer holds. Of a longer one it keeps
	// back only the last maxContext bytes.
	maxLine = 16 << 20
	// maxContext is more than a private key, or a closing line with its fields.
	maxContext = 16 << 10
	// maxKey is more than most private keys.
	maxKey = 4 << 10
	// minStart is the shortest prefix of a secret that is held back. Less is in ordinary
	// text, and gives nothing away.
	minStart = 3
	// longestToken is more than any shape needs to be recognised.
	longestToken = 64
)

// openBlock matches a closing line and its fields, where more of them may follow.
var openBlock = regexp.MustCompile(`^RESULT_[\w.-]+=.*\n(?:[ \t]+[\w-]+=.*\n)*$`)

// Writer redacts a stream, however that is cut into writes. It passes on whole
// lines, and a line of JSON stays one. It is safe for concurrent use.
type Writer struct {
	set *Set
	out io.Writer

	mu sync.Mutex
	// held is the line that has not ended yet.
	held []byte
	// context is the text that was passed on and still affects what follows.
	context   string
	fragments fragments
}

// Writer returns a Writer to out. The caller must Flush it.
func (s *Set) Writer(out io.Writer) *Writer { return &Writer{set: s, out: out} }

func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = append(w.held, p...)
	if end := bytes.LastIndexByte(p, '\n'); end >= 0 {
		return len(p), w.pass(len(w.held) - len(p) + end + 1)
	}
	if len(w.held) > maxLine {
		return len(p), w.pass(w.safeCut())
	}
	return len(p), nil
}

// Flush passes on all that is held back, at the end of the stream.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.pass(len(w.held)); err != nil {
		return err
	}
	return w.emit(w.fragments.take(w.set))
}

// Release passes on what is held back, unless that may stop inside a secret: the
// pieces of a model's answer, and a line that has not ended and is not JSON.
func (w *Writer) Release() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.fragments.pending) > 0 {
		if w.set.endsInSecret(w.fragments.end()) {
			return nil
		}
		return w.emit(w.fragments.take(w.set))
	}
	if len(w.held) == 0 || len(w.held) > maxContext {
		return nil
	}
	if line := string(w.held); startsLikeJSON(line) || w.set.endsInSecret(w.context+line) {
		return nil
	}
	return w.pass(len(w.held))
}

// endsInSecret reports whether a text ends with enough of a secret's start to matter.
func (s *Set) endsInSecret(text string) bool {
	if header := strings.LastIndex(text, keyHeader); header >= 0 && len(text)-header < maxKey && hasOpenKey(text[header:]) {
		return true
	}
	for _, known := range s.Values() {
		for length := minStart; length < len(known.Value); length++ {
			if strings.HasSuffix(text, known.Value[:length]) {
				return true
			}
		}
	}
	text = text[strings.LastIndexAny(text, " \n")+1:]
	// Tokens differ in length, and an AWS key has exactly one.
	for length := range longestToken {
		continues := func(found Span) bool { return found.Start < len(text) && found.End >= len(text) }
		if slices.ContainsFunc(shapeSpans(text+strings.Repeat("A", length)), continues) {
			return true
		}
	}
	return false
}

// safeCut returns a place near the end of what is held that is inside no secret.
func (w *Writer) safeCut() int {
	from := len(w.held) - 2*maxContext
	cut := maxContext
	for _, found := range w.set.Spans(string(w.held[from:])) {
		if found.Start < cut && cut < found.End {
			cut = found.End
		}
	}
	return from + cut
}

func (w *Writer) pass(size int) error {
	text := string(w.held[:size])
	w.held = append(w.held[:0], w.held[size:]...)
	return w.emit(w.fragments.gather(w.set, text))
}

func (w *Writer) emit(text string) error {
	if text == "" {
		return nil
	}
	_, err := io.WriteString(w.out, w.redact(text))
	return err
}

func (w *Writer) redact(text string) string {
	if !mayHideSecret(text) && !hasOpenKey(w.context) && len(w.set.Spans(w.context+text)) == 0 {
		w.remember(text)
		return text
	}
	// Plain lines are read together, since no single one shows that it is part of a private key.
	var out, plain strings.Builder
	passPlain := func() {
		out.WriteString(w.set.redactAfter(w.context, plain.String()))
		w.remember(plain.String())
		plain.Reset()
	}
	for line := range strings.Lines(text) {
		if !isJSON(line) {
			plain.WriteString(line)
			continue
		}
		passPlain()
		out.WriteString(w.set.redactJSON(line, hasOpenKey(w.context)))
		w.remember(line)
	}
	passPlain()
	return out.String()
}

// remember keeps what may continue: a private key, a closing block, or a line.
func (w *Writer) remember(text string) {
	text = tail(w.context + tail(text))
	key, closing := strings.LastIndex(text, keyHeader), strings.LastIndex(text, "RESULT_")
	lastLine := strings.LastIndexByte(text, '\n') + 1
	switch {
	case key >= 0 && hasOpenKey(text[key:]):
		w.context = text[key:]
	case closing >= 0 && closing < lastLine && openBlock.MatchString(text[closing:lastLine]):
		w.context = text[closing:]
	default:
		w.context = text[lastLine:]
	}
}

// RedactFile redacts a regular file in place, and ignores anything else.
func (s *Set) RedactFile(path string) error {
	if info, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxLine))
	if err != nil {
		return err
	}
	if clean := s.Writer(nil).redact(string(content)); clean != string(content) {
		return os.WriteFile(path, []byte(clean), 0o600)
	}
	return nil
}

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
		f.size += len(line)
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
