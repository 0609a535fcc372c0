// Package backlog reads a backlog in the shapes that people and agents write,
// and says why a sprint could not run one.
package backlog

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/internal/graph"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/internal/text"
)

// Cause is why a backlog cannot be read, as scripts see it.
type Cause string

// The causes.
const (
	TooLarge       Cause = "too-large"
	NotText        Cause = "not-text"
	NoStories      Cause = "no-stories"
	DuplicateStory Cause = "duplicate-story"
)

// Error is a backlog that cannot be read. It is the only error of Parse.
type Error struct {
	Cause Cause
	// Line counts from 1, and is 0 where no one line is at fault.
	Line     int
	sentence string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.sentence
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.sentence)
}

func refuse(cause Cause, line int, format string, args ...any) error {
	return &Error{Cause: cause, Line: line, sentence: fmt.Sprintf(format, args...)}
}

// Parse reads a backlog in UTF-8, or in UTF-16 with a byte order mark. What it
// returns may still have Faults. A dependency on a dropped story is external.
func Parse(data []byte) (Backlog, error) {
	if len(data) > MaxSize {
		return Backlog{}, refuse(TooLarge, 0, "the backlog is over the limit of %d MiB: split it into several sprints", MaxSize>>20)
	}
	content := text.Decode(data)
	notText := func(line string) bool { return !utf8.ValidString(line) || strings.Contains(line, "\x00") }
	if bad := slices.IndexFunc(strings.Split(content, "\n"), notText); bad >= 0 {
		return Backlog{}, refuse(NotText, bad+1, "this is not plain UTF-8 text: save the backlog as UTF-8, without NUL characters")
	}
	doc := markdown.Read(content)
	b := Backlog{Text: markdown.Join(doc.Lines) + "\n"}
	doc, sections := findStories(doc)
	if err := checkSections(sections); err != nil {
		return Backlog{}, err
	}
	b.Title = readTitle(doc.Lines[:sections[0].first])
	names := newDirectory(sections)
	var criteria [][]criterion
	for _, s := range sections {
		if s.dropped {
			b.Dropped = append(b.Dropped, s.id)
			continue
		}
		spec := Spec{ID: s.id, Title: s.title, Kind: s.kind, Output: s.output, Feature: s.feature, Text: s.source()}
		spec.DependsOn, spec.External = names.resolve(s.dependencies)
		b.Stories = append(b.Stories, spec)
		criteria = append(criteria, s.criteria)
	}
	nameCriteria(b.Stories, criteria)
	return b, nil
}

func checkSections(sections []section) error {
	if len(sections) > MaxStories {
		return refuse(TooLarge, sections[MaxStories].first+1, "the backlog is over the limit of %d stories: split it into several sprints", MaxStories)
	}
	lineOf := map[StoryID]int{}
	for _, s := range sections {
		if earlier, taken := lineOf[s.id]; taken {
			return refuse(DuplicateStory, s.first+1, "%s is also the id of the story on line %d: give each story an id of its own", s.id, earlier)
		}
		lineOf[s.id] = s.first + 1
	}
	switch {
	case len(sections) == 0:
		return refuse(NoStories, 0, `the backlog has no stories: start each with a heading such as "### US-1: Title"`)
	case !slices.ContainsFunc(sections, func(s section) bool { return !s.dropped }):
		return refuse(NoStories, 0, "every story of the backlog is dropped: add one, or take the DROPPED mark off one")
	}
	return nil
}

// maxID is in bytes. An id becomes part of the names of branches and files.
const maxID = 64

// Faults returns why a sprint cannot run a backlog, a sentence for each reason
// with its fix, or nothing if it can. That includes a story or a criterion in
// the backlog's text that Parse could not place.
func Faults(b Backlog) []string {
	var faults []string
	needs := map[StoryID][]StoryID{}
	var ids []StoryID
	for _, s := range b.Stories {
		ids = append(ids, s.ID)
		needs[s.ID] = slices.DeleteFunc(slices.Clone(s.DependsOn), func(id StoryID) bool { return id == s.ID })
	}
	folded := map[string]StoryID{}
	for _, s := range b.Stories {
		if twin, ok := folded[strings.ToUpper(string(s.ID))]; ok {
			faults = append(faults, fmt.Sprintf("%s and %s differ only in case, which some file systems ignore: rename one of them.", twin, s.ID))
		}
		folded[strings.ToUpper(string(s.ID))] = s.ID
		faults = append(faults, storyFaults(s, needs, b.Dropped)...)
	}
	if cycle := graph.Cycle(ids, func(id StoryID) []StoryID { return needs[id] }); cycle != nil {
		faults = append(faults, fmt.Sprintf("The dependencies form a cycle, %s: remove one of them.", text.Join(cycle, " -> ")))
	}
	return append(faults, unplaced(b.Text)...)
}

