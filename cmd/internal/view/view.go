// Package view follows a sprint live: it adds a clock, the log and the next steps
// to its overview, in the words that the command line, the board and the page share.
package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/overview"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// Sprint is an overview as the board and the page draw it. Nothing in it changes afterwards.
//
// Its durations are on the sprint's own clock, which starts when it opens and
// stands still while nothing drives it.
type Sprint struct {
	overview.Sprint
	Commands Commands
	Worked   time.Duration
	// Breaks are where the clock stood still.
	Breaks []Break
	// Own is the lane of the sprint-wide roles, and its spans are the ceremonies.
	Own   Lane
	Lanes []Lane
	Waits []Wait
	Log   []LogLine
}

// Break is a stretch of real time in which nothing drove the sprint.
type Break struct {
	At, For time.Duration
}

// Status is the state of a lane as it is displayed. It picks the colour.
type Status string

// The statuses.
const (
	Asking  Status = "asking"
	Working Status = "working"
	Waiting Status = "waiting"
	Landed  Status = "landed"
	Dropped Status = "dropped"
)

// Statuses lists them all, the most urgent first.
func Statuses() []Status { return []Status{Asking, Working, Waiting, Landed, Dropped} }

// Lane is one story's row.
type Lane struct {
	// Story has only a Cost in the sprint's own lane.
	overview.Story
	Status Status
	Worked time.Duration
	Agents []Agent
	Spans  []Span
}

// Agent is a call that runs now.
type Agent struct {
	overview.Call
	// Latest is the last thing that it said or did, on one line.
	Latest string
	// Worker and Spend are known of a call on a fleet, as of its last heartbeat.
	Worker string
	Spend  calls.Spend
}

// Blocked is the Name of a span in which a story waited for the user.
const Blocked = "blocked"

// Span is a stretch that a story spent at one step, or the sprint in one ceremony.
type Span struct {
	Name       string
	Round      int
	Start, End time.Duration
	// Rejection is why the story was sent back after it, if it was.
	Rejection *pipeline.Rejection
}

// Wait is a stop, with the commands that resolve it.
type Wait struct {
	sprints.Stop
	// Boundary explains a stop for an approval or at a gate, and is empty for any other.
	Boundary  string
	NextSteps []NextStep
}

// Account is all that there is to read about the stop.
func (w Wait) Account() string { return strings.TrimSpace(w.Detail + "\n\n" + w.Boundary) }

// LogLine is one line of a sprint's progress.
type LogLine struct {
	Time  time.Time       `json:"time"`
	Story backlog.StoryID `json:"story,omitempty"`
	Text  string          `json:"text"`
}

// String is the line as plain output has it.
func (l LogLine) String() string {
	return fmt.Sprintf("%s  %-6s %s", l.Time.Local().Format(time.TimeOnly), cmp.Or(l.Story, "sprint"), l.Text)
}

// Stage is a ceremony, and how far the sprint is with it.
type Stage struct {
	Ceremony  sprints.Ceremony
	Done, Now bool
}

// Stages lists the ceremonies in order.
func (s Sprint) Stages() []Stage {
	var stages []Stage
	reached := false
	for _, ceremony := range s.State.Purpose.Ceremonies() {
		now := ceremony == s.Ceremony && s.Status != sprints.StatusClosed
		reached = reached || now
		stages = append(stages, Stage{Ceremony: ceremony, Done: !reached, Now: now})
	}
	return stages
}

// DisplayStatus is the sprint's status, in more detail for the board and the page.
func (s Sprint) DisplayStatus() (word string, class Status) {
	switch status := s.Status; {
	case status == sprints.StatusClosed:
		return string(status), Landed
	case status == sprints.StatusAborted:
		return string(status), Dropped
	case status == sprints.StatusRunning && s.Halt != nil:
		return "stopping", Asking
	case status == sprints.StatusRunning:
		return string(status), Working
	case len(s.Waits) > 0 && s.Waits[0].Cause != sprints.CausePaused:
		return "stopped", Asking
	default:
		return string(status), Waiting
	}
}

// Show is what the overview alone tells: it has no log, and nothing from a transcript.
func Show(s overview.Sprint, commands Commands) Sprint {
	return show(s, stats.Timeline(s.State), commands)
}

