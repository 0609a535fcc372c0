// Package backlog reads a backlog in the shapes that people, agents and other
// planning tools write, and says why a sprint could not run one.
//
// There is one reader, for Markdown. The formats that hold their stories as
// data, Ralph's and Backlog.md's, are written as Markdown first.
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
	AllDone        Cause = "all-done"
	// Malformed is JSON or front matter that is invalid, or has a value that cannot be used.
	Malformed Cause = "malformed"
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

// Reading is a backlog, with what its author should know of how it was read.
type Reading struct {
	Backlog
	// Notices say what is not built, and what is left open.
	Notices []string
	// doubts name the lines that could not be read for certain.
	doubts []string
}

// Parse reads a backlog in UTF-8, or in UTF-16 with a byte order mark. A plan
// that is not Markdown is turned into it, and that is the backlog's Text. What
// Parse returns may still have Faults. A dependency on a dropped story is
// external, and one on a story that is done is met.
func Parse(data []byte) (Reading, error) {
	content, err := decode(data)
	if err == nil {
		content, err = asMarkdown(content)
	}
	if err != nil {
		return Reading{}, err
	}
	written := markdown.Read(content)
	doc, sections := findStories(written)
	if err := checkSections(sections); err != nil {
		return Reading{}, err
	}
	order := readOrder(doc.Lines, sections)
	if order.spanned > maxSpanned {
		return Reading{}, refuse(TooLarge, 0, "the backlog's ranges name over %d dependencies: name each once", maxSpanned)
	}
	b := Backlog{Text: markdown.Join(written.Lines) + "\n", Title: readTitle(doc.Lines[:sections[0].first])}
	var criteria [][]criterion
	for i, s := range sections {
		switch s.progress {
		case dropped:
			b.Dropped = append(b.Dropped, s.id)
		case done:
			b.Done = append(b.Done, s.id)
		default:
			spec := Spec{ID: s.id, Title: s.title, Kind: s.kind, Output: s.output, Feature: s.feature, Text: s.source()}
			spec.DependsOn, spec.External = order.of(i)
			b.Stories = append(b.Stories, spec)
			criteria = append(criteria, s.criteria)
		}
	}
	nameCriteria(b.Stories, criteria)
	check := checkReading(doc, order)
	return Reading{Backlog: b, Notices: slices.Concat(b.skipped(), check.notices), doubts: slices.Concat(order.doubts, check.doubts)}, nil
}

func decode(data []byte) (string, error) {
	if len(data) > MaxSize {
		return "", refuse(TooLarge, 0, "the backlog is over the limit of %d MiB: split it into several sprints", MaxSize>>20)
	}
	content := text.Decode(data)
	notText := func(line string) bool { return !utf8.ValidString(line) || strings.Contains(line, "\x00") }
	if bad := slices.IndexFunc(strings.Split(content, "\n"), notText); bad >= 0 {
		return "", refuse(NotText, bad+1, "this is not plain UTF-8 text: save the backlog as UTF-8, without NUL characters")
	}
	return content, nil
}

const tooManyStories = "the backlog is over the limit of %d stories: split it into several sprints"

func checkSections(sections []section) error {
	if len(sections) > MaxStories {
		return refuse(TooLarge, sections[MaxStories].first+1, tooManyStories, MaxStories)
	}
	lineOf := map[StoryID]int{}
	for _, s := range sections {
		if earlier, taken := lineOf[s.id]; taken {
			return refuse(DuplicateStory, s.first+1, "%s is also the id of the story on line %d: give each story an id of its own", s.id.inSentence(), earlier)
		}
		lineOf[s.id] = s.first + 1
	}
	switch {
	case len(sections) == 0:
		return refuse(NoStories, 0, `the backlog has no stories: start each with a heading such as "### US-1: Title"`)
	case !slices.ContainsFunc(sections, func(s section) bool { return !s.dropped }):
		return refuse(NoStories, 0, "every story of the backlog is dropped: add one, or take the DROPPED mark off one")
	case !slices.ContainsFunc(sections, section.live):
		return refuse(AllDone, 0, "every story of the backlog is marked as done, so nothing is left to build: add a story, or take the mark off one")
	}
	return nil
}
