package backlog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// maxDoubts keeps a refusal short enough to read.
const maxDoubts = 10

// check looks for what a document says and its stories, as they were read, do not.
type check struct {
	*order
	lines []markdown.Line
	// ancestry remembers order.ancestors.
	ancestry map[int][]bool
	// doubts keep a sprint from running, and notices do not.
	doubts, notices []string
}

func checkReading(doc markdown.Document, o *order) *check {
	c := &check{order: o, lines: doc.Lines, ancestry: map[int][]bool{}}
	c.openFence(doc.Fences)
	for _, s := range o.sections {
		c.hiddenSuccessor(s)
		if s.live() {
			c.story(s)
		}
	}
	for _, claim := range o.claims {
		c.claim(claim)
	}
	outside := linesOutside(doc.Lines, o.sections)
	c.strayCriterion(outside)
	c.strayChecklists(outside)
	c.strayWork(outside)
	c.overviews(outside)
	c.openQuestions(outside)
	return c
}

func (c *check) doubt(format string, args ...any) {
	if len(c.doubts) < maxDoubts {
		c.doubts = append(c.doubts, fmt.Sprintf(format, args...))
	}
}

// outsideLine is a line that is in no story.
type outsideLine struct {
	markdown.Line
	at int
	// chapter is the index of the heading that it is under, or -1.
	chapter int
	inAside bool
}

func linesOutside(lines []markdown.Line, sections []section) []outsideLine {
	placed := make([]bool, len(lines))
	for _, s := range sections {
		for i := range s.lines {
			placed[s.first+i] = true
		}
	}
	var outside []outsideLine
	// asideLevel is the level of the heading of the aside that a line is in.
	chapter, asideLevel := -1, 0
	for i := frontMatterEnd(lines[:sections[0].first]); i < len(lines); i++ {
		l := lines[i]
		if l.Heading > 0 {
			chapter = i
		}
		if l.Heading > 0 && (asideLevel == 0 || l.Heading <= asideLevel) {
			asideLevel = 0
			if plainAside().MatchString(chapterName(l)) {
				asideLevel = l.Heading
			}
		}
		if !placed[i] && !l.Code && l.Text != "" {
			outside = append(outside, outsideLine{l, i, chapter, asideLevel > 0})
		}
	}
	return outside
}

// openFence names the first thing that an open fence hides.
func (c *check) openFence(fences []markdown.Fence) {
	if open := slices.IndexFunc(fences, func(f markdown.Fence) bool { return !f.Closed }); open >= 0 {
		first := fences[open].First
		if hidden := slices.IndexFunc(c.lines[first:], func(l markdown.Line) bool { return l.Code && matters(l) }); hidden >= 0 {
			c.doubt("A code fence at or before line %d is not closed, which hides line %d: close it, at the indentation at which it opens.", first+1, first+hidden+1)
		}
	}
}

// hiddenSuccessor names the next task where it is in a fence. A sample with
// fences of its own pairs them up wrongly, and that hides what follows it.
func (c *check) hiddenSuccessor(s section) {
	number, err := strconv.Atoi(string(s.id))
	next := strconv.Itoa(number + 1)
	if err != nil || c.has(next) {
		return
	}
	for i, l := range s.lines {
		if !l.Code || l.Comment || !strings.HasPrefix(l.Raw, strings.Repeat("#", s.level)+" ") {
			continue
		}
		if h, ok := readHeading(l.Text); ok && h.naming == s.naming && string(h.id) == next {
			c.doubt("The heading on line %d is inside a code fence: close the fence above it, or put a longer one around a sample that has fences in it.", s.first+i+1)
		}
	}
}

func matters(l markdown.Line) bool {
	_, plainly, _ := readCriterion(l)
	return plainly || looksLikeStory(l) || slices.ContainsFunc(fieldsOf(l, nil), field.isDependency)
}

// spec-kit's mark. One in a code span, or in "No [NEEDS CLARIFICATION] markers remain", is only spoken of.
var question = lazy.Regexp("(?:^|[^`])\\[NEEDS CLARIFICATION(?::|\\](?:$|[^ ]| [^m]))")

func asks(l markdown.Line) bool {
	return !l.Code && strings.Contains(l.Text, "NEEDS") && question().MatchString(l.Text)
}

// setAside is a mark that may as well be part of a title, as in "Load images (deferred)".
var setAside = lazy.Regexp(`(?i)(?:[(\[]|[—–] )(?:cancell?ed|closed|deferred|descoped|postponed|skipped|won['’]?t (?:do|fix))(?:[)\]]|$)`)

func (c *check) story(s section) {
	if s.progress == unstated && setAside().MatchString(s.lines[0].Text) {
		c.doubt(`By line %d, %s may not be wanted: say which with "Status: dropped" or "Status: to do".`, s.first+1, s.id.inSentence())
	}
	if s.progress == unclear {
		c.doubt(`By line %d, %s may be done already: say which with "Status: done", or with "Status: to do" and no mark that says otherwise.`, s.progressAt+1, s.id.inSentence())
	}
	if at := slices.IndexFunc(s.lines, asks); at >= 0 {
		c.doubt("%s has an open question on line %d: put the answer in place of NEEDS CLARIFICATION.", s.id.inSentence(), s.first+at+1)
	}
	if removedPart().MatchString(s.under) && len(s.criteria) == 0 {
		c.doubt(`The requirement on line %d is to be removed: say what holds once it is gone, under "**Acceptance criteria:**".`, s.first+1)
	}
}

