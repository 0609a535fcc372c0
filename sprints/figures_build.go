package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Figures measures the sprint so far. It folds the journal again, so a caller
// that draws often keeps the result until the state changes.
func (s State) Figures() Figures {
	m := measures{
		Figures: Figures{
			Sprint: s.ID, Goal: s.Goal, Began: s.Began.UTC(), Audit: s.Audit().Verdict, AuditRounds: len(s.Audits),
			Cost: s.Spent().Record(), BudgetUSD: s.Config.Budget.USD, Overshoot: s.Overshoot(),
			Carried: s.carried(), AuditNotes: s.Audit().Notes(), Incidents: s.Notices,
		},
		estimates: map[backlog.StoryID]float64{}, times: map[backlog.StoryID]config.Duration{}, failed: map[roles.Role]int{}, unusable: map[roles.Role]int{},
	}
	var spans timeline
	for step := range s.replay() {
		spans.take(step)
		m.take(step)
	}
	for _, span := range spans.end(s) {
		m.clock(span)
	}
	for _, lapse := range m.Lapses {
		m.count(lapse)
	}
	for _, story := range s.Stories {
		m.addStory(story, s.Lane(story))
	}
	for _, role := range roles.All() {
		if spend := s.Spend[role]; spend.Calls > 0 {
			m.Roles = append(m.Roles, RoleFigures{Role: role, Cost: spend.Record(), FailedCalls: m.failed[role], MissingVerdicts: m.unusable[role]})
		}
	}
	m.Candidates, m.Repeats, m.CriticalPath = candidatesAmong(m.Lapses), Repeats(m.mishaps), s.longestChain(m.times)
	return m.Figures
}

// measures are figures in the making.
type measures struct {
	Figures
	estimates        map[backlog.StoryID]float64
	times            map[backlog.StoryID]config.Duration
	failed, unusable map[roles.Role]int
	mishaps          []Failure
}

func (m *measures) take(step transition) {
	m.Lapses = append(m.Lapses, step.lapses()...)
	m.Corrections = append(m.Corrections, step.corrections()...)
	m.mishaps = append(m.mishaps, step.mishaps()...)
	switch f := step.Fact.(type) {
	case BacklogAccepted, StoryAdded:
		m.estimate(step.after)
	case CallFinished:
		if outcome := f.Result.Outcome; outcome != calls.Replied && !outcome.CutShort() {
			m.failed[step.before.running(f.ID).Role]++
		}
	case Checked:
		for _, result := range f.Results {
			if result.Flaky {
				m.FlakyChecks = immutable.Set(m.FlakyChecks, result.Name, m.FlakyChecks[result.Name]+1)
			}
		}
	}
}

func (m *measures) estimate(s State) {
	if len(m.estimates) == 0 {
		m.EstimateUSD = s.Forecast()
	}
	for _, story := range s.Stories {
		if _, known := m.estimates[story.ID]; !known {
			m.estimates[story.ID] = s.expectedCost(s.seatsAheadOf(story)).USD
		}
	}
}

func (m *measures) clock(span Span) {
	switch {
	case span.Story == "" && span.Waiting:
		m.Elapsed, m.Waiting = m.Elapsed+span.Length(), m.Waiting+span.Length()
	case span.Story == "":
		m.Elapsed += span.Length()
	case !span.Waiting:
		m.times[span.Story] += span.Length()
	}
}

func (m *measures) count(lapse Rework) {
	if lapse.Reopening() {
		m.Reopenings = immutable.Set(m.Reopenings, lapse.Kind, m.Reopenings[lapse.Kind]+1)
	}
	switch lapse.Kind {
	case ReworkConflict:
		m.Conflicts++
	case ReworkNoVerdict:
		m.MissingVerdicts++
		m.unusable[lapse.Role]++
	}
}

func (m *measures) addStory(story *Story, lane LaneState) {
	landed := story.Step() == pipeline.StepLanded
	wentBack := slices.ContainsFunc(story.Rounds, func(r Round) bool { return r.Setback != nil && r.Setback.Step != pipeline.StepSteer && !r.Removal })
	if m.Landed.add(landed); landed || wentBack {
		m.FirstPass.add(!wentBack)
	}
	m.Stories = append(m.Stories, StoryFigures{
		ID: story.ID, Title: story.Title, State: lane, Attempts: story.Attempts(), FirstPass: landed && !wentBack,
		Time: m.times[story.ID], Cost: story.Spend.Record(), EstimateUSD: m.estimates[story.ID],
	})
}

// longestChain finds the line of dependencies whose times add up to the most.
func (s State) longestChain(times map[backlog.StoryID]config.Duration) Path {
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
	return longest(s.StoryIDs())
}
