package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Doing says what a story is at, or whom it waits for.
func Doing(s inspect.Standup, story *sprints.Story) string {
	running, awaited := RunningOn(s, story.ID), s.Awaited(story)
	switch step := story.Step(); {
	case story.Block != nil:
		return fmt.Sprintf("waits for you (%s)", story.Block.Cause)
	case story.Completion() == sprints.ByHand:
		return "resolved by hand"
	case story.Completion() == sprints.ByReport:
		return "its report has landed"
	case step == pipeline.StepLanded:
		return "landed as " + story.Round().Landing.Short()
	case step == pipeline.StepCancelled:
		return "dropped"
	case running != "":
		return running
	case s.Purpose == sprints.ForReview:
		return cmp.Or(string(s.Pull("").Outcome), "under review")
	case step == pipeline.StepLand && s.AwaitsPull(story.ID):
		return "waits for its pull request"
	case s.OpenQuestion(story) != nil:
		return "waits for a reply from the " + string(s.OpenQuestion(story).To)
	case story.Refinement != "":
		return "waits for the product owner"
	case len(awaited) > 0:
		return "waits for " + Join(awaited)
	case step == pipeline.StepQueued && len(s.Rivals(story)) > 0:
		return "shares files with " + Join(s.Rivals(story))
	case step == pipeline.StepQueued:
		return "waits for a lane"
	default:
		return "at the step " + string(step)
	}
}

// Running lists the calls that really run: those of a dead driver died with it.
func Running(s inspect.Standup) []calls.Call {
	if !s.Driven {
		return nil
	}
	return s.Calls.Running
}

// RunningOn names the roles at work on a story, or with none on the whole sprint.
func RunningOn(s inspect.Standup, story backlog.StoryID) string {
	var calls []string
	for _, call := range Running(s) {
		if call.Story == story {
			calls = append(calls, fmt.Sprintf("%s (%s)", call.Role, time.Since(call.Began).Round(time.Second)))
		}
	}
	return strings.Join(calls, ", ")
}

// Attempts counts the attempts at a story, the one under way too.
func Attempts(s inspect.Standup, story *sprints.Story) int {
	for _, call := range Running(s) {
		if call.Assignee == (calls.Assignee{Role: roles.Implementer, Story: story.ID}) && !story.Round().Attempted {
			return story.Attempts() + 1
		}
	}
	return story.Attempts()
}
