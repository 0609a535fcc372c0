package sprints

import (
	"time"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Figures are what the program measures of a sprint. They stand by themselves,
// so that a manifest can keep them for a clone that has no journal.
type Figures struct {
	Sprint ID        `json:"sprint"`
	Goal   string    `json:"goal"`
	Began  time.Time `json:"began"`
	// Elapsed runs to the sprint's end or latest event, and Waiting is the
	// part of it in which nothing drove the sprint.
	Elapsed config.Duration `json:"elapsed"`
	Waiting config.Duration `json:"waiting"`

	// Landed counts stories against those planned, and FirstPass those that
	// landed without going back against those that landed or went back.
	Landed    Share `json:"landed"`
	FirstPass Share `json:"first_pass"`
	// Audit is empty where there was none.
	Audit       verdicts.Verdict `json:"audit,omitempty"`
	AuditRounds int              `json:"audit_rounds"`

	Cost      calls.CostRecord `json:"cost"`
	BudgetUSD float64          `json:"budget_usd"`
	// Overshoot says by how much the budget was exceeded, if it was.
	Overshoot string `json:"overshoot,omitempty"`
	// EstimateUSD is the forecast when the first backlog was accepted.
	EstimateUSD float64 `json:"estimate_usd"`

	Stories      []StoryFigures `json:"stories,omitempty"`
	Roles        []RoleFigures  `json:"roles,omitempty"`
	CriticalPath Path           `json:"critical_path"`

	// Reopenings counts by cause the times that a story went back, and
	// FlakyChecks by name the runs that passed only on a retry.
	Reopenings      map[ReworkKind]int `json:"reopenings,omitempty"`
	FlakyChecks     map[string]int     `json:"flaky_checks,omitempty"`
	MissingVerdicts int                `json:"missing_verdicts"`
	Conflicts       int                `json:"conflicts"`

	Lapses      []Rework     `json:"lapses,omitempty"`
	Repeats     []Repeat     `json:"repeats,omitempty"`
	Candidates  []Candidate  `json:"tuning_candidates,omitempty"`
	Corrections []Correction `json:"corrections,omitempty"`
	AuditNotes  []string     `json:"audit_notes,omitempty"`
	Carried     []Carried    `json:"carried,omitempty"`
	Incidents   []string     `json:"incidents,omitempty"`
}

// StoryFigures are one story's.
type StoryFigures struct {
	ID        backlog.StoryID `json:"id"`
	Title     string          `json:"title"`
	State     LaneState       `json:"state"`
	Attempts  int             `json:"attempts"`
	FirstPass bool            `json:"first_pass"`
	// Time is what its design and its lane took, less all waiting.
	Time config.Duration  `json:"time"`
	Cost calls.CostRecord `json:"cost"`
	// EstimateUSD is its part of the forecast when it entered the backlog.
	EstimateUSD float64 `json:"estimate_usd"`
}

// RoleFigures are those of one role that was called.
type RoleFigures struct {
	Role roles.Role       `json:"role"`
	Cost calls.CostRecord `json:"cost"`
	// FailedCalls ended without a reply, through the agent's own fault.
	FailedCalls     int `json:"failed_calls"`
	MissingVerdicts int `json:"missing_verdicts"`
}

// Path is the chain of dependent stories whose times add up to the most. No
// number of lanes could have made the sprint shorter than that.
type Path struct {
	Stories []backlog.StoryID `json:"stories,omitempty"`
	Time    config.Duration   `json:"time"`
}

// Share is a count out of a total.
type Share struct {
	Count int `json:"count"`
	Of    int `json:"of"`
}

// Percent is the share, rounded, and 0 of nothing.
func (s Share) Percent() int {
	return (200*s.Count + s.Of) / max(2*s.Of, 1)
}

func (s *Share) add(counts bool) {
	if s.Of++; counts {
		s.Count++
	}
}

// Setbacks lists every time that a story went back for a fault, story by story.
func (s State) Setbacks() []SentBack {
	var all []SentBack
	for _, story := range s.Stories {
		for _, round := range story.Rounds {
			if round.Setback != nil && round.Setback.Step != pipeline.StepSteer {
				all = append(all, SentBack{Story: story.ID, Rejection: *round.Setback})
			}
		}
	}
	return all
}
