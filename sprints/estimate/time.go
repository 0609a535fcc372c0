package estimate

import (
	"cmp"
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// checkTime is that of one run of the checks: in earlier sprints, or else on the base.
func checkTime(s sprints.State) config.Duration {
	if past := s.Experience; past.CheckRuns > 0 {
		return past.CheckTime / config.Duration(past.CheckRuns)
	}
	if results, green := s.Green(s.BaseProduct); green {
		return results.Elapsed()
	}
	return usualCheckTime
}

// laneTime is how long the story takes to reach the merge queue.
func laneTime(s sprints.State, story *sprints.Story) (sum config.Duration) {
	ahead := s.CallsAhead(story)
	takes := func(role roles.Role) config.Duration {
		if !slices.Contains(ahead, role) {
			return 0
		}
		return expected(s, calls.Assignee{Role: role, Story: story.ID}).time
	}
	check, p := checkTime(s), s.PipelineFor(story)
	slots := max(s.Config.MaxJobs, 1)
	ends := map[pipeline.Step]config.Duration{}
	for _, rule := range p.Steps {
		var start, length config.Duration
		for _, step := range rule.After {
			start = max(start, ends[step])
		}
		callers := pipeline.Results{Pipeline: p}.CallsFor(rule)
		for _, role := range callers {
			length = max(length, takes(role)*config.Duration((len(callers)+slots-1)/slots))
		}
		if len(callers) == 0 && slices.Contains(ahead, roles.Implementer) {
			// A step of the program's own runs the checks once in each round.
			length = check.Times(roundsPerStory(s.Experience))
		}
		if rule.Probe && length > 0 {
			length = max(length, min(check.Times(float64(s.Config.Proof.Mutants)), s.Config.Proof.Time))
		}
		ends[rule.Step] = start + length
		sum = max(sum, ends[rule.Step])
	}
	return takes(roles.TechLead) + takes(roles.Implementer) + sum
}

// simulate has the scheduler run the lanes on a clock of its own, as if the
// budget had no end and the user had answered every question.
func simulate(s sprints.State) (now config.Duration) {
	takes := make(map[backlog.StoryID]config.Duration, len(s.Stories))
	for _, story := range s.Stories {
		takes[story.ID] = laneTime(s, story)
	}
	stage := unhindered(s)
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
		now = max(now, next.ready)
		lanes = lanes[1:]
		if moved && s.Story(next.story).Output.IsCode() {
			now += checkTime(s)
		}
		takeAsLanded(stage.Story(next.story), s.Tip)
	}
}

// unhindered returns a copy of the state, with stories of its own, in which
// only other stories keep one from starting.
func unhindered(s sprints.State) sprints.State {
	s.Stops, s.Config.Budget = nil, config.Budget{USD: 1e18, Tokens: 1 << 62}
	s.Config.Parallel = min(s.Config.Parallel, s.Config.MaxJobs)
	s.Stories = slices.Clone(s.Stories)
	for i, shared := range s.Stories {
		story := *shared
		story.Design = cmp.Or(story.Design, &sprints.Design{})
		if story.Dropped {
			takeAsLanded(&story, s.Tip)
		}
		s.Stories[i] = &story
	}
	return s
}

func takeAsLanded(story *sprints.Story, tip sprints.Hash) {
	story.Dropped, story.Rounds = false, []sprints.Round{{Landing: tip}}
}