func storyFaults(s Spec, live map[StoryID][]StoryID, dropped []StoryID) []string {
	var faults []string
	add := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	if len(s.ID) > maxID || strings.HasSuffix(string(s.ID), ".lock") {
		add("%.80s cannot be part of a branch's name: give the story a short id such as US-1.", s.ID)
	}
	if len(s.Criteria) == 0 {
		add(`%s has no acceptance criteria: add at least one, as in "- %s1: what must be true".`, s.ID, prefix(s.ID))
	}
	if i := slices.IndexFunc(s.Criteria, func(c Criterion) bool { return c.Text == "" }); i >= 0 {
		add("%s of %s has no text: say what must be true.", s.Criteria[i].ID, s.ID)
	}
	var unknown []StoryID
	for _, id := range slices.Concat(s.DependsOn, s.External) {
		switch _, known := live[id]; {
		case id == s.ID:
			add("%s depends on itself: remove that dependency.", s.ID)
		case known:
		case slices.Contains(dropped, id):
			add("%s depends on %s, which is dropped: remove that dependency, or drop %[1]s too.", s.ID, id)
		default:
			unknown = append(unknown, id)
		}
	}
	if unknown != nil {
		add("%s depends on %s, which the backlog does not have: add what is missing, or remove the dependency if that work is done.", s.ID, text.List(unknown))
	}
	return faults
}

// unplaced names the first thing that an open fence hides, and the first criterion that is in no story.
func unplaced(source string) []string {
	doc, sections := findStories(markdown.Read(source))
	var faults []string
	if open := slices.IndexFunc(doc.Fences, func(f markdown.Fence) bool { return !f.Closed }); open >= 0 {
		first := doc.Fences[open].First
		if hidden := slices.IndexFunc(doc.Lines[first:], func(l markdown.Line) bool { return l.Code && matters(l) }); hidden >= 0 {
			faults = append(faults, fmt.Sprintf("A code fence at or before line %d is not closed, which hides line %d: close it, at the indentation at which it opens.", first+1, first+hidden+1))
		}
	}
	if at, what := strayCriterion(doc.Lines, sections); what != "" {
		faults = append(faults, fmt.Sprintf(`%s on line %d is in no story: move it into one, or give its story a heading such as "### US-1: Title".`, what, at+1))
	}
	return faults
}

func matters(l markdown.Line) bool {
	_, plainly, _ := readCriterion(l)
	return plainly || looksLikeStory(l) || slices.ContainsFunc(fieldsOf(l, nil), func(f field) bool { return dependencyLabel().MatchString(f.name) })
}

func strayCriterion(lines []markdown.Line, sections []section) (at int, what string) {
	placed, defined := make([]bool, len(lines)), map[string]bool{}
	for _, s := range sections {
		for i := range s.lines {
			placed[s.first+i] = true
		}
		for _, c := range s.criteria {
			defined[criterionKey(c.id)] = true
		}
	}
	// asideLevel is the level of the heading of the aside that a line is in.
	asideLevel := 0
	for i, l := range lines {
		if l.Heading > 0 && (asideLevel == 0 || l.Heading <= asideLevel) {
			asideLevel = 0
			if aside().MatchString(markdown.Bare(l.Text)) {
				asideLevel = l.Heading
			}
		}
		if placed[i] || l.Code || l.Quoted || asideLevel > 0 {
			continue
		}
		if c, plainly, _ := readCriterion(l); plainly && (!defined[criterionKey(c.id)] || (l.Item && bareID().MatchString(criterionKey(c.id)))) {
			return i, c.id
		}
		// A heading of a high level opens the criteria of the whole sprint.
		if name := strings.TrimSuffix(markdown.Bare(l.Text), ":"); strings.EqualFold(name, "acceptance criteria") && (l.Heading == 0 || l.Heading > lowestChapter) {
			return i, "The list of criteria"
		}
	}
	return 0, ""
}
