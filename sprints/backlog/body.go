package backlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// body is what a story's lines state.
type body struct {
	kind     Kind
	output   Output
	feature  string
	criteria []criterion
	// inferred is set where the criteria have neither ids nor a label.
	inferred bool
	// byID has the criteria that have an id, by that id in capitals.
	byID         map[string]*criterion
	dependencies []statement
	// status is what the story's status field says, on the line statusAt of the story.
	status   progress
	statusAt int
}

// block is what the lines under a label are.
type block int

const (
	unlabelled block = iota
	criteriaBlock
	dependencyBlock
	statusBlock
	excludedBlock
	otherBlock
)

var (
	criteriaLabel = lazy.Regexp(`(?i)^(?:acceptance(?: criteri(?:a|on)| tests?| checks?| scenarios?)?|(?:success )?criteria|ACs?|done when)(?: ?\(.*\))?$`)
	excludedLabel = lazy.Regexp(`(?i)^(?:out[ -]of[ -]scope|non-?goals?|not in scope|deferred)\b`)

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
	// at is the index of the line that is being read.
	at int
	// own is what the ids of this story's criteria usually start with.
	own   string
	list  criteriaList
	block block
	// label is the line that opened the block, and filled whether anything has followed it.
	label  markdown.Line
	filled bool
	// direction is that of the dependencies in the block.
	direction direction
	// announcesList is set where the label's own line leaves the answer to the lines below.
	announcesList bool
	// columns are the cells of the current table's header.
	columns []string
}

func readBody(h heading, lines []markdown.Line) body {
	r := bodyReader{lines: lines, own: criterionKey(prefix(h.id))}
	r.list.byID = map[string]*criterion{}
	r.dependencies = statementsInTitle(h.notes + h.title)
	for r.at = 1; r.at < len(lines); r.at++ {
		r.read(r.at)
	}
	r.dependencies = append(r.dependencies, statementsInProse(lines)...)
	r.criteria, r.byID = r.list.finish(), r.list.byID
	if len(r.criteria) == 0 {
		r.inferred = true
		r.criteria = unlabelledCriteria(h, lines)
	}
	r.kind = cmp.Or(r.kind, Feature)
	return r.body
}

func (r *bodyReader) read(i int) {
	l := r.lines[i]
	l.Item = l.Item || (r.block == criteriaBlock && l.Heading == 0 && earsEntry().MatchString(l.Text))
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
			if fieldName().MatchString(f.name) && f.isDependency() {
				r.addDependency(f.value, f.direction())
			}
		}
		return
	}
	if r.block == statusBlock && !r.filled && l.Heading == 0 {
		r.readStatus(l.Text)
	}
	if r.readFields(l, fields) {
		return
	}
	switch {
	case r.block == dependencyBlock && ((l.Item && r.announcesList) || (!r.filled && len(fields) == 0)):
		r.addDependency(l.Text, r.direction)
	case r.block == dependencyBlock && wraps && len(fields) == 0 && unfinished(r.dependencies[len(r.dependencies)-1].text):
		r.dependencies[len(r.dependencies)-1].text += " " + l.Text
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

func (r *bodyReader) addDependency(text string, direction direction) {
	r.dependencies = append(r.dependencies, statement{text: text, at: r.at, direction: direction})
}

// readStatus reads the story's status, and not that of one of its steps.
func (r *bodyReader) readStatus(value string) {
	if !inCheckbox(r.lines, r.at) {
		r.status, r.statusAt = readStatus(value), r.at
	}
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
	case last.direction() != unrelated:
		r.block, r.direction = dependencyBlock, last.direction()
	case last.value != "":
	case strings.EqualFold(last.name, "status"):
		r.block = statusBlock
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
	case f.direction() != unrelated:
		r.addDependency(f.value, f.direction())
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
		r.readStatus(f.value)
	case (name == "state" || name == "progress" || name == "resolution") && readStatus(f.value) == done:
		r.readStatus(f.value)
	case doneLabel().MatchString(name) && r.status == unstated:
		r.status, r.statusAt = readDoneField(f.value), r.at
	}
}

// isRead reports whether a field opens something that must not be missed.
func (f field) isRead() bool {
	return f.isDependency() || criteriaLabel().MatchString(f.name)
}
