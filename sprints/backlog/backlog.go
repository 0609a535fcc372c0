package backlog

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/internal/text"
)

// The limits of a backlog: its size in bytes, and its number of stories.
const (
	MaxSize    = 1 << 20
	MaxStories = 500
)

// StoryID names a story within its sprint, as its author spelled it: "US-2", "A'".
type StoryID string

// inSentence keeps an id such as 2 from reading as a number.
func (id StoryID) inSentence() string {
	if id != "" && unicode.IsDigit(rune(id[0])) {
		return "Story " + string(id)
	}
	return string(id)
}

// CriterionID names an acceptance criterion, and is unique within its sprint.
type CriterionID string

// Kind says what sort of change a story is.
type Kind string

// The kinds of story.
const (
	Feature  Kind = "feature"
	Fix      Kind = "fix"
	Refactor Kind = "refactor"
	Docs     Kind = "docs"
	Test     Kind = "test"
	Chore    Kind = "chore"
)

// Known reports whether this is one of the kinds.
func (k Kind) Known() bool {
	return k.OwesTest() || k == Refactor || k == Docs || k == Test || k == Chore
}

// OwesTest reports whether a story of this kind needs a test that fails without it.
func (k Kind) OwesTest() bool {
	return k == Feature || k == Fix
}

// Backlog is what a sprint sets out to build.
type Backlog struct {
	// Text is the whole document as its author wrote it.
	Text    string    `json:"text"`
	Stories []Spec    `json:"stories"`
	Dropped []StoryID `json:"dropped,omitempty"`
	// Done are the stories that the document marks as finished. They are not built.
	Done []StoryID `json:"done,omitempty"`
	// Title is the document's own heading, if it says what the sprint is about.
	Title string `json:"title,omitempty"`
	// Choices are the product owner's. Parse leaves them empty, since a user's backlog has none.
	Choices Choices `json:"choices,omitzero"`
}

// skipped tells the user which stories are left out.
func (b Backlog) skipped() []string {
	var notices []string
	if len(b.Done) > 0 {
		notices = append(notices, fmt.Sprintf("Skipping %s marked as done: %s.", text.Count(len(b.Done), "story"), text.List(b.Done)))
	}
	if len(b.Dropped) > 0 {
		notices = append(notices, fmt.Sprintf("Skipping %s marked as dropped: %s.", text.Count(len(b.Dropped), "story"), text.List(b.Dropped)))
	}
	return notices
}

// Spec is one story as the backlog states it.
type Spec struct {
	ID       StoryID     `json:"id"`
	Title    string      `json:"title"`
	Kind     Kind        `json:"kind"`
	Criteria []Criterion `json:"criteria"`
	Output   Output      `json:"output,omitempty"`
	// Feature names the group that the story is in, if any.
	Feature string `json:"feature,omitempty"`
	// DependsOn holds the dependencies that are in the backlog, External the rest.
	DependsOn []StoryID `json:"depends_on,omitempty"`
	External  []StoryID `json:"external_depends_on,omitempty"`
	// Text is the story's section of the backlog, heading included.
	Text string `json:"text"`
}

// Criterion is one testable statement that a story must make true.
type Criterion struct {
	ID   CriterionID `json:"id"`
	Text string      `json:"text"`
}

// Output says what a lane delivers.
type Output string

// The outputs. The last two owe no commit: they land a report as evidence.
const (
	// Code is the zero Output.
	Code Output = ""
	// ReportOnly is a lane whose report is the thing that was asked for.
	ReportOnly Output = "report-only"
	// NoCode is a lane that does or checks something outside the code, and reports on it.
	NoCode Output = "no-code"
)

// IsCode reports whether the lane owes a commit.
func (o Output) IsCode() bool { return o == Code }

func (o Output) String() string {
	if o.IsCode() {
		return "code"
	}
	return string(o)
}

// ParseOutput reads an output kind, in any case.
func ParseOutput(text string) (Output, error) {
	switch output := Output(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "_", "-")); output {
	case "code":
		return Code, nil
	case ReportOnly, NoCode:
		return output, nil
	default:
		return "", fmt.Errorf("unknown output %.40q: use code, report-only or no-code", text)
	}
}

// maxFeatureName is in bytes.
const maxFeatureName = 64

// ParseFeatures reads names of features, which keep their spelling and count once.
func ParseFeatures(names []string) ([]string, error) {
	var features []string
	for _, name := range names {
		name = strings.TrimSpace(name)
		invalid := func(r rune) bool {
			return !unicode.In(r, unicode.L, unicode.N, unicode.M) && !strings.ContainsRune("-_.", r)
		}
		if name == "" || len(name) > maxFeatureName || strings.ContainsFunc(name, invalid) {
			return nil, fmt.Errorf(`invalid feature name %.70q: use one word of letters, digits, "-", "_" and ".", such as csv-export`, name)
		}
		if text.IndexFold(features, name) < 0 {
			features = append(features, name)
		}
	}
	return features, nil
}
