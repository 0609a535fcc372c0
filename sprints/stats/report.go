package stats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/lessons"
)

// Report is a sprint's figures, with what its retro added to them.
type Report struct {
	Status sprints.Status `json:"state"`
	Figures
	// Gates are the readings that are worth a look.
	Gates   []gates.Reading  `json:"gates,omitempty"`
	Lessons []lessons.Lesson `json:"lessons,omitempty"`
	// Mined are the failures that repeat in the agents' transcripts.
	Mined []sprints.Repeat `json:"transcript_repeats,omitempty"`
}

// NewReport reports on the sprint so far, given whether a driver is alive.
func NewReport(s sprints.State, driven bool) Report {
	report := Report{Status: s.Status(driven), Figures: Of(s), Gates: s.Gates().Notable()}
	if report.Status == sprints.StatusRunning && s.Standstill() == nil {
		// What is still being worked on is not left to a later sprint.
		report.Carried = immutable.OrNil(slices.DeleteFunc(report.Carried, func(c Carried) bool { return c.Kind == CarriedUnfinished }))
	}
	if retro := s.EarlierRetro; retro != nil {
		report.Lessons, report.Mined = retro.Lessons, retro.Mined
	}
	return report
}

// repeated lists the failures that repeat, in the journal and in the transcripts.
func (r Report) repeated() []sprints.Repeat { return slices.Concat(r.Repeats, r.Mined) }

// Working is the time for which something drove the sprint.
func (f Figures) Working() config.Duration { return f.Elapsed - f.Waiting }

// Causes spells out the reopenings, the most frequent first: "critic 2, checks 1".
func (f Figures) Causes() string { return spell(f.Reopenings) }

// Flakes spells out the flaky checks in the same way.
func (f Figures) Flakes() string { return spell(f.FlakyChecks) }

func spell[K ~string](counts map[K]int) string {
	names := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(names, func(a, b K) int { return counts[b] - counts[a] })
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = fmt.Sprintf("%s %d", name, counts[name])
	}
	return strings.Join(parts, ", ")
}

func (s Share) String() string {
	if s.Of == 0 {
		return "none yet"
	}
	return fmt.Sprintf("%d of %d (%d%%)", s.Count, s.Of, s.Percent())
}

func (p Path) String() string {
	if len(p.Stories) == 0 {
		return "none yet"
	}
	return text.Join(p.Stories, " → ") + ", " + p.Time.String()
}

// String starts with where the evidence is.
func (r Rework) String() string {
	switch {
	case r.Call != "":
		return fmt.Sprintf("Call %s, %s: %s", r.Call, r.Kind, r.Text)
	case r.Reopening():
		return fmt.Sprintf("%s round %d, %s: %s", r.Story, r.Round, r.Kind, r.Text)
	default:
		return fmt.Sprintf("%s, %s: %s", calls.Assignee{r.Role, r.Story}, r.Kind, r.Text)
	}
}

func (c Candidate) String() string {
	return fmt.Sprintf("%s: %d failures of the kind %s", c.Role, c.Count, c.Kind)
}

func (c Correction) String() string {
	text := cmp.Or(string(c.Story), "The sprint")
	if c.Cause != "" {
		text += ", at `" + string(c.Cause) + "`"
	}
	switch {
	case c.Kind == CorrectionKind(sprints.Explain):
		return fmt.Sprintf(`%s: "%s", in answer to "%s"`, text, c.Text, c.Question)
	case c.Text != "":
		return fmt.Sprintf(`%s: %s, "%s"`, text, c.Kind, c.Text)
	default:
		return fmt.Sprintf("%s: %s", text, c.Kind)
	}
}

func (c Carried) String() string {
	switch {
	case c.Kind == CarriedFinding:
		return fmt.Sprintf("%s, %s finding: %s", c.Story, c.Severity, c.Text)
	case c.Story == "":
		return fmt.Sprintf("%s: %s", c.Kind, c.Text)
	default:
		return fmt.Sprintf("%s, %s: %s", c.Story, c.Kind, c.Text)
	}
}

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
			return slices.DeleteFunc(slices.Clone(r.Reworks), func(rework Rework) bool { return rework.Kind == ReworkOverruled })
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
			lines = append(lines, text.Clip(line, 2*text.MaxExcerpt))
		}
	}
	if more := len(lines) - maxItems; more > 0 {
		return append(lines[more:], fmt.Sprintf("Left out: %d before these, which `scrum report --json` lists.", more))
	}
	return lines
}
