package report

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/sprints/outline"
)

var (
	// listFields may have spaces after their commas, and textFields anywhere.
	listFields = []string{"files", "depends", "completed", "remaining"}
	textFields = []string{summaryField, logField}

	fieldKey    = regexp.MustCompile("^[*_`\\s,;]*([A-Za-z][\\w.-]*)[*`]*=")
	endOfWord   = regexp.MustCompile(`\s|[,;][A-Za-z][\w-]*=`)
	endOfText   = regexp.MustCompile(`\s+(?:#\s|(?:commits|build-exit|test-exit|test-summary|git-log-evidence|asan)=)`)
	placeholder = regexp.MustCompile(`^(?:<[^<>=]*>(?:[/,]<[^<>=]*>)*|<\pL[^<>=]*|[A-Za-z_]+(?:\|[A-Za-z_]+)+|…|\.\.\.)$`)
	quotePairs  = map[rune]rune{'"': '"', '\'': '\'', '“': '”'}
)

// fieldReader reads key=value pairs into a closing, and moves its end along.
type fieldReader struct {
	*closing
	lines []outline.Line
	// known are the keys that the program reads from this role.
	known []string
	// open are the marks that the current line's last value may close.
	open []string
	// rest is what is left of the current line.
	rest string
}

// readFields reads the pairs in the rest of the closing line and on the
// indented lines below it. A known key counts there without the indentation.
func (c *closing) readFields(lines []outline.Line, rest string, open, known []string) {
	r := fieldReader{closing: c, lines: lines, known: known}
	r.readLine(rest, open)
	if c.end == c.first+1 {
		c.remark = strings.TrimLeft(r.rest, marks)
	}
	for c.end < len(lines) {
		l := lines[c.end]
		key, n := keyOf(l.Text)
		switch indented := l.Indent > lines[c.first].Indent; {
		case l.Quoted:
			return
		case key != "" && (indented || slices.Contains(known, key)):
			c.end++
			r.readLine(l.Text, outline.Unclosed(l.Text[:n]))
		case indented && strings.HasPrefix(strings.TrimSpace(l.Raw), "#") && !anyClosing.MatchString(l.Text):
			c.end++
		default:
			return
		}
	}
}

// keyOf returns the key with which a text starts, and where its value does.
func keyOf(text string) (string, int) {
	m := fieldKey.FindStringSubmatch(text)
	if m == nil || strings.HasPrefix(m[1], marker) {
		return "", 0
	}
	return m[1], len(m[0])
}

func (r *fieldReader) readLine(text string, open []string) {
	r.rest, r.open = text, open
	if slices.Contains(open, "`") && strings.Count(text, "`")%2 == 1 {
		r.rest = strings.Replace(text, "`", " ", 1)
	}
	// A mark that closes before the first key is not part of the last value.
	closed := text[:len(text)-len(strings.TrimLeft(text, marks))]
	if strings.HasPrefix(text[len(closed):], " ") {
		r.open = slices.DeleteFunc(slices.Clone(open), func(mark string) bool { return strings.Contains(closed, mark) })
	}
	for {
		key, n := keyOf(r.rest)
		if key == "" {
			return
		}
		r.rest = r.rest[n:]
		r.set(key, r.value(key))
	}
}

func (r *fieldReader) set(key, value string) {
	earlier, repeated := r.Fields[key]
	switch {
	case placeholder.MatchString(value):
		r.problem = TemplateEcho
	case repeated && earlier != value && r.problem == "":
		r.problem = Ambiguous
	}
	r.Fields[key] = value
}

func (r *fieldReader) value(key string) string {
	isList, isText := slices.Contains(listFields, key), slices.Contains(textFields, key)
	if next, _ := keyOf(r.rest); next == "" && slices.Contains(r.known, key) {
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
	if at := endOfWord.FindStringIndex(value); at != nil {
		value = value[:at[0]]
	}
	r.rest = r.rest[len(value):]
	return strings.Trim(trimStop(strings.Trim(value, marks)), marks)
}

// trimStop removes the punctuation of the sentence around a value.
func trimStop(value string) string {
	value = strings.TrimRight(value, ",;")
	if before, ok := strings.CutSuffix(value, "."); ok && strings.TrimRight(before, "./") == before && before != "" {
		return before
	}
	return value
}

// list reads elements for as long as commas join them, over lines too.
func (r *fieldReader) list() string {
	var b strings.Builder
	for {
		if next, _ := keyOf(r.rest); next != "" && strings.HasPrefix(r.rest, " ") {
			break
		}
		end := elementEnd(r.rest, " \t")
		element := r.rest[:end]
		b.WriteString(element)
		r.rest = r.rest[end:]
		trimmed := strings.TrimLeft(r.rest, " \t")
		if !strings.HasSuffix(element, ",") && !strings.HasPrefix(trimmed, ",") {
			break
		}
		if trimmed == "" {
			next, ok := r.continuation()
			if !ok {
				break
			}
			trimmed = next
		}
		if next, _ := keyOf(trimmed); next != "" {
			break
		}
		b.WriteByte(' ')
		r.rest = trimmed
	}
	value := trimStop(r.closeMarks(trimStop(b.String())))
	if elementEnd(value, ",") == len(value) {
		return unquote(value)
	}
	return value
}

// closeMarks removes from a line's last value the marks that close the line's emphasis.
func (r *fieldReader) closeMarks(value string) string {
	if next, _ := keyOf(r.rest); next == "" {
		for _, mark := range r.open {
			if mark != "`" {
				value = strings.TrimSuffix(value, mark)
			}
		}
	}
	return value
}

// continuation takes the next line if it is indented and starts no field.
func (r *fieldReader) continuation() (string, bool) {
	if r.end == len(r.lines) {
		return "", false
	}
	l := r.lines[r.end]
	if key, _ := keyOf(l.Text); key != "" || l.Indent <= r.lines[r.first].Indent || endsValue(l, r.known) {
		return "", false
	}
	r.end++
	return strings.TrimSpace(l.Plain()), true
}

// text reads a value that should have been quoted, and the lines that continue it.
func (r *fieldReader) text() string {
	if at := endOfText.FindStringIndex(r.rest); at != nil {
		value := r.rest[:at[0]]
		r.rest = r.rest[at[0]:]
		return strings.TrimSpace(value)
	}
	parts := []string{r.rest}
	for next, ok := r.continuation(); ok; next, ok = r.continuation() {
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
			parts, r.rest = append(parts, r.rest[:end]), r.rest[end+utf8.RuneLen(closer):]
			break
		}
		parts, r.rest = append(parts, r.rest), ""
		if r.end == len(r.lines) || endsValue(r.lines[r.end], r.known) {
			r.cutShort = r.end == len(r.lines)
			break
		}
		r.rest = strings.TrimSpace(r.lines[r.end].Plain())
		r.end++
	}
	return strings.ReplaceAll(strings.TrimSpace(strings.Join(parts, "\n")), `\"`, `"`)
}

// endsValue reports whether a line cannot be part of a value, so that a lost
// quote hides neither a field nor a later verdict.
func endsValue(l outline.Line, known []string) bool {
	key, _ := keyOf(l.Text)
	return slices.Contains(known, key) || l.IsFence() || anyClosing.MatchString(l.Text)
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
