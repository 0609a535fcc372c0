package backlog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// criterion is one as written: its id may be empty, or be another story's too.
type criterion struct {
	id    string
	lines []string
	// ticked is set where it starts with a ticked checkbox.
	ticked bool
}

func (c criterion) text() string {
	return strings.TrimSpace(strings.Join(c.lines, "\n"))
}

var (
	criterionStart = lazy.Regexp(opening + `((?i:AC)(?:[-_]` + parts + `| ?\d+[a-z]?(?:[.-]` + part + `)*\b)(?:\.` + part + `\b)*)`)
	// What sets an id apart from its text, perhaps after a remark: "AC-1.2 (bad input):".
	criterionDivider = lazy.Regexp(`^(?:\]|\*\*|__|` + marks + `(?: *` + marks + `[(\[][^()]*[)\]]` + marks + `)?(?: *[:—–|]|[.)] | +-+ |$))`)
	noCriterion      = lazy.Regexp(`(?i)^\W*(?:$|(?:tbd|todo|none|n/a|to be \w+|see|as) ?(?:below|above|follows|yet)?\W*$)|^\(.*\):?$|:[*_]*$`)
)

// readCriterion reads a line that starts with the id of a criterion. Unless it
// plainly defines that criterion, it may only speak of it: "AC-3.2 was half met".
func readCriterion(l markdown.Line) (c criterion, plainly, ok bool) {
	text := rowText(l)
	id, end := matchID(criterionStart(), text)
	if id == "" {
		return criterion{}, false, false
	}
	plainly = criterionDivider().MatchString(text[end:])
	if strings.HasPrefix(text[end:], "]") || strings.HasPrefix(text[end:], ")") {
		end++
	}
	return criterion{id: strings.Replace(id, " ", "-", 1), lines: []string{markdown.After(text, end)}}, plainly, true
}

// rowText returns a line's text, and for a table row the cells after one that only numbers it.
func rowText(l markdown.Line) string {
	cells := l.Cells()
	if cells == nil {
		return l.Text
	}
	if len(cells) > 1 && strings.Trim(cells[0], "#0123456789.") == "" {
		cells = cells[1:]
	}
	return strings.Join(cells, " | ")
}

// criteriaList collects the criteria of one story.
type criteriaList struct {
	// entries are the list items and rows, with an id or without, and prose
	// the paragraphs under the label, which count where there is no entry.
	entries []*criterion
	prose   []criterion
	byID    map[string]*criterion
	// current takes the lines that continue it: those indented more than
	// start, or all if start is a heading.
	current *criterion
	start   markdown.Line
	blanks  int
	// grouped is set once a title has divided the list.
	grouped bool
}

func (c *criteriaList) has(id string) bool { return c.byID[strings.ToUpper(id)] != nil }

// open starts a criterion. A second entry with the same id adds to the first.
func (c *criteriaList) open(next criterion, l markdown.Line) {
	if !c.holds(l) {
		c.start = l
	}
	c.blanks = 0
	c.current = c.byID[strings.ToUpper(next.id)]
	if c.current != nil {
		c.current.lines = append(c.current.lines, next.lines...)
		return
	}
	next.ticked = l.Ticked
	c.current = &next
	c.entries = append(c.entries, c.current)
	if next.id != "" {
		c.byID[strings.ToUpper(next.id)] = c.current
	}
}

// openUnnamed starts a criterion with a line that is under the label and has no id.
func (c *criteriaList) openUnnamed(l markdown.Line) {
	c.close()
	switch text := rowText(l); {
	case l.Heading == 0 && !l.Item && (isBold(text) || strings.HasSuffix(markdown.Bare(text), ":")):
		c.grouped = true
	case noCriterion().MatchString(text) && !strings.HasSuffix(markdown.Bare(text), ":"):
	case l.Item || l.Heading > 0 || l.Cells() != nil:
		c.grouped = c.grouped || l.Heading > 0
		c.open(criterion{lines: []string{text}}, l)
	default:
		c.prose = append(c.prose, criterion{lines: []string{text}})
		c.current, c.start = &c.prose[len(c.prose)-1], l
	}
}

