package overview

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Story is how one story stands.
type Story struct {
	ID         backlog.StoryID    `json:"id"`
	Title      string             `json:"title"`
	Kind       backlog.Kind       `json:"kind"`
	State      sprints.LaneState  `json:"state"`
	Output     string             `json:"output"`
	Completion sprints.Completion `json:"completion"`
	Step       pipeline.Step      `json:"step"`
	// Attempts counts the one under way too.
	Attempts int `json:"attempts"`
	// Commit is the story's own latest commit, and Landing the merge that landed it.
	Commit      sprints.Hash      `json:"commit"`
	Landing     sprints.Hash      `json:"landing"`
	PullRequest string            `json:"pull_request"`
	DependsOn   []backlog.StoryID `json:"depends_on"`
	WaitsFor    []backlog.StoryID `json:"waits_for"`
	Cost

	// Doing says what it is at, or whom it waits for.
	Doing string `json:"-"`
	// Waiting means that Doing says whom it waits for.
	Waiting bool `json:"-"`
	// Track lists the steps of its latest round, from the implementer to the merge queue.
	Track []pipeline.Step `json:"-"`
	// Source has its criteria and its rounds.
	Source *sprints.Story `json:"-"`
}

func newStory(s sprints.State, source *sprints.Story, running Calls) Story {
	story := Story{
		ID: source.ID, Title: source.Title, Kind: source.Kind, State: s.Lane(source), Output: source.Output.String(),
		Completion: source.Completion(), Step: source.Step(), Attempts: source.Attempts(), PullRequest: s.Pull(source.ID).URL,
		DependsOn: immutable.OrEmpty(source.Dependencies()), WaitsFor: []backlog.StoryID{}, Cost: CostOf(source.Spend),
		Track: source.Round().Pipeline.Track(), Source: source,
	}
	if !source.Round().Attempted && slices.ContainsFunc(running, func(call Call) bool { return call.Role == roles.Implementer }) {
		story.Attempts++
	}
	if source.Unfinished() {
		story.WaitsFor = immutable.OrEmpty(s.Awaited(source))
	}
	for _, round := range source.Rounds {
		if round.Claim != nil && round.Claim.Commit != round.Claim.Base && !round.Removal && !round.Recalled {
			story.Commit = round.Claim.Commit
		}
	}
	for _, round := range source.Landings() {
		story.Landing = round.Landing
	}
	story.Doing, story.Waiting = doing(s, story, running)
	return story
}

func doing(s sprints.State, story Story, running Calls) (_ string, waiting bool) {
	switch source := story.Source; {
	case s.Stops.Of(source.ID) != nil:
		return fmt.Sprintf("waits for you (%s)", s.Stops.Of(source.ID).Cause), true
	case story.Completion == sprints.ByHand:
		return "resolved by hand", false
	case story.Completion == sprints.ByReport:
		return "its report has landed", false
	case story.Step == pipeline.StepLanded:
		return "landed as " + story.Landing.Short(), false
	case story.Step == pipeline.StepCancelled:
		return "dropped", false
	case len(running) > 0:
		return running.String(), false
	case s.Purpose == sprints.ForReview:
		return cmp.Or(string(s.Pull("").Outcome), "under review"), false
	case story.Step == pipeline.StepLand && s.AwaitsPull(story.ID):
		return "waits for its pull request", true
	case s.Messages.OpenQuestion(source) != nil:
		return "waits for a reply from the " + string(s.Messages.OpenQuestion(source).To), true
	case source.Refinement != "":
		return "waits for the product owner", true
	case len(story.WaitsFor) > 0:
		return "waits for " + text.List(story.WaitsFor), true
	case story.Step == pipeline.StepQueued && len(s.Rivals(source)) > 0:
		return "shares files with " + text.List(s.Rivals(source)), false
	case story.Step == pipeline.StepQueued:
		return "waits for a lane", true
	default:
		return "at the step " + string(story.Step), false
	}
}
