package report

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

var (
	fieldKey    = lazy.Regexp("^[*_`\\s,;]*([A-Za-z][\\w.-]*)[*`]*=")
	placeholder = lazy.Regexp(`^(?:<[^<>=]*>(?:[/,]<[^<>=]*>)*|<\pL[^<>=]*|\S*[/_-]<\w+>\S*|[A-Za-z_-]+(?:\|[A-Za-z_-]+)+|…|\.\.\.)$`)
)

// fieldReader reads key=value pairs into a closing, and advances its end.
type fieldReader struct {
	*closing
	lines []markdown.Line
	// known are the keys that the program reads from this role.
	known []string
	// open are the marks that the current line's last value may close.
	open []string
	// rest is what is left of the current line.
	rest string
}

// readFields reads the pairs in the rest of the closing line and on the
// indented lines below it. A known key counts there without the indentation.
func (c *closing) readFields(lines []markdown.Line, rest string, open, known []string) {
	r := fieldReader{closing: c, lines: lines, known: known}
	r.readLine(rest, open)
	for c.end < len(lines) {
		l := lines[c.end]
		key, n := keyOf(l.Text)
		switch indented := l.Indent > lines[c.first].Indent; {
		case l.Quoted:
			return
		case key != "" && (indented || slices.Contains(known, key)):
			c.end++
			r.readLine(strings.TrimLeft(l.Text, marks), markdown.Unclosed(l.Text[:n]))
		case indented && strings.HasPrefix(strings.TrimSpace(l.Raw), "#") && !anyClosing().MatchString(l.Text):
			c.end++
		default:
			return
		}
	}
}

// keyOf returns the key with which a text starts, and where its value does.
func keyOf(text string) (string, int) {
	m := fieldKey().FindStringSubmatch(text)
	if m == nil || strings.HasPrefix(m[1], marker) {
		return "", 0
	}
	return m[1], len(m[0])
}

// readLine reads the pairs of a line on which some marks are open.
func (r *fieldReader) readLine(text string, open []string) {
	end := r.end
	if slices.Contains(open, "`") && strings.Count(text, "`")%2 == 1 {
		code, after, _ := strings.Cut(text, "`")
		r.readPairs(code, nil)
		if strings.TrimSpace(r.rest) == "" {
			r.readPairs(after, nil)
		} else {
			r.rest += after
		}
	} else {
		// A mark that closes before the first key is not part of the last value.
		closed, _, _ := strings.Cut(text, " ")
		r.readPairs(text, slices.DeleteFunc(open, func(mark string) bool { return strings.Trim(closed, marks) == "" && strings.Contains(closed, mark) }))
	}
	r.trailing = append(r.trailing, r.rest)
	if end == r.first+1 {
		r.remark = strings.TrimLeft(r.rest, marks)
	}
}

func (r *fieldReader) readPairs(text string, open []string) {
	r.rest, r.open = text, open
	for key, n := keyOf(r.rest); key != ""; key, n = keyOf(r.rest) {
		r.rest = r.rest[n:]
		r.set(key, r.value(key))
	}
}

func (r *fieldReader) set(key, value string) {
	earlier, repeated := r.Fields[key]
	switch {
	case placeholder().MatchString(value):
		r.problem = TemplateEcho
	case repeated && earlier != value && r.problem == "":
		r.problem = Ambiguous
	}
	r.Fields[key] = value
}

var (
	// listFields may have spaces after their commas, and textFields anywhere.
	listFields = []string{"files", "changes", "depends", "completed", "remaining"}
	textFields = []string{summaryField, logField}

	endOfWord     = lazy.Regexp(`\s|[,;][A-Za-z][\w-]*=`)
	endOfText     = lazy.Regexp(`\s+(?:#\s|(?:commits|build-exit|test-exit|test-summary|git-log-evidence|asan)=)`)
	listSeparator = lazy.Regexp(`^\s*(?:\([^()]{0,200}\)\s*)?[,\s]*(?:(?:and|&)\s+)?`)
	pathOrID      = lazy.Regexp("^[\"`]?(?:[\\w*.-]{0,200}[./][\\w*{]|[A-Z]+-\\d)")
	quotePairs    = map[rune]rune{'"': '"', '\'': '\'', '“': '”'}
)

