package backlog

import (
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// field is a label and what follows it, as in "**Estimate:** S".
type field struct{ name, value string }

// fieldNames are the labels that backlogs commonly have. They are known for
// labels even in the middle of a line or of a list.
const fieldNames = `(?i:priority|estimated?(?: risk| size| effort)?|size|effort|(?:story )?points|risks?|owner|assignee|status|kind|type|wave|` +
	`files?(?: touched)?|notes?|technical notes|test (?:plan|seam)|dod|definition of done|out[ -]of[ -]scope|non-?goals?|` +
	`blocks|unblocks|enables|parallel(?:[ -]safe)?(?: with)?|dependenc(?:y|ies)|depends(?:[ _-]on)?|deps|blocked[ _-]by|acceptance criteria)`

var (
	fieldName = lazy.Regexp(`^` + fieldNames + `$`)
	// A label in bold anywhere, a common one after a break, or any at the start of the line.
	label = lazy.Regexp(`(?:\*\*|__)([A-Za-z][^*_:\d]{0,40}?)(?::(?:\*\*|__)|(?:\*\*|__)(?: ?\([^()]*\))? ?:)` +
		`|(?:^|[\s|·•;,.(])[*_]*(` + fieldNames + `)[*_]*(?: ?\([^()]*\))? ?:[*_]*` +
		`|^[*_]*([A-Za-z][A-Za-z -]{0,30}?)(?: ?\([^()]*\))?[*_]*:[*_]*(?:\s|$)`)
	// A label that needs no colon.
	looseLabel = lazy.Regexp(`(?i)^[*_]*(depends on|blocked by)[*_]*\s+(.*)|^[*_]*(dependencies|kind)(?:[*_]+\s+|\s+)(?:[—–=-]\s*)(.*)|^\*\*(dependencies|kind)\*\*\s+(.*)`)
	storyWord  = lazy.Regexp(`^(?:Story|US)[ -][A-Z]+\b`)
)

// fieldsOf returns the fields on a line. A table row has them side by side, or
// under the columns given.
func fieldsOf(l markdown.Line, columns []string) []field {
	if cells := l.Cells(); cells != nil {
		return fieldsOfRow(cells, columns)
	}
	text := l.Text
	if m := looseLabel().FindStringSubmatch(text); m != nil && !strings.HasPrefix(m[2], ":") {
		text = m[1] + m[3] + m[5] + ": " + m[2] + m[4] + m[6]
	}
	var fields []field
	start := 0
	for _, at := range label().FindAllStringSubmatchIndex(text, -1) {
		name := text[max(at[2], at[4], at[6]):max(at[3], at[5], at[7])]
		inSentence := text[at[0]] == ' ' && at[0] > 0 && unicode.IsLetter(rune(text[at[0]-1])) && unicode.IsLower(rune(name[0]))
		if storyWord().MatchString(name) || (len(fields) > 0 && (inSentence || withinBrackets(text[start:at[0]+1]))) {
			continue
		}
		if len(fields) > 0 {
			fields[len(fields)-1].value = trimValue(text[start:at[0]])
		} else if at[0] > 0 && !dependencyLabel().MatchString(name) && strings.ContainsFunc(text[:at[0]], unicode.IsLower) {
			// A sentence that only has a colon in it.
			continue
		}
		fields = append(fields, field{name: strings.TrimSpace(name)})
		start = at[1]
	}
	if len(fields) > 0 {
		fields[len(fields)-1].value = trimValue(text[start:])
		return fields
	}
	if name := markdown.Bare(text); l.Heading > 0 || criteriaLabel().MatchString(name) || fieldName().MatchString(name) || isBold(text) {
		return []field{{name: name}}
	}
	return nil
}

func fieldsOfRow(cells, columns []string) []field {
	var fields []field
	for i, cell := range cells {
		name := strings.TrimSuffix(markdown.Bare(cell), ":")
		switch {
		case i < len(columns) && fieldName().MatchString(markdown.Bare(columns[i])) && !fieldName().MatchString(markdown.Bare(cells[0])):
			fields = append(fields, field{markdown.Bare(columns[i]), cell})
		case i == 0 && len(cells) > 1 && fieldName().MatchString(name) && !fieldName().MatchString(markdown.Bare(cells[1])):
			return []field{{name, cells[1]}}
		}
	}
	return fields
}

func trimValue(value string) string {
	return strings.Trim(value, " \t|·•;")
}

func isBold(text string) bool {
	return strings.HasPrefix(text, "**") && strings.HasSuffix(text, "**") && strings.Count(text, "**") == 2
}

// withinBrackets reports whether a text ends inside a remark in parentheses.
// Remarks are short, so it looks at the text's end alone.
func withinBrackets(text string) bool {
	const longestRemark = 200
	text = text[max(len(text)-longestRemark, 0):]
	return strings.LastIndexByte(text, '(') > strings.LastIndexByte(text, ')')
}
