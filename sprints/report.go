package sprints

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/lessons"
)

// Report is a sprint's figures, with what its retro added to them.
type Report struct {
	Status Status `json:"state"`
	Figures
	// Gates are the readings that are worth a look.
	Gates   []gates.Reading  `json:"gates,omitempty"`
	Lessons []lessons.Lesson `json:"lessons,omitempty"`
	// Mined are the failures that repeat in the agents' transcripts.
	Mined []Repeat `json:"transcript_repeats,omitempty"`
}

// Report reports on the sprint so far, given whether a driver is alive.
func (s State) Report(driven bool) Report {
	report := Report{Status: s.Status(driven), Figures: s.Figures(), Gates: s.NotableReadings()}
	if report.Status == StatusRunning && s.Standstill() == nil {
		// What is still being worked on is not left to a later sprint.
		report.Carried = immutable.OrNil(slices.DeleteFunc(report.Carried, func(c Carried) bool { return c.Kind == CarriedUnfinished }))
	}
	if retro := s.EarlierRetro; retro != nil {
		report.Lessons, report.Mined = retro.Lessons, retro.Mined
	}
	return report
}

// repeated lists the failures that repeat, in the journal and in the transcripts.
func (r Report) repeated() []Repeat { return slices.Concat(r.Repeats, r.Mined) }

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
func (l Rework) String() string {
	switch {
	case l.Call != "":
		return fmt.Sprintf("Call %s, %s: %s", l.Call, l.Kind, l.Text)
	case l.Reopening():
		return fmt.Sprintf("%s round %d, %s: %s", l.Story, l.Round, l.Kind, l.Text)
	default:
		return fmt.Sprintf("%s, %s: %s", calls.Assignee{l.Role, l.Story}, l.Kind, l.Text)
	}
}

func (c Candidate) String() string {
	return fmt.Sprintf("%s: %d failures of the kind %s", c.Role, c.Count, c.Kind)
}

func (r Repeat) String() string {
	where := strings.Join(r.Where, ", ")
	if r.Count > len(r.Where) {
		where += ", …"
	}
	return fmt.Sprintf("%d times (%s), %s", r.Count, where, r.Text)
}

func (c Correction) String() string {
	text := "The sprint"
	if c.Story != "" {
		text = string(c.Story)
	}
	if c.Cause != "" {
		text += ", at `" + string(c.Cause) + "`"
	}
	switch {
	case c.Kind == CorrectionKind(Explain):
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