func (r *fieldReader) value(key string) string {
	isList, isText := slices.Contains(listFields, key), slices.Contains(textFields, key)
	if next, _ := keyOf(r.rest); next != "" && strings.HasPrefix(r.rest, " ") {
		return ""
	}
	if slices.Contains(r.known, key) {
		r.rest = strings.TrimLeft(r.rest, " ")
	}
	first, size := utf8.DecodeRuneInString(r.rest)
	closer, quoted := quotePairs[first]
	switch {
	case isList && (!quoted || (first == closer && strings.ContainsRune(r.rest[size:], closer))):
		return r.list()
	case quoted:
		r.rest = r.rest[size:]
		return r.quoted(first, closer)
	case isText:
		return r.text()
	}
	return r.word()
}

// word reads up to white space, or to a comma that joins the next pair.
func (r *fieldReader) word() string {
	value := r.rest
	if at := endOfWord().FindStringIndex(value); at != nil {
		value = value[:at[0]]
	}
	r.rest = r.rest[len(value):]
	return strings.Trim(trimPunctuation(strings.Trim(value, marks)), marks)
}

// trimPunctuation removes the punctuation of the sentence around a value.
func trimPunctuation(value string) string {
	value = strings.TrimRight(value, ",;")
	if before, ok := strings.CutSuffix(value, "."); ok && strings.TrimRight(before, "./") == before && before != "" {
		return before
	}
	return value
}

// list reads elements for as long as commas join them, over lines too. It also skips
// a remark in parentheses, and accepts a missing comma before what is clearly a path
// or an id.
func (r *fieldReader) list() string {
	var b strings.Builder
	for {
		end := elementEnd(r.rest, " \t,")
		b.WriteString(r.rest[:end])
		r.rest = r.rest[end:]
		separator := listSeparator().FindString(r.rest)
		next := r.rest[len(separator):]
		hasComma := strings.Contains(separator[strings.LastIndex(separator, ")")+1:], ",")
		if next == "" && hasComma {
			next, _ = r.continuation(true)
		}
		if key, _ := keyOf(next); key != "" || next == "" || (!hasComma && !pathOrID().MatchString(next)) {
			r.rest = next
			break
		}
		b.WriteByte(',')
		if separator != "," {
			b.WriteByte(' ')
		}
		r.rest = next
	}
	value := trimPunctuation(r.closeMarks(trimPunctuation(b.String())))
	if elementEnd(value, ",") == len(value) {
		return unquote(value)
	}
	return value
}

// closeMarks removes from a line's last value the marks that close the line's emphasis.
func (r *fieldReader) closeMarks(value string) string {
	if next, _ := keyOf(r.rest); next == "" {
		for _, mark := range r.open {
			value = strings.TrimSuffix(value, mark)
		}
	}
	return value
}

// continuation takes the next line if it starts no field, and is indented or follows a comma.
func (r *fieldReader) continuation(afterComma bool) (string, bool) {
	if r.end == len(r.lines) {
		return "", false
	}
	l := r.lines[r.end]
	if key, _ := keyOf(l.Text); key != "" || endsValue(l, r.known) || (l.Indent <= r.lines[r.first].Indent && (!afterComma || !pathOrID().MatchString(l.Text))) {
		return "", false
	}
	r.end++
	return strings.TrimSpace(l.Plain()), true
}

// text reads a value that should have been quoted, and the lines that continue it.
func (r *fieldReader) text() string {
	if at := endOfText().FindStringIndex(r.rest); at != nil {
		value := r.rest[:at[0]]
		r.rest = r.rest[at[0]:]
		return strings.TrimSpace(value)
	}
	parts := []string{r.rest}
	for next, ok := r.continuation(false); ok; next, ok = r.continuation(false) {
		parts = append(parts, next)
	}
	r.rest = ""
	return strings.TrimSpace(r.closeMarks(strings.Join(parts, "\n")))
}

