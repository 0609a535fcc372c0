package report

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

var (
	fieldKey    = lazy.Regexp("^[*_`\\s,;]*([A-Za-z][\\w.-]*)[*`]*=")
	placeholder = lazy.Regexp(`^(?:<[^<>=]*>(?:[/,]<[^<>=]*>)*|<\pL[^<>=]*|\S*[/_-]<\w+>\S*|[A-Za-z_-]+(?:\|[A-Za-z_-]+)+|…|\.\.\.)$`)
)

// fieldReader reads key=value pairs into a closing, and moves its end along.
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
		if r.readPairs(code, nil); strings.TrimSpace(r.rest) == "" {
			r.readPairs(after, nil)
		} else {
			r.rest += after
		}
	} else {
		// A mark that closes before the first key is no part of the last value.
		closed, _, _ := strings.Cut(text, " ")
		r.readPairs(text, slices.DeleteFunc(open, func(mark string) bool { return strings.Trim(closed, marks) == "" && strings.Contains(closed, mark) }))
	}
	if r.asides = append(r.asides, r.rest); end == r.first+1 {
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
