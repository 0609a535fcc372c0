package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/summary"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// timeline has its places in percent of the sprint's time.
type timeline struct {
	Ticks, Breaks []mark
	Track         []pipeline.Step
	Ceremonies    []bar
	Rows          []row
}

type mark struct {
	At    float64
	Label string
}

type row struct {
	view.Lane
	Bars []bar
}

type bar struct {
	view.Span
	Left, Width float64
	Tip         string
}

var roundTime = strings.NewReplacer("m00s", "m", "h00m", "h")

func newTimeline(s view.Sprint) timeline {
	t := timeline{Track: s.State.Rules.Pipelines[pipeline.Full].Track(), Ceremonies: bars(s.Own.Spans, s.Worked)}
	every := tickEvery(s.Worked)
	// The last label needs room to its right.
	for at := time.Duration(0); at < s.Worked*96/100; at += every {
		t.Ticks = append(t.Ticks, mark{percent(at, s.Worked), roundTime.Replace(view.Clock(at))})
	}
	for _, pause := range s.Breaks {
		if pause.At < s.Worked {
			t.Breaks = append(t.Breaks, mark{percent(pause.At, s.Worked), "Stopped for " + view.Clock(pause.For)})
		}
	}
	for _, lane := range s.Lanes {
		t.Rows = append(t.Rows, row{lane, bars(lane.Spans, s.Worked)})
	}
	slices.SortStableFunc(t.Rows, func(a, b row) int { return cmp.Compare(a.started(), b.started()) })
	return t
}

// started is when the story got its lane, which may be never.
func (r row) started() time.Duration {
	if i := slices.IndexFunc(r.Spans, func(span view.Span) bool { return span.Round > 0 }); i >= 0 {
		return r.Spans[i].Start
	}
	return math.MaxInt64
}

// tickEvery is a round time that gives at most eight ticks.
func tickEvery(total time.Duration) time.Duration {
	for _, unit := range []time.Duration{time.Second, time.Minute} {
		for _, n := range []time.Duration{1, 2, 5, 10, 15, 30} {
			if total <= 8*n*unit {
				return n * unit
			}
		}
	}
	return (total/(8*time.Hour) + 1) * time.Hour
}

func bars(spans []view.Span, total time.Duration) []bar {
	var all []bar
	for _, span := range spans {
		tip := fmt.Sprintf("%s, %s", span.Name, view.Clock(span.End-span.Start))
		if span.Round > 0 {
			tip = fmt.Sprintf("Round %d: %s", span.Round, tip)
		}
		if back := span.Rejection; back != nil {
			tip += fmt.Sprintf("\nSent back (%s): %s", back.Step, templates.Line(back.Reason))
		}
		all = append(all, bar{span, percent(span.Start, total), percent(span.End-span.Start, total), tip})
	}
	return all
}

// story is a lane with the evidence on it.
type story struct {
	view.Lane
	Criteria []criterion
	// Checklist is its Definition of Done, less the criteria.
	Checklist []stats.DoneItem
	// Warnings are those of its landings' proofs.
	Warnings   []pipeline.Warning
	Rejections []rejection
	Artifacts  gallery
	// Remarkable means that something in it is not a plain pass.
	Remarkable bool
}

// criterion has the latest rulings that are about the story's present work.
type criterion struct {
	backlog.Criterion
	Verifier, Auditor verdicts.Ruling
	// Tests is empty until the story has passed its proof.
	Tests pipeline.Table
}

type rejection struct {
	pipeline.Rejection
	Round int
}

func newStories(s view.Sprint, shown *galleries) []story {
	// An audit of an earlier product says nothing of a story that has changed since.
	audit := s.State.Audit()
	var stories []story
	for _, lane := range s.Lanes {
		one := story{Lane: lane, Artifacts: shown.of(lane.Source.Round().Artifacts)}
		var verified []verdicts.Ruling
		if review := lane.Source.Round().Review(roles.Verifier); review != nil {
			verified = review.Rulings
		}
		var table pipeline.Table
		// A proof that was refused may have stopped before it came to the names.
		if proof := lane.Source.Round().Proof; proof != nil && proof.Refusal == "" || lane.Status == view.Landed {
			table = lane.Source.Table()
		}
		for _, c := range lane.Source.Criteria {
			ruled := criterion{Criterion: c, Verifier: verdicts.RulingOn(verified, c.ID), Tests: table.Of(c.ID)}
			if audit.Product == s.State.Product {
				ruled.Auditor = audit.Ruling(c.ID)
			}
			verdict := cmp.Or(ruled.Auditor.Verdict, ruled.Verifier.Verdict, verdicts.Pass)
			one.Criteria = append(one.Criteria, ruled)
			one.Remarkable = one.Remarkable || tone(verdict) != "good"
		}
		if lane.Status == view.Landed {
			one.Checklist = slices.DeleteFunc(stats.DefinitionOfDone(lane.Source), func(item stats.DoneItem) bool { return item.Criterion != "" })
			one.Remarkable = one.Remarkable || len(stats.Gaps(lane.Source)) > 0
		}
		for _, landing := range lane.Source.Landings() {
			one.Warnings = append(one.Warnings, landing.Proof.Warnings()...)
		}
		one.Remarkable = one.Remarkable || len(one.Warnings) > 0
		for n, round := range lane.Source.Rounds {
			if back := round.Rejection; back != nil {
				one.Rejections = append(one.Rejections, rejection{pipeline.Rejection{Step: back.Step, Reason: view.Prose(back.Reason)}, n + 1})
			}
		}
		stories = append(stories, one)
	}
	return stories
}

// otherFindings leaves out of a report what the summary has already.
func otherFindings(report stats.Report, work summary.Summary) []stats.Section {
	if len(work.Notes) > 0 {
		report.AuditNotes = nil
	}
	report.Carried = slices.DeleteFunc(slices.Clone(report.Carried), func(c stats.Carried) bool {
		return c.Kind == stats.CarriedFinding && len(work.Findings) > 0 || c.Kind == stats.CarriedFollowUp && len(work.FollowUps) > 0
	})
	return report.Findings()
}

// roleCost is a bar of the cost chart. Its Length is by time where no call has a price.
type roleCost struct {
	stats.RoleFigures
	Time   time.Duration
	Length float64
}

func roleCosts(roles []stats.RoleFigures) []roleCost {
	var costs []roleCost
	var costliest float64
	var longest config.Duration
	for _, role := range roles {
		costliest, longest = max(costliest, role.Cost.USD), max(longest, role.Cost.AgentTime)
	}
	for _, role := range roles {
		cost := roleCost{role, time.Duration(role.Cost.AgentTime), percent(role.Cost.USD, costliest)}
		if costliest == 0 {
			cost.Length = percent(role.Cost.AgentTime, longest)
		}
		costs = append(costs, cost)
	}
	slices.SortStableFunc(costs, func(a, b roleCost) int { return cmp.Compare(b.Length, a.Length) })
	return costs
}
