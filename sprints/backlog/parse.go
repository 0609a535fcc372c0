// Package backlog reads a backlog in the shapes that people and agents write,
// and says why a sprint could not run one.
package backlog

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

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
	_, sections := findStories(doc)
	if err := checkSections(sections); err != nil {
		return Backlog{}, err
	}
	names := newDirectory(sections)
	var criteria [][]criterion
	for _, s := range sections {
		if s.dropped {
			b.Dropped = append(b.Dropped, s.id)
			continue
		}
		spec := Spec{ID: s.id, Title: s.title, Kind: s.kind, Output: s.output, Feature: s.feature, Text: s.source()}
		spec.DependsOn, spec.External = names.resolve(s.dependencies)
		b.Stories, criteria = append(b.Stories, spec), append(criteria, s.criteria)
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
