package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Experience is what a repository's earlier sprints took. A sprint records it
// when it opens, so that its estimates follow from its own journal.
type Experience struct {
	// Sprints counts those that landed a story, Stories what they landed, and Rounds the attempts at those.
	Sprints int `json:"sprints"`
	Stories int `json:"stories"`
	Rounds  int `json:"rounds"`
	// CheckRuns counts the runs of the checks that passed, and CheckTime sums them.
	CheckRuns int             `json:"check_runs,omitempty"`
	CheckTime config.Duration `json:"check_time,omitempty"`
	Samples   []Sample        `json:"samples,omitempty"`
}

// Sample sums the work of a role with one agent and model.
type Sample struct {
	Role  roles.Role `json:"role"`
	Agent string     `json:"agent"`
	Model string     `json:"model,omitempty"`
	// Jobs counts the stories that the role saw through, or for a sprint-wide
	// role the sprints. Cost has all their calls: later rounds, nudges and
	// retries too, whoever took those.
	Jobs int              `json:"jobs"`
	Cost calls.CostRecord `json:"cost"`
}

// With adds an earlier sprint, at the prices that are configured now. Work that
// did not finish is left out, since it would pass for cheap.
func (e Experience) With(past State, now config.Config) Experience {
	landed := past.storiesWhere(func(story *Story) bool { return story.Completion() == ByMerge })
	if past.Purpose != ForSprint || len(landed) == 0 {
		return e
	}
	e.Sprints, e.Stories, e.Samples = e.Sprints+1, e.Stories+len(landed), slices.Clone(e.Samples)
	for _, story := range landed {
		e.Rounds += story.Attempts()
	}
	started, sampleOf := map[calls.ID]CallStarted{}, map[calls.Assignee]int{}
	for _, event := range past.Events() {
		switch f := event.Fact.(type) {
		case CallStarted:
			started[f.ID] = f
		case CallFinished:
			if call := started[f.ID]; past.sawThrough(call.Assignee) && !f.Result.Outcome.CutShort() {
				// A gate-measurer has a new job each time.
				if _, seen := sampleOf[call.Assignee]; !seen || call.Role == roles.GateMeasurer && !call.Nudge {
					sampleOf[call.Assignee] = e.addJob(call)
				}
				e.Samples[sampleOf[call.Assignee]].addCall(repriced(now, call, f.Result.Reply))
			}
		case Checked:
			if f.Results.Passed() {
				e.CheckRuns, e.CheckTime = e.CheckRuns+1, e.CheckTime+f.Results.Elapsed()
			}
		}
	}
	return e
}

func (s State) sawThrough(seat calls.Assignee) bool {
	if seat.Story == "" {
		return s.Retro != nil
	}
	story := s.Story(seat.Story)
	return story != nil && story.Completion() == ByMerge
}

// addJob counts a job by its first call, and returns the index of its sample.
func (e *Experience) addJob(call CallStarted) int {
	i := e.sample(call.Role, call.Agent, call.Model)
	if i < 0 {
		i, e.Samples = len(e.Samples), append(e.Samples, Sample{Role: call.Role, Agent: call.Agent, Model: call.Model})
	}
	e.Samples[i].Jobs++
	return i
}

func (e Experience) sample(role roles.Role, agent, model string) int {
	return slices.IndexFunc(e.Samples, func(s Sample) bool { return s.Role == role && s.Agent == agent && s.Model == model })
}

func (s *Sample) addCall(reply calls.Reply) { s.Cost = s.Cost.Spend().Add(reply).Record() }

// callsPerJob holds for any agent, since it mostly tells how often stories come back.
func (e Experience) callsPerJob(role roles.Role) float64 {
	calls, jobs := 0, 0
	for _, sample := range e.Samples {
		if sample.Role == role {
			calls, jobs = calls+sample.Cost.Calls, jobs+sample.Jobs
		}
	}
	return atLeastOnce(calls, jobs)
}

// roundsPerStory is 1 where no story has landed yet.
func (e Experience) roundsPerStory() float64 { return atLeastOnce(e.Rounds, e.Stories) }

func atLeastOnce(times, each int) float64 { return max(float64(times)/float64(max(each, 1)), 1) }

// repriced leaves a cost that the agent itself gave as it is.
func repriced(c config.Config, call CallStarted, reply calls.Reply) calls.Reply {
	if reply.Usage.PricedAs != "" {
		reply.Usage.CostUSD = nil
	}
	reply.Usage = Priced(c, call, reply.Usage)
	return reply
}
