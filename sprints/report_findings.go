package sprints

import (
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/gates"
)

// Section is a titled list of what a report found, for people and agents to read.
type Section struct {
	Title string
	// Items are single lines.
	Items []string
}

// maxItems keeps a large sprint's report, and its retro's prompt, readable.
const maxItems = 40

// Findings lists what the report holds besides numbers and lessons.
func (r Report) Findings() []Section { return Series{r}.Findings() }

// Findings lists what the reports hold besides numbers and lessons, and leaves out empty sections.
func (s Series) Findings() []Section {
	var tuning []string
	for _, candidate := range s.Candidates() {
		tuning = append(tuning, text.OneLine(fmt.Sprintf("%s. `scrum tune %s` proposes a change to its prompt.", candidate, candidate.Role)))
	}
	return slices.DeleteFunc([]Section{
		{"What went back", gather(s, func(r Report) []Rework {
			return slices.DeleteFunc(slices.Clone(r.Lapses), func(l Rework) bool { return l.Kind == ReworkOverruled })
		})},
		{"Failures that repeat", gather(s, Report.repeated)},
		{"The user's corrections", gather(s, func(r Report) []Correction { return r.Corrections })},
		{"Tuning candidates", tuning},
		{"Gates", gather(s, func(r Report) []gates.Reading { return r.Gates })},
		{"Audit notes", gather(s, func(r Report) []string { return r.AuditNotes })},
		{"Carried work", gather(s, func(r Report) []Carried { return r.Carried })},
		{"Incidents", gather(s, func(r Report) []string { return r.Incidents })},
	}, func(section Section) bool { return len(section.Items) == 0 })
}

// gather lists the items of every report, and keeps the latest where they are too many.
func gather[T any](s Series, of func(Report) []T) []string {
	var lines []string
	for _, report := range s {
		for _, item := range of(report) {
			line := fmt.Sprint(item)
			if s.Several() {
				line = fmt.Sprintf("%s: %s", report.Sprint, line)
			}
			lines = append(lines, text.Clip(text.OneLine(line), 2*text.MaxExcerpt))
		}
	}
	if more := len(lines) - maxItems; more > 0 {
		return append(lines[more:], fmt.Sprintf("Left out: %d before these, which `scrum report --json` lists.", more))
	}
	return lines
}
