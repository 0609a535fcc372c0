package templates

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates/data"
)

// Prompt is what a prompt is made from. Its template reads a [data.Prompt].
type Prompt struct {
	Task   Task
	Role   roles.Role
	Sprint sprints.State
	// Story is nil for a sprint-wide role.
	Story *sprints.Story
	// Conventions are the repository's own instructions for agents.
	Conventions []data.File

	// Change is what is to be judged: a story's work, or the whole sprint's.
	Change data.Diff
	// Guarded are the changes to tests and check scripts that existed before.
	Guarded []data.Diff
	// Earlier is the last review of this story by this role, and Since what has changed after it.
	Earlier *pipeline.Review
	Since   data.Diff

	// Requests are the declarations that an implementer asks for.
	Requests []string
	// Creep is the unasked-for work that the product owner is to rule on.
	Creep []verdicts.Remark
	// Question is what an implementer asks of this role.
	Question sprints.Message
	// Gauging is what a gate-measurer is to measure.
	Gauging data.Gauging

	// Retrospect is set for a retro, and Tuning for a tuner.
	Retrospect Retrospect
	Tuning     data.Tuning
}

// data converts the prompt for its templates.
func (p Prompt) data() data.Prompt {
	seat := calls.Assignee{Role: p.Role}
	if p.Story != nil {
		seat.Story = p.Story.ID
	}
	sprint := data.NewSprint(p.Sprint)
	_, hasSanitizer := p.Sprint.Config.Checks.Named(config.SanitizerCheck)
	messages := slices.DeleteFunc(p.Sprint.MessagesFor(seat), func(m sprints.Message) bool { return m.ID == p.Question.ID })
	d := data.Prompt{
		Task: string(p.Task), Role: data.Role(p.Role), Signature: p.Role.Signature(seat.Story),
		Sprint: sprint, Story: data.NewStory(p.Story), Pull: sprint.Pull(string(seat.Story)),

		Conventions:     p.Conventions,
		Rules:           p.rules(),
		Lessons:         data.Each(p.Sprint.Lessons.For(p.Role), data.NewLesson),
		LearnedInCommon: p.learnedInCommon(),
		HasSanitizer:    hasSanitizer,
		BacklogNotes:    p.backlogNotes(),
		Decisions:       data.Each(p.decisions(), data.NewDecision),
		PlanChanges:     data.Each(p.planChanges(), data.NewChange),
		Messages:        data.Each(messages, data.NewMessage),

		Change: p.Change, Guarded: p.Guarded, Earlier: data.Optional(p.Earlier, data.NewReview), Since: p.Since,
		Requests: p.Requests, Creep: data.Each(p.Creep, data.NewRemark), Question: data.NewMessage(p.Question),
		Gauging: p.Gauging, Retrospect: p.Retrospect.data(), Tuning: p.Tuning,
		SprintLines: sprints.SprintLines, MaxSprints: sprints.MaxPlannedSprints,
	}
	if p.Story != nil {
		d.PreviousRound = data.Optional(p.previousRound(), data.NewRound)
		d.HasOtherStories = p.hasOtherStories()
		d.Neighbours = data.Each(p.neighbours(), data.NewStory)
		d.Foundations = p.foundations()
	}
	return d
}

// decisions lists the user's decisions on the sprint, and on the story or with none on any.
func (p Prompt) decisions() []sprints.Decision {
	if p.Story == nil {
		return p.Sprint.Decisions
	}
	return p.Sprint.DecisionsOn(p.Story.ID)
}

// planChanges lists the user's changes to the plan that bear on this prompt.
func (p Prompt) planChanges() []sprints.Change {
	return slices.DeleteFunc(slices.Clone(p.Sprint.Changes), func(c sprints.Change) bool {
		return c.Kind == sprints.ChangeRerouted || p.Story != nil && c.Story != p.Story.ID
	})
}

// previousRound returns the round that the present one carries on from, or nil.
func (p Prompt) previousRound() *sprints.Round {
	if earlier := p.Story.Earlier(); len(earlier) > 0 && !earlier[len(earlier)-1].Recalled {
		return &earlier[len(earlier)-1]
	}
	return nil
}