// openQuestions names the questions that no story has to answer before it starts.
func (c *check) openQuestions(outside []outsideLine) {
	var numbers []string
	for _, l := range outside {
		if asks(l.Line) && len(numbers) < maxDoubts {
			numbers = append(numbers, fmt.Sprintf("line %d", l.at+1))
		}
	}
	if numbers != nil {
		c.notices = append(c.notices, fmt.Sprintf("NEEDS CLARIFICATION is left outside the stories, on %s. The agents read it as it is.", strings.Join(numbers, ", ")))
	}
}

// strayCriterion names the first criterion that is in no story.
func (c *check) strayCriterion(outside []outsideLine) {
	defined := map[string]bool{}
	for _, s := range c.sections {
		for _, criterion := range s.criteria {
			defined[criterionKey(criterion.id)] = true
		}
	}
	for _, l := range outside {
		if what := c.asCriterion(l, defined); what != "" && !l.Quoted && !l.inAside {
			c.doubt(`%s on line %d is in no story: move it into one, or give its story a heading such as "### US-1: Title".`, what, l.at+1)
			return
		}
	}
}

var criteriaTitle = lazy.Regexp(`(?i)^acceptance (?:criteria|scenarios):?$`)

func (c *check) asCriterion(l outsideLine, defined map[string]bool) string {
	criterion, plainly, _ := readCriterion(l.Line)
	switch key := criterionKey(criterion.id); {
	case plainly && (!defined[key] || (l.Item && bareID().MatchString(key))):
		return criterion.id
	case l.Heading > 0 && l.Heading <= lowestChapter, c.inIntroduction(l):
		// Those are the criteria of the whole sprint.
		return ""
	case criteriaTitle().MatchString(markdown.Bare(l.Text)):
		return "The list of criteria"
	case l.Heading > c.sections[0].level && isScenario(l.Line) && c.sections[0].inferred:
		return "The scenario"
	}
	return ""
}

// inIntroduction reports whether a line is above a plan's first task, and under no heading that could be a task's.
func (c *check) inIntroduction(l outsideLine) bool {
	first := c.sections[0]
	return first.task && l.at < first.first && (l.chapter < 0 || c.lines[l.chapter].Heading < first.level)
}

var storyHeading = lazy.Regexp(`(?i)^(?:\w+ )?(?:story|task|requirement)\b`)

var (
	workChapter = lazy.Regexp(`(?i)^(?:epic|phase|milestone|step) #?\d`)
	workLine    = lazy.Regexp(`^\W*(?:Given\b|As an?\b.*\bI (?:want|need))`)
)

// strayWork names an epic or a phase that has work in it and no story, and so would be lost as a whole.
func (c *check) strayWork(outside []outsideLine) {
	// In a plan that is not arranged in such chapters, they are a schedule for its stories.
	if first := c.sections[0]; !first.task && !workChapter().MatchString(first.under) {
		return
	}
	// empty is the heading of the one that a line is in, or -1.
	empty := -1
	for _, l := range outside {
		holds := func(s section) bool { return slices.Contains(s.chapters, l.at) }
		switch {
		case l.Heading == 0:
			if empty >= 0 && !l.inAside && (l.Checkbox && !l.Ticked || workLine().MatchString(l.Text)) {
				c.doubt(`The work on line %d is in no story, since the chapter of line %d has none: give it a heading like the others'.`, l.at+1, empty+1)
				empty = -1
			}
		case empty >= 0 && l.Heading > c.lines[empty].Heading:
		case l.at > c.sections[0].first && workChapter().MatchString(chapterName(l.Line)) && !marksDone(l.Line) && !slices.ContainsFunc(c.sections, holds):
			empty = l.at
		default:
			empty = -1
		}
	}
}

// strayChecklists names the open work in a plan of tasks that is in none of them.
// Under a heading like the tasks' own, it is probably a task that was not recognised.
func (c *check) strayChecklists(outside []outsideLine) {
	first, last := c.sections[0], c.sections[len(c.sections)-1]
	if !first.task {
		return
	}
	var numbers []string
	named := map[int]bool{}
	for _, l := range outside {
		if !l.Checkbox || l.Ticked || l.inAside || l.at < first.first || named[l.chapter] {
			continue
		}
		named[l.chapter] = true
		switch heading := c.lines[l.chapter]; {
		case stepTitle().MatchString(l.Text):
			c.doubt("The step on line %d is in no task, since line %d ends that: move it into one, or put a longer fence around a sample that has fences in it.", l.at+1, l.chapter+1)
		case heading.Heading == first.level && (l.at < last.first || storyHeading().MatchString(chapterName(heading))):
			c.doubt(`The checklist under line %d is in no task: move it into one, or give it a heading such as "Task 9: Title".`, l.chapter+1)
		case len(numbers) < maxDoubts:
			numbers = append(numbers, fmt.Sprintf("line %d", l.at+1))
		}
	}
	if numbers != nil {
		c.notices = append(c.notices, fmt.Sprintf("Checkboxes outside the tasks are context, and are not built: see %s.", strings.Join(numbers, ", ")))
	}
}
