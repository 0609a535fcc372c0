package sprints

import (
	"cmp"
	"slices"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// checkTime is that of one run of the checks: in earlier sprints, or else on the base.
func (s State) checkTime() config.Duration {
	if past := s.Experience; past.CheckRuns > 0 {
		return past.CheckTime / config.Duration(past.CheckRuns)
	}
	if results, green := s.Green(s.BaseProduct); green {
		return results.Elapsed()
	}
	return usualCheckTime
}

// laneTime is how long the story takes to reach the merge queue.
func (s State) laneTime(story *Story) (sum config.Duration) {
	check, rounds := s.checkTime(), s.Experience.roundsPerStory()
	var slowestVoter config.Duration
	for _, seat := range s.seatsAheadOf(story) {
		switch takes := s.expected(seat).time; {
		case seat.Role.OnPanel():
			slowestVoter = max(slowestVoter, takes)
		case seat.Role == roles.Implementer && story.Output.IsCode():
			// The checks run on its commit, and once more without its code.
			sum += takes + check.Times(2*rounds)
		case seat.Role == roles.Verifier && story.Output.IsCode():
			probe := min(check.Times(float64(s.Config.Proof.Mutants)), s.Config.Proof.Time)
			sum += max(takes, probe)
		default:
			sum += takes
		}
	}
	slots := max(s.Config.MaxJobs, 1)
	return sum + slowestVoter*config.Duration((len(roles.Panel())+slots-1)/slots)
}

// rehearse has the scheduler run the lanes on a clock of its own, as if the
// budget had no end and the user had answered every question.
func (s State) rehearse() (now config.Duration) {
	takes := make(map[backlog.StoryID]config.Duration, len(s.Stories))
	for _, story := range s.Stories {
		takes[story.ID] = s.laneTime(story)
	}
	stage := s.unhindered()
	type lane struct {
		story        backlog.StoryID
		began, ready config.Duration
	}
	var lanes []lane
	for {
		active := make([]backlog.StoryID, len(lanes))
		for i, l := range lanes {
			active[i] = l.story
		}
		for _, id := range stage.Dispatch(active) {
			lanes = append(lanes, lane{id, now, now + takes[id]})
		}
		if len(lanes) == 0 {
			return now
		}
		slices.SortStableFunc(lanes, func(a, b lane) int { return cmp.Compare(a.ready, b.ready) })
		next := lanes[0]
		// The queue takes one at a time, and checks a merge if the tip has moved under it.
		moved := now > next.began
		if now, lanes = max(now, next.ready), lanes[1:]; moved && s.Story(next.story).Output.IsCode() {
			now += s.checkTime()
		}
		stage.takeAsLanded(next.story)
	}
}

// unhindered returns a state in which only other stories keep one from starting.
func (s State) unhindered() State {
	s.Halt, s.Config.Budget = nil, config.Budget{USD: 1e18, Tokens: 1 << 62}
	s.Config.Parallel = min(s.Config.Parallel, s.Config.MaxJobs)
	for _, id := range s.StoryIDs() {
		story, _ := s.edit(id)
		story.Block, story.Design = nil, cmp.Or(story.Design, &Design{})
		if story.Dropped {
			s.takeAsLanded(id)
		}
	}
	return s
}

func (s *State) takeAsLanded(id backlog.StoryID) {
	story, _ := s.edit(id)
	story.Dropped, story.Rounds = false, []Round{{Landing: s.Tip}}
}
