package templates

import (
	"slices"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Prompt is what a prompt's template can read.
type Prompt struct {
	Task   Task
	Role   roles.Role
	Sprint sprints.State
	// Story is nil for a sprint-wide role.
	Story *sprints.Story
	// Conventions are the repository's own instructions for agents.
	Conventions []File

	// Change is what is to be judged: a story's work, or the whole sprint's.
	Change Diff
	// Guarded are the changes to tests and check scripts that existed before.
	Guarded []Diff
	// Earlier is the last review of this story by this role, and Since what has changed after it.
	Earlier *pipeline.Review
	Since   Diff

	// Requests are the declarations that an implementer asks for.
	Requests []string
	// Creep is the unasked-for work that the product owner is to rule on.
	Creep []verdicts.Remark
	// Question is what an implementer asks of this role.
	Question sprints.Message
	// Gauging is what a gate-measurer is to measure.
	Gauging Gauging

	// Retrospect is set for a retro, and Tuning for a tuner.
	Retrospect Retrospect
	Tuning     Tuning
}

// File is a file of the repository.
type File struct {
	Path, Text string
}

// Diff is the difference between two commits: its Patch, or where that would
// be too long, its Stat.
type Diff struct {
	Story    backlog.StoryID
	From, To sprints.Hash
	// Paths are the files that it is limited to, if any.
	Paths       []string
	Stat, Patch string
}

// Signature is what follows "RESULT_" in the closing line.
func (p Prompt) Signature() string {
	if p.Story == nil {
		return string(p.Role)
	}
	return p.Role.Signature(p.Story.ID)
}

// Decisions lists what the user has said that bears on this prompt.
func (p Prompt) Decisions() []sprints.Decision {
	if p.Story == nil {
		return p.Sprint.Decisions
	}
	return p.Sprint.DecisionsOn(p.Story.ID)
}

// Messages lists what the relay holds for this prompt.
func (p Prompt) Messages() []sprints.Message {
	seat := calls.Assignee{Role: p.Role}
	if p.Story != nil {
		seat.Story = p.Story.ID
	}
	return slices.DeleteFunc(p.Sprint.MessagesFor(seat), func(m sprints.Message) bool { return m.ID == p.Question.ID })
}

// IsTo reports whether the message is to this prompt's role.
func (p Prompt) IsTo(m sprints.Message) bool { return p.Role.Plays(roles.Role(m.To)) }

// PlanChanges lists the user's changes to the plan that bear on this prompt.
func (p Prompt) PlanChanges() []sprints.Change {
	return slices.DeleteFunc(slices.Clone(p.Sprint.Changes), func(c sprints.Change) bool {
		return c.Kind == sprints.ChangeRerouted || p.Story != nil && c.Story != p.Story.ID
	})
}

// PreviousRound returns the round that the present one carries on from, or nil.
func (p Prompt) PreviousRound() *sprints.Round {
	if earlier := p.Story.Earlier(); len(earlier) > 0 && !earlier[len(earlier)-1].Recalled {
		return &earlier[len(earlier)-1]
	}
	return nil
}

// VerifierNotes lists the faults outside the criteria that this round's verifier came across.
func (p Prompt) VerifierNotes() []string {
	if review := p.Story.Round().Review(roles.Verifier); review != nil {
		return report.Items(review.Report, "NOTE")
	}
	return nil
}

// Pull returns the pull request of this story, or of the sprint.
func (p Prompt) Pull() sprints.Pull {
	if p.Story == nil {
		return p.Sprint.Pull("")
	}
	return p.Sprint.Pull(p.Story.ID)
}

// HasSanitizer reports whether the implementer's closing block needs an asan line.
func (p Prompt) HasSanitizer() bool {
	_, ok := p.Sprint.Config.Checks.Named(config.SanitizerCheck)
	return ok
}

// SprintLines is how many lines fill a sprint of a master plan.
func (Prompt) SprintLines() int { return sprints.SprintLines }

// MaxSprints is the most sprints in a master plan.
func (Prompt) MaxSprints() int { return sprints.MaxPlannedSprints }
