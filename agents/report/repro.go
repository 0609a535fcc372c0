package report

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/internal/shell"
)

// A report gives so many reproductions at most, each of so many bytes and lines.
const (
	maxRepros     = 5
	maxReproBytes = 4 << 10
	maxReproLines = 100
	// maxReproLabels bounds those that are read, of which some may belong to no open finding.
	maxReproLabels = 20
)

const reproLabel = `(?i:REPRO(?: command| #?\d+)?)[*_]*(?: \([^()]*\))?[*_]*`

var (
	// "- REPRO: x", "**Repro command** — x", "#### REPRO"
	reproLine = lazy.Regexp(`^[^\pL]*?(` + styling + `)` + reproLabel + "(`?)" + `(?:\s*[:：—–]|\s+-\s|$)(?:[*_]+(?:\s|$))?\s*`)
	// "- HIGH: it leaks. REPRO: x"
	reproInline = lazy.Regexp(`\s[—–-]?\s*[*_]*(?:REPRO[*_]*:[*_]*\s+|REPRO[*_]*:[*_]*$|(?i:repro)[*_]*:[*_]*\s+(\x60))`)
	// A fence that opens on the label's line, where Markdown has none.
	reproFence = lazy.Regexp(`(?m)(` + reproLabel + `:[*_]*)[ \t]*(\x60{3,}\w*[ \t]*\r?)$`)
	spanStart  = lazy.Regexp(`^(?i:run |e\.g\. )?[*_]*(\x60+)`)
	remark     = lazy.Regexp(`\s+(?:[—–→]\s|\()`)
)

// repro is a command, and the index of the line that has its label.
type repro struct {
	at      int
	command string
}

// readWithRepros returns a report without its reproductions, and those apart.
// A command is taken as it was written, since Markdown's marks mean something else in it.
func readWithRepros(text string) (p prose, repros []repro) {
	p = readProse(reproFence().ReplaceAllString(text, "$1\n$2"))
	labels := 0
	for i := range p {
		before, value, labelled := cutRepro(p[i])
		if !labelled {
			continue
		}
		labels++
		if labels > maxReproLabels {
			p[i] = before
			continue
		}
		below := p[i+1 : min(len(p), i+1+maxReproLines)]
		command, taken := readCommand(value, below)
		if len(command) <= maxReproBytes && !isEmptyEntry(command) && !strings.ContainsRune(command, 0) {
			repros = append(repros, repro{at: i, command: command})
		}
		p[i] = before
		clear(below[:taken])
	}
	return p, repros
}

// cutRepro splits a line at the label REPRO.
func cutRepro(l markdown.Line) (before markdown.Line, value string, labelled bool) {
	if l.Code || l.Cells() != nil {
		return l, "", false
	}
	if m := reproLine().FindStringSubmatch(l.Raw); m != nil {
		value = l.Raw[len(m[0]):]
		if strings.Contains(m[1], "`") && m[2] == "" {
			// The label is inside a code span, which ends after it or after the command.
			if rest, closed := strings.CutPrefix(value, "` "); closed {
				return markdown.Line{}, rest, true
			}
			value = "`" + value
		}
		return markdown.Line{}, value, true
	}
	at := reproInline().FindStringSubmatchIndex(l.Raw)
	if at == nil || strings.Count(l.Raw[:at[0]], "`")%2 == 1 {
		return l, "", false
	}
	if value = l.Raw[at[1]:]; at[2] >= 0 {
		value = l.Raw[at[2]:]
	}
	if lines := markdown.Split(l.Raw[:at[0]]); len(lines) > 0 {
		before = lines[0]
		before.Heading = l.Heading
	}
	return before, value, true
}

// readCommand reads the command that starts with value, or else on the lines
// below. It returns how many of those it took.
func readCommand(value string, below prose) (command string, taken int) {
	next := slices.IndexFunc(below, func(l markdown.Line) bool { return !l.Blank() })
	introduces := value == "" || strings.HasSuffix(value, ":")
	switch {
	case introduces && next >= 0 && fenceOf(below[next]) != "":
		command, taken = fencedCommand(below[next], below[next+1:])
		return command, next + 1 + taken
	case value == "" && next >= 0 && spanStart().MatchString(below[next].Text):
		raw := below[next].Raw
		command, taken = readCommand(raw[strings.IndexByte(raw, '`'):], below[next+1:])
		return command, next + 1 + taken
	case value == "" && next >= 0 && below[next].Indent > 0 && !below[next].Item:
		block := below[next:]
		if end := slices.IndexFunc(block, func(l markdown.Line) bool { return l.Indent < block[0].Indent }); end >= 0 {
			block = block[:end]
		}
		return script(block), next + len(block)
	case spanStart().MatchString(value):
		return spanCommand(value, below)
	default:
		return bareCommand(strings.TrimPrefix(value, "$ "), below)
	}
}

