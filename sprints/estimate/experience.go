package estimate

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// AddSprint adds an earlier sprint to the experience, at the prices that are configured now.
// Work that did not finish is left out, since it would pass for cheap.
func AddSprint(e sprints.Experience, past sprints.State, now config.Config) sprints.Experience {
	landed := immutable.Filter(past.Stories, func(story *sprints.Story) bool { return story.Completion() == sprints.ByMerge })
	if !past.IsSprint() || len(landed) == 0 {
		return e
	}
	e.Sprints++
	e.Stories += len(landed)
	e.Samples = slices.Clone(e.Samples)
	for _, story := range landed {
		e.Rounds += story.Attempts()
	}
	started, sampleOf := map[calls.ID]sprints.CallStarted{}, map[calls.Assignee]int{}
	for _, event := range past.Events() {
		switch f := event.Fact.(type) {
		case sprints.CallStarted:
			started[f.ID] = f
		case sprints.CallFinished:
			if call := started[f.ID]; finishedJob(past, call.Assignee) && !f.Result.Outcome.CutShort() {
				// A gate-measurer has a new job each time.
				if _, seen := sampleOf[call.Assignee]; !seen || call.Role == roles.GateMeasurer && !call.Nudge {
					sampleOf[call.Assignee] = addJob(&e, call)
				}
				sample := &e.Samples[sampleOf[call.Assignee]]
				sample.Cost = sample.Cost.Spend().Add(repriced(now, call, f.Result.Reply)).Record()
			}
		case sprints.Checked:
			if f.Results.Passed() {
				e.CheckRuns++
				e.CheckTime += f.Results.Elapsed()
			}
		}
	}
	return e
}

func finishedJob(s sprints.State, assignee calls.Assignee) bool {
	if assignee.Story == "" {
		return s.Retro != nil
	}
	story := s.Story(assignee.Story)
	return story != nil && story.Completion() == sprints.ByMerge
}

// addJob counts a job by its first call, and returns the index of its sample.
func addJob(e *sprints.Experience, call sprints.CallStarted) int {
	i := sampleIndex(*e, call.Role, call.Agent, call.Model)
	if i < 0 {
		i = len(e.Samples)
		e.Samples = append(e.Samples, sprints.Sample{Role: call.Role, Agent: call.Agent, Model: call.Model})
	}
	e.Samples[i].Jobs++
	return i
}

func sampleIndex(e sprints.Experience, role roles.Role, agent, model string) int {
	return slices.IndexFunc(e.Samples, func(s sprints.Sample) bool { return s.Role == role && s.Agent == agent && s.Model == model })
}

// callsPerJob holds for any agent, since it mostly tells how often stories come back.
func callsPerJob(e sprints.Experience, role roles.Role) float64 {
	calls, jobs := 0, 0
	for _, sample := range e.Samples {
		if sample.Role == role {
			calls += sample.Cost.Calls
			jobs += sample.Jobs
		}
	}
	return atLeastOnce(calls, jobs)
}

// roundsPerStory is 1 where no story has landed yet.
func roundsPerStory(e sprints.Experience) float64 { return atLeastOnce(e.Rounds, e.Stories) }

func atLeastOnce(times, each int) float64 { return max(float64(times)/float64(max(each, 1)), 1) }

// repriced leaves a cost that the agent itself gave as it is.
func repriced(c config.Config, call sprints.CallStarted, reply calls.Reply) calls.Reply {
	if reply.Usage.PricedAs != "" {
		reply.Usage.CostUSD = nil
	}
	reply.Usage = calls.Start(call).Priced(c.Prices, reply.Usage)
	return reply
}
