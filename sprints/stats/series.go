package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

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
	of           func(Figures) (amount float64, per int)
}

var rates = []rate{
	{"first-pass rate", InPercent, true, func(f Figures) (float64, int) { return 100 * float64(f.FirstPass.Count), f.FirstPass.Of }},
	{"cost per landed story", InDollars, false, func(f Figures) (float64, int) {
		if f.Cost.UnpricedCalls > 0 {
			// Its cost is not known, and must not pass for a saving.
			return 0, 0
		}
		return f.Cost.USD, f.Landed.Count
	}},
	{"time per landed story", InSeconds, false, func(f Figures) (float64, int) { return time.Duration(f.Working()).Seconds(), f.Landed.Count }},
	{"reopenings per story", InCounts, false, func(f Figures) (float64, int) { return float64(f.reopened()), f.Landed.Of }},
	{"corrections per story", InCounts, false, func(f Figures) (float64, int) { return float64(len(f.Corrections)), f.Landed.Of }},
	{"calls without a verdict", InPercent, false, func(f Figures) (float64, int) { return 100 * float64(f.MissingVerdicts), f.Cost.Calls }},
}

// reopened counts the times that a story went back.
func (f Figures) reopened() (n int) {
	for _, count := range f.Reopenings {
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
		amount, per := r.of(report.Figures)
		sum, total = sum+amount, total+per
	}
	return sum / float64(max(total, 1)), total > 0
}

// Exhibit is one rework, with the sprint that it happened in.
type Exhibit struct {
	Sprint sprints.ID `json:"sprint"`
	Rework
}

func (e Exhibit) String() string { return text.OneLine(fmt.Sprintf("%s: %s", e.Sprint, e.Rework)) }

// Case returns the ways in which a role failed more than once, and the latest of those failures.
func (s Series) Case(role roles.Role) (candidates []Candidate, evidence []Exhibit) {
	candidates = slices.DeleteFunc(s.Candidates(), func(c Candidate) bool { return c.Role != role })
	for _, report := range s {
		for _, rework := range report.Reworks {
			if slices.ContainsFunc(candidates, func(c Candidate) bool { return c.Role == rework.Role && c.Kind == rework.Kind }) {
				evidence = append(evidence, Exhibit{report.Sprint, rework})
			}
		}
	}
	return candidates, evidence[max(len(evidence)-maxItems, 0):]
}

// Meaning explains the kind, from mid-sentence on.
func (k ReworkKind) Meaning() string {
	return cmp.Or(map[ReworkKind]string{
		ReworkKind(pipeline.StepClaim): "its report was not an acceptable DONE",
		ReworkKind(pipeline.StepCheck): "the project's checks failed on its commit",
		ReworkKind(pipeline.StepProve): "its tests passed without its code, or it weakened a test",
		ReworkConflict:                 "stories whose designs named no file in common conflicted",
		ReworkNoVerdict:                "its reply lacked the closing line, or a list that was asked for",
		ReworkTimeout:                  "its call ran out of time",
		ReworkReturned:                 "what it wrote could not be run",
		ReworkUnclear:                  "a tech lead sent its criteria back",
		ReworkOverruled:                "it passed a story that the audit then failed",
	}[k], "the "+string(k)+" sent its work back")
}
