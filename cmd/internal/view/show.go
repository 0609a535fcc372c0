package view

import (
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/overview"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// Show is what the overview alone tells: it has no log, and nothing from a transcript.
func Show(s overview.Sprint, commands Commands) Sprint {
	return show(s, stats.Timeline(s.State), commands)
}

func show(s overview.Sprint, spans []stats.Span, commands Commands) Sprint {
	var since time.Duration
	if s.Status == sprints.StatusRunning {
		since = max(time.Since(s.State.Updated), 0)
	}
	t := newTimeline(s.State, spans, since)
	sprint := Sprint{Sprint: s, Worked: t.worked, Breaks: t.breaks, Own: ownLane(s, t.spans[""]), Waits: waitsOf(s, commands)}
	for _, story := range s.Stories {
		sprint.Lanes = append(sprint.Lanes, laneOf(s, story, t.spans[story.ID]))
	}
	return sprint
}

func laneOf(s overview.Sprint, story overview.Story, spans []Span) Lane {
	lane := Lane{Story: story, Mood: Waiting, Worked: workIn(spans), Agents: agentsOn(s, story.ID), Spans: spans}
	switch {
	case story.Step == pipeline.StepLanded:
		lane.Mood = Landed
	case story.Step == pipeline.StepCancelled:
		lane.Mood = Dropped
	case s.Finished:
		lane.Mood, lane.Doing = Dropped, "not finished"
	case story.State == sprints.LaneBlocked:
		lane.Mood = Asking
	case len(lane.Agents) > 0, s.Driven && slices.Contains(story.Track, story.Step):
		lane.Mood = Working
	}
	return lane
}

// ownLane has all the spend that is no story's, so that the lanes add up to the sprint.
func ownLane(s overview.Sprint, spans []Span) Lane {
	spend := s.Spend
	for _, story := range s.Stories {
		spend.USD = max(spend.USD-story.Spend.USD, 0)
		spend.Estimated.USD = max(spend.Estimated.USD-story.Spend.Estimated.USD, 0)
		spend.Calls -= story.Spend.Calls
		spend.Unpriced -= story.Spend.Unpriced
		spend.Elapsed -= story.Spend.Elapsed
	}
	lane := Lane{Story: overview.Story{Cost: overview.CostOf(spend)}, Mood: Waiting, Worked: time.Duration(spend.Elapsed), Agents: agentsOn(s, ""), Spans: spans}
	switch {
	case s.Status == sprints.StatusClosed:
		lane.Mood = Landed
	case s.Finished:
		lane.Mood = Dropped
	case s.State.Block != nil:
		lane.Mood = Asking
	case len(lane.Agents) > 0:
		lane.Mood, lane.Worked = Working, lane.Worked+lane.Agents[0].For
	}
	return lane
}

func agentsOn(s overview.Sprint, story backlog.StoryID) []Agent {
	if s.Finished {
		return nil
	}
	var agents []Agent
	for _, call := range s.RunningOn(story) {
		agents = append(agents, Agent{Call: call})
	}
	return agents
}

func waitsOf(s overview.Sprint, commands Commands) []Wait {
	if s.Finished {
		return nil
	}
	var waits []Wait
	for _, stop := range s.Stops {
		ways := commands.Ways(s.State, stop)
		stop.Detail = Prose(stop.Detail)
		waits = append(waits, Wait{stop, ways})
	}
	return waits
}
