// Package stats measures sprints: a sprint's figures, timeline and report, a
// story's Definition of Done, and the trends and the trust score of several sprints.
package stats

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Report is what the program measures of a sprint, and what its retro added. It
// stands by itself, so that a manifest can keep it for a clone that has no journal.
type Report struct {
	Status sprints.Status `json:"state"`
	Sprint sprints.ID     `json:"sprint"`
	Title  string         `json:"title,omitempty"`
	Goal   string         `json:"goal"`
	Began  time.Time      `json:"began"`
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

	Reworks     []Rework         `json:"lapses,omitempty"`
	Repeats     []sprints.Repeat `json:"repeats,omitempty"`
	Candidates  []Candidate      `json:"tuning_candidates,omitempty"`
	Corrections []Correction     `json:"corrections,omitempty"`
	AuditNotes  []string         `json:"audit_notes,omitempty"`
	Carried     []Carried        `json:"carried,omitempty"`
	Incidents   []string         `json:"incidents,omitempty"`

	// StillOpen is the carried work of earlier sprints that nobody has dealt with, and
	// Settled the ids of that which was delivered or dismissed.
	StillOpen []sprints.OpenItem `json:"still_open,omitempty"`
	Settled   []string           `json:"settled,omitempty"`

	// Gates are the readings that are worth a look.
	Gates   []gates.Reading  `json:"gates,omitempty"`
	Lessons []lessons.Lesson `json:"lessons,omitempty"`
	// Mined are the failures that repeat in the agents' transcripts.
	Mined []sprints.Repeat `json:"transcript_repeats,omitempty"`
}

// Working is the time for which something drove the sprint.
func (r Report) Working() config.Duration { return r.Elapsed - r.Waiting }

// Causes spells out the reopenings, the most frequent first: "critic 2, checks 1".
func (r Report) Causes() string { return formatCounts(r.Reopenings) }

// Flakes spells out the flaky checks in the same way.
func (r Report) Flakes() string { return formatCounts(r.FlakyChecks) }

func formatCounts[K ~string](counts map[K]int) string {
	names := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(names, func(a, b K) int { return counts[b] - counts[a] })
	parts := immutable.Map(names, func(name K) string { return fmt.Sprintf("%s %d", name, counts[name]) })
	return strings.Join(parts, ", ")
}

