package backlog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// order is which story waits for which. A story is its index among the sections.
type order struct {
	*directory
	// needs has the live stories that each waits for, and external the names of the others.
	needs    [][]int
	external [][]StoryID
	linked   map[[2]int]bool
	// stated is set on a story that lists its dependencies, or says that it has none.
	stated []bool
	// claims are the orders that remarks mention. They set none, and must agree with what is set.
	claims []claim
	doubts []string
}

// claim is a line that says how a story stands to others.
type claim struct {
	at, story int
	relations []relation
}

func readOrder(lines []markdown.Line, sections []section) *order {
	n := len(sections)
	o := &order{
		directory: newDirectory(lines, sections),
		needs:     make([][]int, n), external: make([][]StoryID, n), linked: map[[2]int]bool{}, stated: make([]bool, n),
	}
	for i, s := range sections {
		for _, statement := range s.dependencies {
			if s.live() {
				o.read(i, statement)
			}
		}
	}
	o.readChapters(lines)
	o.chainTasks()
	return o
}

func (o *order) read(story int, s statement) {
	at := o.sections[story].first + s.at
	text, remarks := cutRemarks(s.text)
	relations, certain := o.relations(text, s.direction, story)
	if (!certain || o.mayBeReversed(story, s.text, relations)) && len(o.doubts) < maxDoubts {
		o.doubts = append(o.doubts, fmt.Sprintf(`The order on line %d is ambiguous: write "Depends on:" or "Blocks:", and then only the stories.`, at+1))
	}
	for _, r := range relations {
		if !s.inProse || len(o.without([]string{r.name}, story)) > 0 && o.has(r.name) {
			o.add(story, r)
			o.stated[story] = o.stated[story] || (r.direction == after && !s.inProse)
		}
	}
	if bare := markdown.Bare(text); s.direction == after && bare != "" && (saysNone().MatchString(bare) || !strings.ContainsFunc(bare, unicode.IsLetter)) {
		o.stated[story] = true
	}
	for _, remark := range remarks {
		// In "US-2 (after US-1)", the remark is about US-2.
		if said, _ := o.relations(remark, unrelated, story); len(relations) == 0 {
			o.claims = append(o.claims, claim{at, story, said})
		}
	}
}

var (
	// plainLead is what may stand before the first story of a statement that is beyond doubt.
	plainLead = lazy.Regexp(`(?i)(?:^[^\w→>]*|\d,? (?:and )?|\b(?:` + afterWords + `|` + beforeWords + `|until|on|from|only|just|both):? (?:the )?)$`)
	turning   = lazy.Regexp(`(?i)\b(?:must wait|waits?$|(?:after|until|on|for) this(?: story| task| one)?(?:$|[).,;]| (?:is|has|lands)\b))`)
	mentioned = lazy.Regexp(reference)
)

// mayBeReversed reports whether a statement has a story wait for one below it, in words that
// are not all understood. Plans are mostly written in order, so those may say the opposite.
func (o *order) mayBeReversed(story int, text string, relations []relation) bool {
	text = markdown.Bare(text)
	at := mentioned().FindStringIndex(text)
	return at != nil && slices.ContainsFunc(relations, func(r relation) bool {
		other, known := o.find(r.name)
		if !known || (other-story)*int(r.direction) <= 0 {
			return false
		}
		return !plainLead().MatchString(text[:at[0]]) || r.direction == after && turning().MatchString(text[at[1]:])
	})
}

func (o *order) add(story int, r relation) {
	other, known := o.find(r.name)
	switch parts := o.chapters[storyKey(r.name)]; {
	case !known && parts != nil:
		o.spanned += len(parts)
		for _, part := range parts {
			if o.spanned <= maxSpanned && !slices.Contains(parts, story) {
				o.add(story, relation{string(o.sections[part].id), r.direction})
			}
		}
	case known && r.direction == before:
		o.link(other, story)
	case known && !o.sections[other].dropped:
		o.link(story, other)
	case r.direction == after:
		id := StoryID(r.name)
		if known {
			id = o.sections[other].id
		}
		if len(o.external[story]) < MaxStories && !slices.Contains(o.external[story], id) {
			o.external[story] = append(o.external[story], id)
		}
	}
}

// link has a story wait for another, if both are to be built.
func (o *order) link(story, needed int) {
	if edge := [2]int{story, needed}; !o.linked[edge] && o.sections[story].live() && o.sections[needed].live() {
		o.linked[edge] = true
		o.needs[story] = append(o.needs[story], needed)
	}
}

// readChapters gives a chapter's stories the dependencies that its introduction states.
func (o *order) readChapters(lines []markdown.Line) {
	members := map[int][]int{}
	for i, s := range o.sections {
		for _, at := range s.chapters {
			members[at] = append(members[at], i)
		}
	}
	for _, at := range slices.Sorted(maps.Keys(members)) {
		stories := members[at]
		for _, l := range lines[at+1 : o.sections[stories[0]].first] {
			if l.Heading > 0 || lines[at].Heading < lowestChapter {
				break
			}
			for _, f := range fieldsOf(l, nil) {
				if !l.Code && f.isDependency() {
					o.addToAll(stories, f)
				}
			}
		}
	}
}

func (o *order) addToAll(stories []int, f field) {
	text, _ := cutRemarks(f.value)
	relations, _ := o.relations(text, f.direction(), stories[0])
	for _, r := range relations {
		o.spanned += len(stories)
		if other, known := o.find(r.name); known && !slices.Contains(stories, other) && o.spanned <= maxSpanned {
			for _, story := range stories {
				o.add(story, r)
			}
		}
	}
}

// chainTasks has each task that says nothing of its dependencies wait for all
// the tasks above it. Such plans are written to be done from top to bottom.
func (o *order) chainTasks() {
	// ends are the tasks so far that no other of them waits for.
	var ends []int
	for i, s := range o.sections {
		if !s.task || !s.live() {
			continue
		}
		for _, end := range ends {
			if !o.stated[i] && !o.ancestors(end)[i] {
				o.link(i, end)
			}
		}
		ends = append(slices.DeleteFunc(ends, func(end int) bool { return o.linked[[2]int{i, end}] }), i)
	}
}

// ancestors marks the stories that one waits for, directly or through others.
func (o *order) ancestors(story int) []bool {
	reached := make([]bool, len(o.sections))
	for queue := []int{story}; len(queue) > 0; queue = queue[1:] {
		for _, needed := range o.needs[queue[0]] {
			if !reached[needed] {
				reached[needed] = true
				queue = append(queue, needed)
			}
		}
	}
	return reached
}

// of returns a story's dependencies: the live stories, and the rest.
func (o *order) of(story int) (internal, external []StoryID) {
	for _, needed := range o.needs[story] {
		internal = append(internal, o.sections[needed].id)
	}
	return internal, o.external[story]
}
