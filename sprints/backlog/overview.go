package backlog

// A story's own section decides how it is read. What a document says of it
// elsewhere, as in a table of progress, has to agree with that.

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

var (
	// leadingStory matches a line that starts with what may be a story's name.
	leadingStory = lazy.Regexp(`^\[?((?i:(?:user )?story|task|requirement) #?)?(US \d+|[\w.'-]*[\w'])\]?(.*)`)
	saysDone     = lazy.Regexp(`(?i)^(?:(?:is|was) )?(?:already )?` + doneWord + `(?:$|[.,;]| [(\d]| (?:in|on) )`)
	arrow        = lazy.Regexp(`→|[-=]+>`)
	statusColumn = lazy.Regexp(`(?i)^(?:status|state|progress|done\??)$`)
)

func (c *check) overviews(outside []outsideLine) {
	var columns []string
	for _, l := range outside {
		switch cells := l.Cells(); {
		case cells != nil && l.at+1 < len(c.lines) && c.lines[l.at+1].Rule:
			columns = cells
		case cells != nil:
			c.row(l.at, cells, columns)
		case l.Heading == 0:
			c.mention(l)
			c.chapterStatus(l)
		}
	}
}

// leading returns the live story that a text starts with, and the rest of the text.
func (c *check) leading(text string, alone bool) (story int, rest string, ok bool) {
	m := leadingStory().FindStringSubmatch(markdown.Bare(text))
	if m == nil || (m[1] == "" && ordinary().MatchString(m[2]) && (!alone || m[3] != "")) {
		return 0, "", false
	}
	story, ok = c.find(strings.Replace(m[2], " ", "-", 1))
	return story, strings.TrimSpace(m[3]), ok && c.sections[story].live()
}

func (c *check) row(at int, cells, columns []string) {
	for _, cell := range slices.Backward(cells[:min(len(cells), 2)]) {
		// A bare number may only count the rows, unless the row has the story's title too.
		story, _, ok := c.leading(cell, false)
		if !ok {
			story, _, ok = c.leading(cell, true)
			ok = ok && slices.ContainsFunc(cells, func(cell string) bool { return titleKey(cell) == titleKey(c.sections[story].title) })
		}
		if ok && !c.isOrderColumn(cell, cells, columns) {
			c.cells(at, story, cells, columns)
			return
		}
	}
}

func (c *check) isOrderColumn(cell string, cells, columns []string) bool {
	i := slices.Index(cells, cell)
	return i < len(columns) && field{markdown.Bare(columns[i]), cell}.direction() != unrelated
}

func (c *check) cells(at, story int, cells, columns []string) {
	for i, cell := range cells[:min(len(cells), len(columns))] {
		column := field{markdown.Bare(columns[i]), cell}
		if statusColumn().MatchString(column.name) && readStatus(cell) == done {
			c.saidDone(at, story)
		} else if column.direction() != unrelated {
			c.saidOrder(at, story, cell, column.direction())
		}
	}
}

func (c *check) mention(l outsideLine) {
	story, rest, ok := c.leading(l.Text, false)
	if !ok {
		return
	}
	said := strings.TrimLeft(rest, ":—–- ")
	// "[x] US-1 is estimated" does not say that the story is done.
	namesOnly := rest == "" || said != rest || titleKey(rest) == titleKey(c.sections[story].title)
	if (namesOnly && marksDone(l.Line)) || saysDone().MatchString(said) {
		c.saidDone(l.at, story)
	}
	if arrow().MatchString(rest) && l.chapter >= 0 && orderChapter().MatchString(c.lines[l.chapter].Text) {
		c.arrows(l)
	} else if at := marker().FindStringIndex(said); at != nil && len(strings.Fields(said[:at[0]])) <= longestModal {
		c.saidOrder(l.at, story, said, unrelated)
	}
}

// longestModal is the most words between a story and its marker, as in "has to be done".
const longestModal = 4

var orderChapter = lazy.Regexp(`(?i)dependenc`)

// arrows accepts "US-1 → US-2" where either waits for the other, since people draw it both ways.
func (c *check) arrows(l outsideLine) {
	text, _ := cutRemarks(markdown.Bare(l.Text))
	steps := arrow().Split(clauseBreak().Split(text, 2)[0], -1)
	for i := 1; i < len(steps); i++ {
		from, to := c.liveAmong(c.ids(steps[i-1])), c.liveAmong(c.ids(steps[i]))
		if len(from) > 0 && len(to) > 0 {
			if a, b := from[len(from)-1], to[0]; a != b && !c.waits(a, b) && !c.waits(b, a) {
				c.doubt(`The arrow on line %d orders %s and %s, and their own sections do not: add "Depends on:" to the one that waits.`, l.at+1, c.sections[a].id.inSentence(), c.sections[b].id.inSentence())
			}
		}
	}
}

func (c *check) liveAmong(names []string) []int {
	var stories []int
	for _, name := range names {
		if i, ok := c.find(name); ok && c.sections[i].live() {
			stories = append(stories, i)
		}
	}
	return stories
}

// chapterStatus doubts a document or a chapter that says it is done, above a story that does not.
func (c *check) chapterStatus(l outsideLine) {
	if !strings.Contains(strings.ToLower(l.Text), "status") {
		return
	}
	isDone := func(f field) bool { return strings.EqualFold(f.name, "status") && readStatus(f.value) == done }
	story := slices.IndexFunc(c.sections, func(s section) bool {
		return s.progress == unstated && s.first > l.at && (l.chapter < 0 || slices.Contains(s.chapters, l.chapter))
	})
	if story >= 0 && slices.ContainsFunc(fieldsOf(l.Line, nil), isDone) {
		c.saidDone(l.at, story)
	}
}

func (c *check) saidDone(at, story int) {
	if s := c.sections[story]; s.progress == unstated {
		c.doubt(`By line %d, %s is done, and its own section does not say so: add "Status: done" or "Status: to do" there.`, at+1, s.id.inSentence())
	} else if s.progress == open {
		c.doubt("By line %d, %s is done, and by line %d it is not: correct one of them.", at+1, s.id.inSentence(), s.first+s.statusAt+1)
	}
}

func (c *check) saidOrder(at, story int, text string, label direction) {
	text, _ = cutRemarks(text)
	if label == unrelated {
		text = clauseBreak().Split(text, 2)[0]
	}
	if relations, certain := c.relations(text, label, story); certain {
		c.claim(claim{at, story, relations})
	}
}

func (c *check) claim(claim claim) {
	for _, r := range claim.relations {
		for _, other := range c.liveAmong([]string{r.name}) {
			story, needed := claim.story, other
			if r.direction == before {
				story, needed = needed, story
			}
			if story != needed && !c.waits(story, needed) {
				c.doubt(`By line %d, %s waits for %s, which is not among its dependencies: add "Depends on: %[3]s" to its section, or reword the line.`,
					claim.at+1, c.sections[story].id.inSentence(), c.sections[needed].id.inSentence())
				return
			}
		}
	}
}

func (c *check) waits(story, needed int) bool {
	if c.ancestry[story] == nil {
		c.ancestry[story] = c.ancestors(story)
	}
	return c.ancestry[story][needed]
}
