package data

import (
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// Retrospect is what a retro looks back on, and what its agent wrote.
type Retrospect struct {
	Series
	// Stop is why the last sprint has not closed, or nil, and Audit is its latest audit.
	Stop  *Stop
	Audit Audit
	// Reading is the agent's part, and nil until one was asked for.
	Reading *RetroReading
}

// RetroReading is the retro agent's Report, or in Gap why there is none.
type RetroReading struct {
	Report, Gap string
}

// NewRetroReading converts a retro agent's result.
func NewRetroReading(r sprints.RetroWritten) RetroReading {
	return RetroReading{Report: r.Report, Gap: r.Gap}
}

// Series is the reports of one or more sprints, oldest first.
type Series []Report

// NewSeries converts reports.
func NewSeries(s stats.Series) Series { return immutable.Map(s, newReport) }

func (s Series) source() stats.Series {
	return immutable.Map(s, func(r Report) stats.Report { return r.source })
}

// Last returns the newest report.
func (s Series) Last() Report { return s[len(s)-1] }

// Several reports whether there is more than one sprint.
func (s Series) Several() bool { return len(s) > 1 }

// Name is the sprint's id, or the first and the last.
func (s Series) Name() string { return s.source().Name() }

// Halves splits the series into the two parts that Trends compares.
func (s Series) Halves() []Series { return immutable.Map(s.source().Halves(), NewSeries) }

// Trends compares the earlier half with the later.
func (s Series) Trends() []Trend {
	return immutable.Map(s.source().Trends(), func(t stats.Trend) Trend {
		return Trend{Figure: t.Figure, Direction: string(t.Direction), Unit: Unit(t.Unit), Earlier: t.Earlier, Later: t.Later}
	})
}

// Findings lists what the reports hold besides numbers.
func (s Series) Findings() []Section {
	return immutable.Map(s.source().Findings(), func(s stats.Section) Section { return Section{Title: s.Title, Items: s.Items} })
}

// Section is a titled list of single lines.
type Section struct {
	Title string
	Items []string
}

// Trend is one figure in the earlier half of some sprints, and in the later half.
type Trend struct {
	// Direction is "better", "worse" or "steady".
	Figure, Direction string
	Unit              Unit
	Earlier, Later    float64
}

// Unit is what a trend is measured in.
type Unit string

// Show formats an amount in the unit.
func (u Unit) Show(amount float64) string { return stats.Unit(u).Show(amount) }

// Report is one sprint's figures.
type Report struct {
	Sprint       SprintID
	Goal, Status string
	// Landed counts the stories that landed, and FirstPass those that did not go back first.
	Landed, FirstPass Share
	// Audit is the last audit's verdict, or empty.
	Audit       string
	AuditRounds int

	Cost                   Cost
	BudgetUSD, EstimateUSD float64
	// Overshoot says by how much the budget was exceeded, if it was.
	Overshoot string

	// Working is how long the sprint ran, and Waiting how long it was stopped, if it was.
	Working, Waiting, CriticalPath string
	// Causes counts the reopenings by cause, and Flakes the flaky checks by name: "critic 2, checks 1".
	Causes, Flakes             string
	MissingVerdicts, Conflicts int

	Stories []StoryFigures
	Roles   []RoleFigures

	source stats.Report
}

func newReport(r stats.Report) Report {
	report := Report{
		Sprint: SprintID(r.Sprint), Goal: r.Goal, Status: string(r.Status),
		Landed: newShare(r.Landed), FirstPass: newShare(r.FirstPass), Audit: string(r.Audit), AuditRounds: r.AuditRounds,
		Cost: newCost(r.Cost), BudgetUSD: r.BudgetUSD, EstimateUSD: r.EstimateUSD, Overshoot: r.Overshoot,
		Working: r.Working().String(), CriticalPath: r.CriticalPath.String(),
		Causes: r.Causes(), Flakes: r.Flakes(), MissingVerdicts: r.MissingVerdicts, Conflicts: r.Conflicts,
		Stories: immutable.Map(r.Stories, newStoryFigures), Roles: immutable.Map(r.Roles, newRoleFigures),
		source: r,
	}
	if r.Waiting != 0 {
		report.Waiting = r.Waiting.String()
	}
	return report
}

// Findings lists what the report holds besides numbers.
func (r Report) Findings() []Section { return Series{r}.Findings() }

// Share is a count out of a total. It prints with its percentage.
type Share struct {
	printed
	Count, Of int
}

func newShare(s stats.Share) Share {
	return Share{printed: printed(s.String()), Count: s.Count, Of: s.Of}
}

// Cost is what some agent calls consumed. It prints as their price.
type Cost struct {
	printed
	// USD leaves out the calls without a price. EstimatedUSD is what the budget counted beyond it.
	USD, EstimatedUSD    float64
	Calls, UnpricedCalls int
	UnpricedTokens       int64
	AgentTime            string
}

func newCost(c calls.CostRecord) Cost {
	return Cost{
		printed: printed(c.String()), USD: c.USD, EstimatedUSD: c.EstimatedUSD,
		Calls: c.Calls, UnpricedCalls: c.UnpricedCalls, UnpricedTokens: c.UnpricedTokens, AgentTime: c.AgentTime.String(),
	}
}

// StoryFigures are one story's.
type StoryFigures struct {
	ID, Title, State, Time string
	Attempts               int
	Cost                   Cost
	EstimateUSD            float64
}

func newStoryFigures(s stats.StoryFigures) StoryFigures {
	return StoryFigures{
		ID: string(s.ID), Title: s.Title, State: string(s.State), Time: s.Time.String(),
		Attempts: s.Attempts, Cost: newCost(s.Cost), EstimateUSD: s.EstimateUSD,
	}
}

// RoleFigures are those of one role that was called.
type RoleFigures struct {
	Role                         Role
	Cost                         Cost
	FailedCalls, MissingVerdicts int
}

func newRoleFigures(r stats.RoleFigures) RoleFigures {
	return RoleFigures{Role: Role(r.Role), Cost: newCost(r.Cost), FailedCalls: r.FailedCalls, MissingVerdicts: r.MissingVerdicts}
}

// Tuning is what a tuner is shown.
type Tuning struct {
	Role Role
	// Prompt is the role's, as an example sprint would get it.
	Prompt     string
	Candidates []Candidate
	// Evidence has a line for each failure.
	Evidence []string
}

// NewTuning puts together the case for tuning a role's prompt.
func NewTuning(role roles.Role, prompt string, candidates []stats.Candidate, evidence []stats.SprintRework) Tuning {
	return Tuning{
		Role: Role(role), Prompt: prompt,
		Candidates: immutable.Map(candidates, func(c stats.Candidate) Candidate { return Candidate{printed(c.String()), FailureKind(c.Kind)} }),
		Evidence:   immutable.Map(evidence, stats.SprintRework.String),
	}
}

// Candidate prints as a way in which a role failed more than once.
type Candidate struct {
	printed
	Kind FailureKind
}

// FailureKind is a way in which a role's work fell short, as in "no-verdict".
type FailureKind string

// Meaning explains the kind, from mid-sentence on.
func (k FailureKind) Meaning() string { return stats.ReworkKind(k).Meaning() }
