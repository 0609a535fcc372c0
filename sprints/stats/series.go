package stats

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// repeated lists the failures that repeat, in the journal and in the transcripts.
func (r Report) repeated() []sprints.Repeat { return slices.Concat(r.Repeats, r.Mined) }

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

// Series is the reports of one or more sprints, oldest first.
type Series []Report

// Last returns the newest report.
func (s Series) Last() Report { return s[len(s)-1] }

// Several reports whether there is more than one sprint.
func (s Series) Several() bool { return len(s) > 1 }

// Name is the sprint's id, or the first and the last.
func (s Series) Name() string {
	if s.Several() {
		return fmt.Sprintf("%s to %s", s[0].Sprint, s.Last().Sprint)
	}
	return string(s.Last().Sprint)
}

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

// Candidates finds the tuning candidates over all of the sprints.
func (s Series) Candidates() []Candidate {
	var reworks []Rework
	for _, report := range s {
		reworks = append(reworks, report.Reworks...)
	}
	return candidatesAmong(reworks)
}

// Direction says how a figure has moved.
type Direction string

// The directions. A figure that moves by a tenth or less is steady.
const (
	Better Direction = "better"
	Worse  Direction = "worse"
	Steady Direction = "steady"
)

// Unit is what a trend is measured in.
type Unit string

// The units.
const (
	InPercent Unit = "percent"
	InDollars Unit = "usd"
	InSeconds Unit = "seconds"
	InCounts  Unit = "count"
)

// Show writes an amount for people to read.
func (u Unit) Show(amount float64) string {
	if u == InSeconds {
		return config.Duration(amount * float64(time.Second)).String()
	}
	return fmt.Sprintf(map[Unit]string{InPercent: "%.0f%%", InDollars: "$%.2f", InCounts: "%.2f"}[u], amount)
}

// Trend is one figure in the earlier half of some sprints, and in the later half.
type Trend struct {
	Figure    string    `json:"figure"`
	Unit      Unit      `json:"unit"`
	Earlier   float64   `json:"earlier"`
	Later     float64   `json:"later"`
	Direction Direction `json:"direction"`
}

// rate is a figure that sprints of different sizes can be compared by.
type rate struct {
	name         string
	unit         Unit
	moreIsBetter bool
	of           func(Report) (amount float64, per int)
}

var rates = []rate{
	{"first-pass rate", InPercent, true, func(r Report) (float64, int) { return 100 * float64(r.FirstPass.Count), r.FirstPass.Of }},
	{"cost per landed story", InDollars, false, func(r Report) (float64, int) {
		if r.Cost.UnpricedCalls > 0 {
			// Its cost is not known, and must not pass for a saving.
			return 0, 0
		}
		return r.Cost.USD, r.Landed.Count
	}},
	{"time per landed story", InSeconds, false, func(r Report) (float64, int) { return time.Duration(r.Working()).Seconds(), r.Landed.Count }},
	{"reopenings per story", InCounts, false, func(r Report) (float64, int) { return float64(r.reopened()), r.Landed.Of }},
	{"corrections per story", InCounts, false, func(r Report) (float64, int) { return float64(len(r.Corrections)), r.Landed.Of }},
	{"calls without a verdict", InPercent, false, func(r Report) (float64, int) { return 100 * float64(r.MissingVerdicts), r.Cost.Calls }},
}

// reopened counts the times that a story went back.
func (r Report) reopened() (n int) {
	for _, count := range r.Reopenings {
		n += count
	}
	return n
}

// Halves splits the series. The later half has the odd sprint.
func (s Series) Halves() []Series { return []Series{s[:len(s)/2], s[len(s)/2:]} }

// Trends compares the two halves, by each figure that both have.
func (s Series) Trends() []Trend {
	var trends []Trend
	for _, r := range rates {
		earlier, hasEarlier := r.over(s.Halves()[0])
		later, hasLater := r.over(s.Halves()[1])
		if !hasEarlier || !hasLater {
			continue
		}
		trend := Trend{Figure: r.name, Unit: r.unit, Earlier: earlier, Later: later, Direction: Worse}
		if math.Abs(later-earlier) <= max(earlier, later)/10 {
			trend.Direction = Steady
		} else if (later > earlier) == r.moreIsBetter {
			trend.Direction = Better
		}
		trends = append(trends, trend)
	}
	return trends
}

func (r rate) over(reports Series) (float64, bool) {
	sum, total := 0.0, 0
	for _, report := range reports {
		amount, per := r.of(report)
		sum += amount
		total += per
	}
	return sum / float64(max(total, 1)), total > 0
}

// SprintRework is one rework, with the sprint that it happened in.
type SprintRework struct {
	Sprint sprints.ID `json:"sprint"`
	Rework
}

func (r SprintRework) String() string { return text.OneLine(fmt.Sprintf("%s: %s", r.Sprint, r.Rework)) }

// RepeatedBy returns the ways in which a role failed more than once, and the latest of those failures.
func (s Series) RepeatedBy(role roles.Role) (candidates []Candidate, evidence []SprintRework) {
	candidates = slices.DeleteFunc(s.Candidates(), func(c Candidate) bool { return c.Role != role })
	for _, report := range s {
		for _, rework := range report.Reworks {
			if slices.ContainsFunc(candidates, func(c Candidate) bool { return c.Role == rework.Role && c.Kind == rework.Kind }) {
				evidence = append(evidence, SprintRework{report.Sprint, rework})
			}
		}
	}
	return candidates, evidence[max(len(evidence)-maxItems, 0):]
}
