package backlog

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// body is what a story's lines state.
type body struct {
	kind     Kind
	output   Output
	feature  string
	criteria []criterion
	// byID has the criteria that have an id, by that id in capitals.
	byID map[string]*criterion
	// dependencies holds the text of each dependency line.
	dependencies  []string
	statusDropped bool
}

// block is what the lines under a label are.
type block int

const (
	unlabelled block = iota
	criteriaBlock
	dependencyBlock
	excludedBlock
	otherBlock
)

var (
	criteriaLabel   = lazy.Regexp(`(?i)^(?:acceptance(?: criteri(?:a|on)| tests?| checks?)?|(?:success )?criteria|ACs?|done when)(?: ?\(.*\))?$`)
	dependencyLabel = lazy.Regexp(`(?i)^(?:(?:story |hard )?dependenc(?:y|ies)|depends(?:[ _-](?:on|upon))?|deps|blocked[ _-]by|requires|prerequisites?)(?: ?\(.*\))?$`)
	excludedLabel   = lazy.Regexp(`(?i)^(?:out[ -]of[ -]scope|non-?goals?|not in scope|deferred)\b`)
	dependsInTitle  = lazy.Regexp(`(?i)[(\[,;—–] *(?:depends on|blocked by|deps):? ([^)\]]*)`)
	droppedStatus   = lazy.Regexp(`^dropped(?:$|\s*[(—–:,;.-]| (?:in|at|by|on|as|from|after|because)\b)`)

	kinds = map[string]Kind{
		"fix": Fix, "bug": Fix, "bugfix": Fix, "bug fix": Fix, "bug-fix": Fix, "hotfix": Fix, "defect": Fix,
		"refactor": Refactor, "refactoring": Refactor,
		"docs": Docs, "doc": Docs, "documentation": Docs,
		"test": Test, "tests": Test, "testing": Test,
		"chore": Chore, "maintenance": Chore,
	}
	remark = lazy.Regexp(`(?:\s*[(—–]|\s-\s|\.$).*`)
)

// bodyReader reads a story from top to bottom.
type bodyReader struct {
	body
	lines []markdown.Line
	// own is what the ids of this story's criteria usually start with.
	own   string
	list  criteriaList
	block block
	// label is the line that opened the block, and filled whether anything has followed it.
	label  markdown.Line
	filled bool
	// announcesList is set where the label's own line leaves the answer to the lines below.
	announcesList bool
	// columns are the cells of the current table's header.
	columns []string
}

func readBody(h heading, lines []markdown.Line) body {
	r := bodyReader{lines: lines, own: criterionKey(prefix(h.id))}
	r.list.byID = map[string]*criterion{}
	for _, m := range dependsInTitle().FindAllStringSubmatch(h.notes+h.title, -1) {
		r.dependencies = append(r.dependencies, m[1])
	}
	for i := 1; i < len(lines); i++ {
		r.read(i)
	}
	r.criteria, r.byID = r.list.finish(), r.list.byID
	r.kind = cmp.Or(r.kind, Feature)
	return r.body
}

func (r *bodyReader) read(i int) {
	l := r.lines[i]
	wraps := !r.lines[i-1].Blank() && !l.Item && l.Heading == 0 && l.Cells() == nil
	switch {
	case l.Blank():
		r.list.blanks++
		if r.block == excludedBlock && r.filled {
			r.block = otherBlock
		}
		return
	case l.Code:
		r.list.extend(l, l.IsFence() || wraps)
		return
	case l.Text == "" || isClosing(l):
		if l.Cells() == nil && !strings.Contains(l.Raw, "|") {
			r.list.close()
		}
		return
	case i+1 < len(r.lines) && r.lines[i+1].Rule && l.Cells() != nil:
		r.columns = l.Cells()
		r.readFields(l, fieldsOf(l, nil))
		return
	}
	if r.block != unlabelled && r.filled && r.label.Item && l.Indent <= r.label.Indent {
		r.block = unlabelled
	}
	if !r.readCriterion(l) {
		r.readOther(l, wraps)
	}
}

// readCriterion reads a line that defines a criterion by its id.
func (r *bodyReader) readCriterion(l markdown.Line) bool {
	c, plainly, ok := readCriterion(l)
	// Without a divider, only its place or the story's number shows that the line defines the id.
	listed := r.block == criteriaBlock || (l.Item && (r.block == unlabelled || strings.HasPrefix(criterionKey(c.id), r.own)))
	switch {
	case !ok, l.Quoted && r.block != criteriaBlock, !plainly && (!listed || r.list.holds(l)):
		return false
	case r.block == excludedBlock:
	case r.block > criteriaBlock && r.list.has(c.id):
		r.list.close()
	default:
		r.list.open(c, l)
	}
	r.filled = true
	return true
}

