package report

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

const (
	// marks are Markdown's for emphasis and code, and styling matches any run of them.
	marks   = "*_`"
	styling = "[" + marks + "]*"
)

// prose is a report's lines, in which Code marks all that is not the agent's
// own statement: fenced output, comments and quotes.
type prose []markdown.Line

func readProse(text string) prose {
	doc := markdown.Read(text)
	start := slices.IndexFunc(doc.Lines, func(l markdown.Line) bool { return !l.Blank() })
	if len(doc.Fences) > 0 && doc.Fences[0].Markdown && doc.Fences[0].First == start {
		doc = doc.Unwrap(doc.Fences[0])
	}
	last := -1
	for i, l := range doc.Lines {
		if !l.Quoted && anyClosing().MatchString(l.Text) {
			last = i
		}
	}
	// The fence that holds the closing line holds the report's own text.
	for _, f := range doc.Fences {
		if f.First < last && last <= f.Last {
			copy(doc.Lines[f.First+1:], markdown.Read(markdown.Join(doc.Lines[f.First+1:last])).Lines)
		}
	}
	for i := range doc.Lines {
		doc.Lines[i].Code = doc.Lines[i].Code || doc.Lines[i].Quoted
	}
	return doc.Lines
}

// readFenced returns what is inside each fence, as if the agent had stated it.
func readFenced(text string) []prose {
	doc := markdown.Read(text)
	var blocks []prose
	for _, f := range doc.Fences {
		block := doc.Lines[f.First+1 : f.Last+1]
		for i := range block {
			block[i].Code = block[i].Quoted
		}
		blocks = append(blocks, block)
	}
	return blocks
}

var upperCaseLabel = lazy.Regexp(`^\**[A-Z][A-Z_ ]+\**:`)

// continued returns first joined with the lines that continue line i: those
// indented under it, and those that only wrap it. It stops at a line that
// starts an entry of its own, and also returns the index of the last line taken.
func (p prose) continued(i int, first string, startsEntry func(markdown.Line) bool) (string, int) {
	parts := []string{first}
	last := i
	for j := i + 1; j < len(p); j++ {
		l := p[j]
		if l.Blank() {
			continue
		}
		wraps := j == last+1 && p[i].Heading == 0 && !l.Item && !l.Code && l.Cells() == nil && !upperCaseLabel().MatchString(l.Text)
		if (l.Indent <= p[i].Indent && !wraps) || l.Heading > 0 || l.Rule || anyClosing().MatchString(l.Text) || (!l.Code && startsEntry(l)) {
			break
		}
		last = j
		if !l.IsFence() {
			parts = append(parts, strings.TrimSpace(l.Plain()))
		}
	}
	return strings.TrimSpace(strings.Join(parts, " ")), last
}

// flat returns a line's text, and for a table row its cells as clauses. A
// first cell that only numbers the row is left out.
func flat(l markdown.Line) string {
	cells := l.Cells()
	if cells == nil {
		return l.Text
	}
	if len(cells) > 1 && strings.Trim(cells[0], "#0123456789.") == "" {
		cells = cells[1:]
	}
	return strings.Join(slices.DeleteFunc(cells, func(cell string) bool { return cell == "" }), " — ")
}

// isHeader reports whether line i is the header of a table.
func (p prose) isHeader(i int) bool {
	return i+1 < len(p) && p[i+1].Rule && strings.Contains(p[i+1].Raw, "|")
}

var (
	nothing = lazy.Regexp(`(?i)^(?:\([^()]*\): )?[(\[]?(?:none|nothing|n/a|0|zero|no|not applicable)` +
		`(?: (?:new|other|further|more|critical|high|med|medium|low|severity|blocking|issues?|findings?|problems?|concerns?|violations?|lessons?|` +
		`scope|creep|dod|was|were|found|identified|detected|observed|noted|seen|remaining|remain|left|open|here|at all|to (?:report|raise|note|add)|this (?:round|time|sprint)))*` +
		`[)\]]?(?:[.!]?$|[.,;:] | [—–(-])`)
	exception     = lazy.Regexp(`(?i)\b(?:but|except|however|although|though|apart from|other than|besides)\b`)
	unfilledEntry = lazy.Regexp(`^(?:<[^<>]*>(?: [—–-] <[^<>]*>)?|…|\.\.\.|[-—–])?$`)
)

// isEmptyEntry reports whether an entry only says that there is nothing to list.
func isEmptyEntry(text string) bool {
	text = markdown.Bare(text)
	return unfilledEntry().MatchString(text) || (nothing().MatchString(text) && !exception().MatchString(text))
}