// holds reports whether a line is nested in the current criterion.
func (c *criteriaList) holds(l markdown.Line) bool {
	if c.current == nil || (l.Heading > 0 && !underlinedByChance(l)) {
		return false
	}
	if c.start.Heading > 0 || (!c.start.Item && l.Item && c.current.id != "") {
		_, _, isCriterion := readCriterion(l)
		fields := fieldsOf(l, nil)
		return !isCriterion && (len(fields) == 0 || !fieldName().MatchString(fields[0].name))
	}
	return l.Indent > c.start.Indent
}

// extend adds a line to the current criterion if it is nested in it or wraps it, and reports whether it did.
func (c *criteriaList) extend(l markdown.Line, wraps bool) bool {
	if c.current == nil || (!wraps && !l.Code && !c.holds(l)) {
		return false
	}
	margin := len(l.Raw) - len(strings.TrimLeft(l.Raw, " "))
	c.current.lines = append(c.current.lines, strings.Repeat("\n", c.blanks)+l.Raw[min(margin, c.start.Indent):])
	c.blanks = 0
	return true
}

func (c *criteriaList) close() { c.current, c.blanks = nil, 0 }

// finish returns the criteria. Where the author gave ids, they decide how many
// there are, and an entry without one joins its neighbour so as not to be lost.
func (c *criteriaList) finish() []criterion {
	if len(c.entries) == 0 {
		return c.prose
	}
	var all []criterion
	var leading []string
	for _, entry := range c.entries {
		switch {
		case entry.id != "" || len(c.byID) == 0:
			all = append(all, criterion{entry.id, slices.Concat(leading, entry.lines), entry.ticked})
			leading = nil
		case len(all) == 0 || strings.HasSuffix(markdown.Bare(entry.text()), ":") || isBold(entry.text()):
			leading = append(leading, entry.lines...)
		default:
			all[len(all)-1].lines = append(all[len(all)-1].lines, "- "+entry.text())
		}
	}
	all[len(all)-1].lines = append(all[len(all)-1].lines, leading...)
	return all
}

var (
	bareID     = lazy.Regexp(`^\d+[A-Z]?$`)
	lastNumber = lazy.Regexp(`\d+[a-z]?$`)
	usPrefix   = lazy.Regexp(`^(?i:US)[-_]?([\dA-Z])|^(?i:US)[-_](.)`)
)

// nameCriteria gives each story its criteria, with ids that are unique in the
// backlog. The author's id stays unless another story has it too. Otherwise it
// is AC-<story>.<n>, with the author's number where there is one.
func nameCriteria(stories []Spec, written [][]criterion) {
	uses := map[string]int{}
	for _, criteria := range written {
		for _, c := range criteria {
			uses[criterionKey(c.id)]++
		}
	}
	taken := map[string]bool{"": true}
	claim := func(c *Criterion, id string) {
		if c.ID == "" && !taken[criterionKey(id)] {
			c.ID, taken[criterionKey(id)] = CriterionID(id), true
		}
	}
	for i, criteria := range written {
		restarts := slices.ContainsFunc(criteria, func(c criterion) bool {
			return uses[criterionKey(c.id)] > 1 && bareID().MatchString(criterionKey(c.id))
		})
		stories[i].Criteria = make([]Criterion, len(criteria))
		for j, c := range criteria {
			stories[i].Criteria[j].Text = c.text()
			key := criterionKey(c.id)
			isOwn := strings.HasPrefix(key, criterionKey(prefix(stories[i].ID)))
			if isOwn || (uses[key] == 1 && (!restarts || !bareID().MatchString(key))) {
				claim(&stories[i].Criteria[j], c.id)
			}
		}
	}
	for i, criteria := range written {
		prefix, next := prefix(stories[i].ID), 1
		for j, c := range criteria {
			named := &stories[i].Criteria[j]
			if n := lastNumber().FindString(c.id); n != "" {
				claim(named, prefix+n)
			}
			for ; named.ID == ""; next++ {
				claim(named, prefix+strconv.Itoa(next))
			}
		}
	}
}

func prefix(story StoryID) string {
	return "AC-" + usPrefix().ReplaceAllString(string(story), "$1$2") + "."
}

// criterionKey is the same for the ids that a report's reader takes for one: AC-1, AC1 and ac-1.
func criterionKey(id string) string {
	return strings.TrimLeft(strings.TrimPrefix(strings.ToUpper(id), "AC"), "-_")
}
