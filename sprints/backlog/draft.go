package backlog

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/internal/text"
)

// Draft describes a lane that is added or replanned. In a replan,
// what is nil or empty stays as it is.
type Draft struct {
	ID       StoryID
	Title    string
	Kind     Kind
	Output   *Output
	Feature  string
	Criteria []string
	// Notes describe the lane, above its criteria.
	Notes string
	// DependsOn is empty but not nil to clear the dependencies.
	DependsOn []StoryID
}

// OnlyDependencies reports whether the draft leaves all else as it is.
func (d Draft) OnlyDependencies() bool {
	return d.Title == "" && d.Kind == "" && d.Output == nil && len(d.Criteria) == 0 && d.Notes == ""
}

// Over returns the story that the draft makes of an earlier one, or of the zero Spec.
func (d Draft) Over(spec Spec) Spec {
	body := strings.TrimSpace(header.ReplaceAllString(spec.Text, ""))
	spec.ID = cmp.Or(spec.ID, d.ID)
	spec.Title = cmp.Or(text.OneLine(d.Title), spec.Title)
	spec.Kind = cmp.Or(d.Kind, spec.Kind, Feature)
	spec.Feature = cmp.Or(d.Feature, spec.Feature)
	if d.Output != nil {
		spec.Output = *d.Output
	}
	if d.DependsOn != nil {
		spec.DependsOn, spec.External = d.DependsOn, nil
	}
	if len(d.Criteria) > 0 {
		body = ""
		spec.Criteria = nil
		for n, statement := range d.Criteria {
			criterion := Criterion{ID: CriterionID(fmt.Sprintf("AC-%s.%d", strings.TrimPrefix(string(spec.ID), "US-"), n+1)), Text: text.OneLine(statement)}
			spec.Criteria = append(spec.Criteria, criterion)
			body += fmt.Sprintf("- %s: %s\n", criterion.ID, criterion.Text)
		}
	}

	var section strings.Builder
	fmt.Fprintf(&section, "%s%s: %s\n%s %s\n", headingStart(spec.Text), spec.ID, spec.Title, kindField, spec.Kind)
	if !spec.Output.IsCode() {
		fmt.Fprintf(&section, "**Output:** %s\n", spec.Output)
	}
	if spec.Feature != "" {
		fmt.Fprintf(&section, "**Feature:** %s\n", spec.Feature)
	}
	fmt.Fprintf(&section, "**Dependencies:** %s\n\n", cmp.Or(text.List(spec.DependsOn), "none"))
	// Quoted, no line of the notes can pass for a heading, a field or a criterion.
	if notes := strings.TrimSpace(d.Notes); notes != "" {
		fmt.Fprintf(&section, "> %s\n\n", strings.ReplaceAll(notes, "\n", "\n> "))
	}
	spec.Text = section.String() + strings.TrimSpace(body)
	return spec
}

// kindField starts the second line of every story that a draft writes.
const kindField = "**Kind:**"

// headingStart keeps the level and the word of a heading such as "## Task 2",
// since those decide how the story is read.
func headingStart(story string) string {
	if m := headingWord.FindStringSubmatch(story); m != nil {
		return m[1] + " " + m[2] + " "
	}
	return "### "
}

var headingWord = regexp.MustCompile(`\A(#+)[^\w\n]*((?i:(?:user )?story|task|requirement)) `)

// header matches a story's heading and the lines of the fields that a draft writes anew.
var header = regexp.MustCompile(`(?im)\A.*\n?|^[ \t]*(?:[-*] +)?\**(?:kind|type|output|feature|dependencies|depends on)\**:.*\n?`)

// Expectations reads what is expected of one story. Each outermost bullet is a
// criterion, with the lines below it, and the rest is notes. A text without
// bullets is one criterion.
func Expectations(text string) (notes string, criteria []string) {
	var prose []string
	open := false
	for _, line := range markdown.Read(text).Lines {
		switch {
		case line.Item && !line.Code && (line.Indent == 0 || !open):
			criteria = append(criteria, line.Text)
			open = true
		case open && !line.Blank():
			criteria[len(criteria)-1] += " " + line.Text
		default:
			prose = append(prose, line.Raw)
			open = false
		}
	}
	if len(criteria) == 0 && strings.TrimSpace(text) != "" {
		return "", []string{text}
	}
	return strings.Join(prose, "\n"), criteria
}