// quoted reads up to the closing quote, which may be lines further down.
func (r *fieldReader) quoted(opener, closer rune) string {
	var parts []string
	depth := 0
	for {
		end := closingQuote(r.rest, opener, closer, &depth)
		if end >= 0 {
			parts = append(parts, r.rest[:end])
			r.rest = r.rest[end+utf8.RuneLen(closer):]
			break
		}
		parts = append(parts, r.rest)
		r.rest = ""
		if r.end == len(r.lines) || endsValue(r.lines[r.end], r.known) {
			r.unterminated = r.end == len(r.lines)
			break
		}
		r.rest = strings.TrimSpace(r.lines[r.end].Plain())
		r.end++
	}
	return strings.ReplaceAll(strings.TrimSpace(strings.Join(parts, "\n")), `\"`, `"`)
}

// endsValue reports whether a line cannot be part of a value, so that a lost
// quote hides neither a field nor a later verdict.
func endsValue(l markdown.Line, known []string) bool {
	key, _ := keyOf(l.Text)
	return slices.Contains(known, key) || l.IsFence() || anyClosing().MatchString(l.Text)
}

// closingQuote returns the index of the quote that ends a value, or -1. Pasted
// text has quotes of its own, as in Revert "Add x": depth counts the open ones.
func closingQuote(text string, opener, closer rune, depth *int) int {
	before := opener
	for i, r := range text {
		after, _ := utf8.DecodeRuneInString(text[min(i+utf8.RuneLen(closer), len(text)):])
		beforeWord := after != utf8.RuneError && !unicode.IsSpace(after) && !strings.ContainsRune(marks+`,;.)]"`, after)
		switch {
		case before == '\\':
		case r == opener && beforeWord && !unicode.IsLetter(before):
			*depth++
		case r != closer || beforeWord:
		case *depth == 0:
			return i
		default:
			*depth--
		}
		before = r
	}
	return -1
}

// List splits a field such as `a.go, "docs/my file.md",src/**/*.{ts,tsx}` at
// the commas that are outside quotes and braces. "none" is the empty list.
func List(field string) []string {
	field = strings.TrimSpace(field)
	if inner, ok := enclosed(field, '[', ']'); ok && strings.Index(inner, "[") <= strings.Index(inner, "]") {
		field = inner
	}
	var list []string
	for field != "" {
		end := elementEnd(field, ",\n")
		element := unquote(strings.TrimSpace(field[:end]))
		field = strings.TrimSpace(field[min(end+1, len(field)):])
		switch strings.ToLower(element) {
		case "", "none", "(none)", "n/a", "-", "—":
		default:
			list = append(list, element)
		}
	}
	return list
}

// elementEnd returns the index of the first of the stops that is outside
// quotes and braces, or the length of the text.
func elementEnd(text, stops string) int {
	var quote byte
	braces := 0
	for i := range len(text) {
		switch c := text[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case strings.IndexByte(quotes, c) >= 0 && (i == 0 || strings.IndexByte(", [", text[i-1]) >= 0):
			quote = c
		case c == '{':
			braces++
		case c == '}':
			braces = max(braces-1, 0)
		case strings.IndexByte(stops, c) >= 0 && braces == 0:
			return i
		}
	}
	return len(text)
}

const quotes = "\"'`"

func unquote(text string) string {
	for _, quote := range []byte(quotes) {
		if inner, ok := enclosed(text, quote, quote); ok && strings.IndexByte(inner, quote) < 0 {
			return inner
		}
	}
	return text
}

func enclosed(text string, first, last byte) (string, bool) {
	if len(text) < 2 || text[0] != first || text[len(text)-1] != last {
		return "", false
	}
	return text[1 : len(text)-1], true
}
