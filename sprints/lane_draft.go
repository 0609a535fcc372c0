package sprints

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// LaneDraft is what is said of a lane that is added or replanned. In a replan,
// what is nil or empty stays as it is.
type LaneDraft struct {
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

// FreeID returns the first id with the prefix that no story has.
func (s State) FreeID(prefix string) StoryID {
	for n := 1; ; n++ {
		id := StoryID(fmt.Sprintf("%s-%d", prefix, n))
		if !slices.ContainsFunc(slices.Concat(s.StoryIDs(), s.Backlog.Dropped), func(other StoryID) bool { return strings.EqualFold(string(other), string(id)) }) {
			return id
		}
	}
}

// OnlyDependencies reports whether the draft leaves all else as it is.
func (d LaneDraft) OnlyDependencies() bool {
	return d.Title == "" && d.Kind == "" && d.Output == nil && len(d.Criteria) == 0 && d.Notes == ""
}

// header matches a story's heading and the lines of the fields that a draft writes anew.
var header = regexp.MustCompile(`(?im)\A.*\n?|^[ \t]*(?:[-*] +)?\**(?:kind|type|output|feature|dependencies|depends on)\**:.*\n?`)

// Over returns the story that the draft makes of an earlier one, or of the zero Spec.
func (d LaneDraft) Over(spec Spec) Spec {
	body := strings.TrimSpace(header.ReplaceAllString(spec.Text, ""))
	spec.ID, spec.Title = cmp.Or(spec.ID, d.ID), cmp.Or(oneLine(d.Title), spec.Title)
	spec.Kind, spec.Feature = cmp.Or(d.Kind, spec.Kind, Feature), cmp.Or(d.Feature, spec.Feature)
	if d.Output != nil {
		spec.Output = *d.Output
	}
	if d.DependsOn != nil {
		spec.DependsOn, spec.External = d.DependsOn, nil
	}
	if len(d.Criteria) > 0 {
		body, spec.Criteria = "", nil
		for n, text := range d.Criteria {
			criterion := Criterion{ID: CriterionID(fmt.Sprintf("AC-%s.%d", strings.TrimPrefix(string(spec.ID), "US-"), n+1)), Text: oneLine(text)}
			spec.Criteria, body = append(spec.Criteria, criterion), body+fmt.Sprintf("- %s: %s\n", criterion.ID, criterion.Text)
		}
	}

	var text strings.Builder
	fmt.Fprintf(&text, "### %s: %s\n**Kind:** %s\n", spec.ID, spec.Title, spec.Kind)
	if !spec.Output.IsCode() {
		fmt.Fprintf(&text, "**Output:** %s\n", spec.Output)
	}
	if spec.Feature != "" {
		fmt.Fprintf(&text, "**Feature:** %s\n", spec.Feature)
	}
	fmt.Fprintf(&text, "**Dependencies:** %s\n\n", cmp.Or(joined(spec.DependsOn), "none"))
	// Quoted, no line of the notes can pass for a heading, a field or a criterion.
	if notes := strings.TrimSpace(d.Notes); notes != "" {
		fmt.Fprintf(&text, "> %s\n\n", strings.ReplaceAll(notes, "\n", "\n> "))
	}
	spec.Text = text.String() + strings.TrimSpace(body)
	return spec
}
