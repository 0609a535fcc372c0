package view

import (
	"slices"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// Show is what the state alone tells: it has no log, and nothing from a transcript.
func Show(s inspect.Standup, commands Commands) Sprint {
	return show(s, stats.Timeline(s.State), commands)
}

func show(s inspect.Standup, spans []stats.Span, commands Commands) Sprint {
	var since time.Duration
	if live(s) {
		since = max(time.Since(s.Updated), 0)
	}
	t := newTimeline(s.State, spans, since)
	sprint := Sprint{Standup: s, Worked: t.worked, Breaks: t.breaks, Own: ownLane(s, t.spans[""]), Waits: waitsOf(s, commands)}
	for _, story := range s.Stories {
		sprint.Lanes = append(sprint.Lanes, laneOf(s, story, t.spans[story.ID]))
	}
	return sprint
}

func live(s inspect.Standup) bool { return s.Driven && !s.Finished() }

func laneOf(s inspect.Standup, story *sprints.Story, spans []Span) Lane {
	lane := Lane{
		Story: story, Mood: Waiting, Attempt: Attempts(s, story), Worked: workIn(spans), Spend: story.Spend,
		Doing: Doing(s, story), Agents: agentsOn(s, story.ID), Spans: spans,
	}
	switch step := story.Step(); {
	case step == pipeline.StepLanded:
		lane.Mood = Landed
	case step == pipeline.StepCancelled:
		lane.Mood = Dropped
	case s.Finished():
		lane.Mood, lane.Doing = Dropped, "not finished"
	case story.Block != nil:
		lane.Mood = Asking
	case len(lane.Agents) > 0, live(s) && slices.Contains(lane.Story.Round().Pipeline.Track(), step):
		lane.Mood = Working
	}
	return lane
}

// ownLane has all the spend that is no story's, so that the lanes add up to the sprint.
func ownLane(s inspect.Standup, spans []Span) Lane {
	lane := Lane{Mood: Waiting, Spend: s.Calls.Spent(), Agents: agentsOn(s, ""), Spans: spans}
	for _, story := range s.Stories {
		lane.Spend.USD = max(lane.Spend.USD-story.Spend.USD, 0)
		lane.Spend.Estimated.USD = max(lane.Spend.Estimated.USD-story.Spend.Estimated.USD, 0)
		lane.Spend.Calls -= story.Spend.Calls
		lane.Spend.Unpriced -= story.Spend.Unpriced
		lane.Spend.Elapsed -= story.Spend.Elapsed
	}
	lane.Worked = time.Duration(lane.Spend.Elapsed)
	switch {
	case s.Closed():
		lane.Mood = Landed
	case s.Finished():
		lane.Mood = Dropped
	case s.Block != nil:
		lane.Mood = Asking
	case len(lane.Agents) > 0:
		lane.Mood, lane.Worked = Working, lane.Worked+lane.Agents[0].For
	}
	return lane
}

// agentsOn leaves out the calls of a dead driver, which died with it.
func agentsOn(s inspect.Standup, story backlog.StoryID) []Agent {
	var running []Agent
	for _, call := range s.Calls.Running {
		if call.Story == story && live(s) {
			running = append(running, Agent{Role: call.Role, For: time.Since(call.Began), call: call.ID})
		}
	}
	return running
}

func waitsOf(s inspect.Standup, commands Commands) []Wait {
	if s.Finished() {
		return nil
	}
	stops := s.Questions()
	if s.Halt != nil {
		stops = slices.Insert(stops, 0, *s.Halt)
	}
	var waits []Wait
	for _, stop := range stops {
		ways := commands.Ways(s.State, stop)
		stop.Detail = Prose(stop.Detail)
		waits = append(waits, Wait{stop, ways})
	}
	return waits
}