func (r *bodyReader) readOther(l markdown.Line, wraps bool) {
	fields := fieldsOf(l, r.columns)
	if r.list.holds(l) {
		r.list.extend(l, false)
		for _, f := range fields {
			if fieldName().MatchString(f.name) && dependencyLabel().MatchString(f.name) {
				r.dependencies = append(r.dependencies, f.value)
			}
		}
		return
	}
	if r.readFields(l, fields) {
		return
	}
	switch {
	case r.block == dependencyBlock && ((l.Item && r.announcesList) || (!r.filled && len(fields) == 0)):
		r.dependencies = append(r.dependencies, l.Text)
	case r.block == dependencyBlock && wraps && len(fields) == 0 && unfinished(r.dependencies[len(r.dependencies)-1]):
		r.dependencies[len(r.dependencies)-1] += " " + l.Text
	case wraps && (len(fields) == 0 || step().MatchString(l.Text)) && r.list.extend(l, true):
	case r.block == criteriaBlock:
		r.list.openUnnamed(l)
	default:
		r.list.close()
		if r.block == dependencyBlock || (r.filled && !l.Item && !wraps) {
			r.block = unlabelled
		}
	}
	r.filled = true
}

var openEnd = lazy.Regexp(`(?:[,;&+]|\b[a-z]+)$`)

// unfinished reports whether a dependency line was wrapped in mid-sentence.
func unfinished(line string) bool {
	const longestLine = 1000
	return len(line) < longestLine && (withinBrackets(line) || openEnd().MatchString(line))
}

// groupTitle matches a label that divides a list of criteria.
var groupTitle = lazy.Regexp(`(?i)^(?:on|for|with|without|if) |\b(?:cases?|paths?|input|errors?|scenarios?|behaviou?rs?|functional|handling)$`)

// step matches the parts of a criterion that look like labels.
var step = lazy.Regexp(`(?i)^\W*(?:given|when|then|and|but|or|scenario)\b`)

// readFields reads a line's labelled values, and reports whether they are all that it is.
func (r *bodyReader) readFields(l markdown.Line, fields []field) bool {
	if len(fields) == 0 || step().MatchString(fields[0].name) {
		return false
	}
	last := fields[len(fields)-1]
	if !slices.ContainsFunc(fields, field.isRead) && r.ownedByBlock(l, fields[0]) {
		return false
	}
	for _, f := range fields {
		r.readField(f)
	}
	r.list.close()
	r.block = unlabelled
	r.label = l
	r.filled = last.value != ""
	r.announcesList = last.value == "" || strings.HasSuffix(last.value, ":")
	switch {
	case criteriaLabel().MatchString(last.name):
		r.block, r.filled = criteriaBlock, false
		r.readInlineCriterion(l, last.value)
	case dependencyLabel().MatchString(last.name):
		r.block = dependencyBlock
	case last.value != "":
	case excludedLabel().MatchString(last.name):
		r.block = excludedBlock
	default:
		r.block = otherBlock
	}
	return true
}

// ownedByBlock reports whether a labelled line is an entry of the open list,
// as in "- Bad input: exits 1", or the title of a group in it.
func (r *bodyReader) ownedByBlock(l markdown.Line, f field) bool {
	common := fieldName().MatchString(f.name)
	if l.Item || l.Cells() != nil {
		// "- Size: S" is a field even there, but "- Status: 404 is returned" is not.
		return !common || (r.block == criteriaBlock && strings.Count(f.value, " ") > 1)
	}
	return r.block == criteriaBlock && !common && f.value == "" &&
		(!r.filled || r.list.grouped || groupTitle().MatchString(f.name)) && (l.Heading == 0 || l.Heading > r.label.Heading)
}

func (r *bodyReader) readInlineCriterion(l markdown.Line, value string) {
	l.Text = value
	if c, _, ok := readCriterion(l); ok {
		r.list.open(c, l)
	} else if !noCriterion().MatchString(value) {
		r.list.prose = append(r.list.prose, criterion{lines: []string{value}})
	}
}

func (r *bodyReader) readField(f field) {
	value := strings.ToLower(markdown.Bare(f.value))
	switch name := strings.ToLower(f.name); {
	case dependencyLabel().MatchString(name):
		r.dependencies = append(r.dependencies, f.value)
	case name == "kind" || (name == "type" && r.kind == ""):
		r.kind = cmp.Or(kinds[remark().ReplaceAllString(value, "")], Feature)
	case name == "output":
		// Any other value is prose about what the story prints.
		r.output, _ = ParseOutput(value)
	case name == "feature":
		if names, err := ParseFeatures([]string{markdown.Bare(f.value)}); err == nil && value != "none" {
			r.feature = names[0]
		}
	case name == "status":
		r.statusDropped = droppedStatus().MatchString(value)
	}
}

// isRead reports whether a field opens something that must not be missed.
func (f field) isRead() bool {
	return dependencyLabel().MatchString(f.name) || criteriaLabel().MatchString(f.name)
}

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