func show(s overview.Sprint, spans []stats.Span, commands Commands) Sprint {
	sprint := Sprint{Sprint: s, Commands: commands, Waits: waitsOf(s, commands)}
	byStory := sprint.onClock(spans)
	sprint.Own = ownLane(s, byStory[""])
	for _, story := range s.Stories {
		sprint.Lanes = append(sprint.Lanes, laneOf(s, story, byStory[story.ID]))
	}
	return sprint
}

func laneOf(s overview.Sprint, story overview.Story, spans []Span) Lane {
	markRejections(spans, story.Source)
	lane := Lane{Story: story, Status: Waiting, Worked: workIn(spans), Agents: agentsOn(s, story.ID), Spans: spans}
	switch {
	case story.Step == pipeline.StepLanded:
		lane.Status = Landed
	case story.Step == pipeline.StepCancelled:
		lane.Status = Dropped
	case s.Finished:
		lane.Status, lane.Doing = Dropped, "not finished"
	case story.State == sprints.LaneBlocked:
		lane.Status = Asking
	case len(lane.Agents) > 0, s.Driven && slices.Contains(story.Track, story.Step):
		lane.Status = Working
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
	lane := Lane{Story: overview.Story{Cost: overview.CostOf(spend)}, Status: Waiting, Worked: time.Duration(spend.Elapsed), Agents: agentsOn(s, ""), Spans: spans}
	switch {
	case s.Status == sprints.StatusClosed:
		lane.Status = Landed
	case s.Finished:
		lane.Status = Dropped
	case s.State.Stops.Of("") != nil:
		lane.Status = Asking
	case len(lane.Agents) > 0:
		lane.Status, lane.Worked = Working, lane.Worked+lane.Agents[0].For
	}
	return lane
}

func agentsOn(s overview.Sprint, story backlog.StoryID) []Agent {
	if s.Finished {
		return nil
	}
	return immutable.Map(s.RunningOn(story), func(call overview.Call) Agent { return Agent{Call: call} })
}

func waitsOf(s overview.Sprint, commands Commands) []Wait {
	if s.Finished {
		return nil
	}
	var waits []Wait
	for _, stop := range s.Stops {
		wait := Wait{Stop: stop, NextSteps: commands.NextSteps(s.State, stop)}
		wait.Detail = Prose(stop.Detail)
		if AtBoundary(stop) {
			wait.Boundary = Boundary(s.State, stop)
		}
		waits = append(waits, wait)
	}
	return waits
}

// onClock puts a state's spans on the sprint's own clock, and sets Worked and Breaks. The spans
// that are open run on while the sprint does. It returns each story's, and under "" the sprint's.
func (s *Sprint) onClock(spans []stats.Span) map[backlog.StoryID][]Span {
	var since time.Duration
	if s.Status == sprints.StatusRunning {
		since = max(time.Since(s.State.Updated), 0)
	}
	driven := immutable.Filter(spans, func(span stats.Span) bool { return span.Story == "" && !span.Waiting })
	clock := func(at time.Time) (worked time.Duration) {
		for _, span := range driven {
			worked += max(min(at.Sub(span.Began), time.Duration(span.Length())), 0)
		}
		return worked
	}
	for i := 1; i < len(driven); i++ {
		if pause := driven[i].Began.Sub(driven[i-1].Ended); pause > 0 {
			s.Breaks = append(s.Breaks, Break{At: clock(driven[i].Began), For: pause})
		}
	}
	byStory := map[backlog.StoryID][]Span{}
	for _, from := range spans {
		span := Span{Name: string(from.Step) + string(from.Ceremony), Round: from.Round, Start: clock(from.Began), End: clock(from.Ended)}
		if from.Open {
			span.End += since
		}
		s.Worked = max(s.Worked, span.End)
		if from.Waiting && (from.Story == "" || span.Start == span.End && !from.SentBack) {
			continue
		} else if from.Waiting {
			span.Name = Blocked
		}
		byStory[from.Story] = append(byStory[from.Story], span)
	}
	return byStory
}

// markRejections puts each round's rejection on the last span in which it was worked on.
func markRejections(spans []Span, story *sprints.Story) {
	for n, round := range story.Rounds {
		for i, span := range slices.Backward(spans) {
			if round.Rejection != nil && span.Round == n+1 && span.Name != Blocked {
				spans[i].Rejection = round.Rejection
				break
			}
		}
	}
}

// workIn sums the spans, less the waiting.
func workIn(spans []Span) (worked time.Duration) {
	for _, span := range spans {
		if span.Name != Blocked {
			worked += span.End - span.Start
		}
	}
	return worked
}