// StoryFigures are one story's.
type StoryFigures struct {
	ID        backlog.StoryID   `json:"id"`
	Title     string            `json:"title"`
	State     sprints.LaneState `json:"state"`
	Attempts  int               `json:"attempts"`
	FirstPass bool              `json:"first_pass"`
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

func (p Path) String() string {
	if len(p.Stories) == 0 {
		return "none yet"
	}
	return text.Join(p.Stories, " → ") + ", " + p.Time.String()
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

func (s Share) String() string {
	if s.Of == 0 {
		return "none yet"
	}
	return fmt.Sprintf("%d of %d (%d%%)", s.Count, s.Of, s.Percent())
}

func (s *Share) add(counts bool) {
	s.Of++
	if counts {
		s.Count++
	}
}

// Rejections lists every time that a story went back for a fault, story by story.
func Rejections(s sprints.State) []sprints.SentBack {
	var all []sprints.SentBack
	for _, story := range s.Stories {
		for _, round := range story.Rounds {
			if round.Rejection != nil && round.Rejection.Step != pipeline.StepSteer {
				all = append(all, sprints.SentBack{Story: story.ID, Rejection: *round.Rejection})
			}
		}
	}
	return all
}

// NewReport measures the sprint so far, given whether a driver is alive. It folds the
// journal again, so a caller that draws often keeps the result until the state changes.
func NewReport(s sprints.State, driven bool) Report {
	m := measures{
		Report: Report{
			Status: s.Status(driven), Sprint: s.ID, Title: s.Title(), Goal: s.Goal, Began: s.Began.UTC(), Audit: s.Audit().Verdict, AuditRounds: len(s.Audits),
			Cost: s.Calls.Spent().Record(), BudgetUSD: s.Config.Budget.USD, Overshoot: s.Budget().Overshoot(),
			Carried: CarriedWork(s), AuditNotes: s.Audit().Notes(), Incidents: s.Notices, Gates: s.Gates().Notable(),
		},
		estimates: map[backlog.StoryID]float64{}, times: map[backlog.StoryID]config.Duration{}, failed: map[roles.Role]int{}, unusable: map[roles.Role]int{},
	}
	var spans timeline
	for step := range replay(s) {
		spans.take(step)
		m.take(step)
	}
	for _, span := range spans.end(s) {
		m.clock(span)
	}
	for _, rework := range m.Reworks {
		m.count(rework)
	}
	for _, story := range s.Stories {
		m.addStory(story, s.Lane(story))
	}
	for _, role := range roles.All() {
		if spend := s.Calls.Spend[role]; spend.Calls > 0 {
			m.Roles = append(m.Roles, RoleFigures{Role: role, Cost: spend.Record(), FailedCalls: m.failed[role], MissingVerdicts: m.unusable[role]})
		}
	}
	m.StillOpen, m.Settled = inheritedWork(s)
	m.Candidates = candidatesAmong(m.Reworks)
	m.Repeats = Repeats(m.failures)
	m.CriticalPath = longestChain(s, m.times)
	if m.Status == sprints.StatusRunning && s.Standstill() == nil {
		// What is still being worked on is not left to a later sprint.
		m.Carried = immutable.OrNil(slices.DeleteFunc(m.Carried, func(c Carried) bool { return c.Kind == CarriedUnfinished }))
	}
	if retro := s.EarlierRetro; retro != nil {
		m.Lessons, m.Mined = retro.Lessons, retro.Mined
	}
	return m.Report
}

// measures are a report in the making.
type measures struct {
	Report
	estimates        map[backlog.StoryID]float64
	times            map[backlog.StoryID]config.Duration
	failed, unusable map[roles.Role]int
	failures         []Failure
}

func (m *measures) take(step transition) {
	m.Reworks = append(m.Reworks, step.reworks()...)
	m.Corrections = append(m.Corrections, step.corrections()...)
	m.failures = append(m.failures, step.failures()...)
	switch f := step.Fact.(type) {
	case sprints.BacklogAccepted, sprints.StoryAdded, sprints.Revised, sprints.BaseChecked:
		m.estimate(step.after)
	case sprints.CallFinished:
		if outcome := f.Result.Outcome; outcome != calls.Replied && !outcome.CutShort() {
			call, _ := step.before.Calls.Find(f.ID)
			m.failed[call.Role]++
		}
	case sprints.Checked:
		for _, result := range f.Results {
			if result.Flaky {
				m.FlakyChecks = immutable.Set(m.FlakyChecks, result.Name, m.FlakyChecks[result.Name]+1)
			}
		}
	}
}

func (m *measures) estimate(s sprints.State) {
	if len(m.estimates) == 0 {
		m.EstimateUSD = estimate.Forecast(s)
	}
	for _, story := range s.Stories {
		if _, known := m.estimates[story.ID]; !known {
			m.estimates[story.ID] = estimate.StoryCost(s, story)
		}
	}
}

func (m *measures) clock(span Span) {
	switch {
	case span.Story == "" && span.Waiting:
		m.Elapsed += span.Length()
		m.Waiting += span.Length()
	case span.Story == "":
		m.Elapsed += span.Length()
	case !span.Waiting:
		m.times[span.Story] += span.Length()
	}
}

func (m *measures) count(rework Rework) {
	if rework.Reopening() {
		m.Reopenings = immutable.Set(m.Reopenings, rework.Kind, m.Reopenings[rework.Kind]+1)
	}
	switch rework.Kind {
	case ReworkConflict:
		m.Conflicts++
	case ReworkNoVerdict:
		m.MissingVerdicts++
		m.unusable[rework.Role]++
	}
}

func (m *measures) addStory(story *sprints.Story, lane sprints.LaneState) {
	landed := story.Step() == pipeline.StepLanded
	wentBack := slices.ContainsFunc(story.Rounds, func(r sprints.Round) bool {
		return r.Rejection != nil && r.Rejection.Step != pipeline.StepSteer && !r.Removal
	})
	m.Landed.add(landed)
	if landed || wentBack {
		m.FirstPass.add(!wentBack)
	}
	m.Stories = append(m.Stories, StoryFigures{
		ID: story.ID, Title: story.Title, State: lane, Attempts: story.Attempts(), FirstPass: landed && !wentBack,
		Time: m.times[story.ID], Cost: story.Spend.Record(), EstimateUSD: m.estimates[story.ID],
	})
}

// longestChain finds the line of dependencies whose times add up to the most.
func longestChain(s sprints.State, times map[backlog.StoryID]config.Duration) Path {
	ending := make(map[backlog.StoryID]Path, len(s.Stories))
	var longest func([]backlog.StoryID) Path
	longest = func(ids []backlog.StoryID) (best Path) {
		for _, id := range ids {
			if _, known := ending[id]; !known && s.Story(id) != nil {
				before := longest(s.Story(id).Dependencies())
				ending[id] = Path{immutable.Append(before.Stories, id), before.Time + times[id]}
			}
			if ending[id].Time > best.Time {
				best = ending[id]
			}
		}
		return best
	}
	return longest(s.Stories.IDs())
}