var fenceMarks = lazy.Regexp(`^\s*(?:(\x60{3,})[^\x60]*|(~{3,}).*)$`)

// fenceOf returns the marks with which a line opens a fence, or "".
func fenceOf(l markdown.Line) string {
	if m := fenceMarks().FindStringSubmatch(l.Raw); m != nil {
		return m[1] + m[2]
	}
	return ""
}

func fencedCommand(opening markdown.Line, below prose) (command string, taken int) {
	fence := fenceOf(opening)
	end := slices.IndexFunc(below, func(l markdown.Line) bool { return strings.TrimSpace(l.Raw) == fence })
	if end < 0 {
		return "", 0
	}
	return script(below[:end]), end + 1
}

// script joins lines without the indentation of the first. Of a terminal's
// transcript it keeps the commands, and leaves out what they printed.
func script(block prose) string {
	var lines, typed []string
	margin := ""
	for _, l := range block {
		if lines == nil && l.Blank() {
			continue
		}
		if lines == nil {
			margin = l.Raw[:len(l.Raw)-len(strings.TrimLeft(l.Raw, " \t"))]
		}
		line := strings.TrimPrefix(l.Raw, margin)
		lines = append(lines, line)
		if command, prompted := strings.CutPrefix(line, "$ "); prompted || len(typed) > 0 && strings.HasSuffix(typed[len(typed)-1], `\`) {
			typed = append(typed, command)
		}
	}
	if len(lines) > 0 && strings.HasPrefix(lines[0], "$ ") {
		lines = typed
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// spanCommand reads a code span, which may go on below. What follows it is a remark.
func spanCommand(value string, below prose) (command string, taken int) {
	m := spanStart().FindStringSubmatch(value)
	first := value[len(m[0]):]
	for taken = range len(below) + 1 {
		if span, _, closed := strings.Cut(joinLines(first, below[:taken]), m[1]); closed {
			return strings.TrimPrefix(strings.TrimSpace(span), "$ "), taken
		}
		if taken < len(below) && (below[taken].Item || anyClosing().MatchString(below[taken].Text)) {
			break
		}
	}
	return "", 0
}

// bareCommand ends where the shell would end it: after a here-document or a
// quote of several lines, or before a remark.
func bareCommand(value string, below prose) (command string, taken int) {
	if len(value) > maxReproBytes {
		return "", 0
	}
	for _, at := range remark().FindAllStringIndex(value, maxReproLines) {
		isSubshell := value[at[1]-1] == '(' && isComplete(value)
		if !isSubshell && isComplete(value[:at[0]]) {
			return value[:at[0]], 0
		}
	}
	for taken = range len(below) + 1 {
		command = joinLines(value, below[:taken])
		if isComplete(command) {
			return command, taken
		}
		if len(command) > maxReproBytes || taken < len(below) && endsCommand(below[taken]) {
			break
		}
	}
	return value, 0
}

// endsCommand keeps a stray quote in a command from taking in the rest of the report.
func endsCommand(l markdown.Line) bool {
	severity, _ := tagOf(l)
	return severity != "" || l.Item && l.Indent == 0 || anyClosing().MatchString(l.Text)
}

func joinLines(first string, below prose) string {
	if len(below) == 0 {
		return first
	}
	// The last line of a here-document is as far in as the command, and the lines before it may be further in.
	margin := below[len(below)-1].Raw
	margin = margin[:len(margin)-len(strings.TrimLeft(margin, " \t"))]
	lines := []string{first}
	for _, l := range below {
		lines = append(lines, strings.TrimPrefix(l.Raw, margin))
	}
	return strings.Join(lines, "\n")
}

func isComplete(command string) bool {
	_, err := shell.Parse(command)
	return err == nil && !strings.HasSuffix(command, `\`)
}
