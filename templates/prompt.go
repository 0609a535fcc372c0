package templates

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
)

// Task is a question that a role is asked. It names the prompt, and the format of the report.
type Task string

// The tasks.
const (
	WriteBacklog Task = "product-owner"
	Design       Task = "tech-lead"
	Implement    Task = "implementer"
	Remove       Task = "removal"
	Investigate  Task = "investigation"
	Consult      Task = "consultation"
	Declare      Task = "declaration"
	Verify       Task = "verifier"
	Critique     Task = "critic"
	Vote         Task = "panel"
	VoteLean     Task = "lean-panel"
	Audit        Task = "sprint-auditor"
	SignOff      Task = "sign-off"
	Retro        Task = "retro"
	Triage       Task = "pr-triage"
	Measure      Task = "gate-measurer"
	MasterPlan   Task = "master-planner"
	Tune         Task = "tuner"
)

// Verdicts lists the closing verdicts that answer the task.
func (t Task) Verdicts() []sprints.Verdict {
	return map[Task][]sprints.Verdict{
		WriteBacklog: {sprints.Ready, sprints.NeedsClarification, sprints.NeedsDescope},
		Design:       {sprints.DesignReady, sprints.NeedsRefinement, sprints.BlockedHighRisk},
		Implement:    {sprints.Done, sprints.Partial, sprints.Stuck},
		Remove:       {sprints.Done, sprints.Partial, sprints.Stuck},
		Investigate:  {sprints.Done, sprints.Partial, sprints.Stuck},
		Consult:      {sprints.DesignReady, sprints.NeedsRefinement, sprints.BlockedHighRisk, sprints.Ready, sprints.NeedsClarification, sprints.NeedsDescope},
		Declare:      {sprints.DesignReady},
		Verify:       {sprints.Pass, sprints.Fail, sprints.Inconclusive},
		Critique:     {sprints.Clean, sprints.HasFindings},
		Vote:         {sprints.Pass, sprints.Fail},
		VoteLean:     {sprints.Done},
		Audit:        {sprints.Pass, sprints.PassWithNotes, sprints.Fail, sprints.Inconclusive},
		SignOff:      {sprints.Approved, sprints.Rejected},
		Retro:        {sprints.Done},
		Tune:         {sprints.Proposed, sprints.NoChange},
		Triage:       {sprints.Done},
		Measure:      {sprints.WasMeasured, sprints.NotMeasured},
		MasterPlan:   {sprints.Ready},
	}[t]
}

// Prompt is what a prompt's template can read.
type Prompt struct {
	Task   Task
	Role   sprints.Role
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
	Earlier *sprints.Review
	Since   Diff

	// Requests are the declarations that an implementer asks for.
	Requests []string
	// Creep is the unasked-for work that the product owner is to rule on.
	Creep []sprints.Remark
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
	Story    sprints.StoryID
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
	seat := sprints.Seat{Role: p.Role}
	if p.Story != nil {
		seat.Story = p.Story.ID
	}
	return slices.DeleteFunc(p.Sprint.MessagesFor(seat), func(m sprints.Message) bool { return m.ID == p.Question.ID })
}

// IsTo reports whether the message is to this prompt's role.
func (p Prompt) IsTo(m sprints.Message) bool { return p.Role.Plays(sprints.Role(m.To)) }

// Changes lists the user's changes to the plan that bear on this prompt.
func (p Prompt) Changes() []sprints.Change {
	return slices.DeleteFunc(slices.Clone(p.Sprint.Changes), func(c sprints.Change) bool {
		return c.Kind == sprints.ChangeRerouted || p.Story != nil && c.Story != p.Story.ID
	})
}

// Previous returns the round that the present one carries on from, or nil.
func (p Prompt) Previous() *sprints.Round {
	if earlier := p.Story.Earlier(); len(earlier) > 0 && !earlier[len(earlier)-1].Recalled {
		return &earlier[len(earlier)-1]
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

// Sanitizer reports whether the implementer's closing block needs an asan line.
func (p Prompt) Sanitizer() bool {
	_, ok := p.Sprint.Config.Checks.Named(sprints.SanitizerCheck)
	return ok
}

func (p Prompt) body() string {
	if p.Task == Vote {
		return "prompts/" + string(p.Role) + ".md"
	}
	return "prompts/" + string(p.Task) + ".md"
}

// format is a template apart, so that a user's prompt need not repeat what the program reads.
func (p Prompt) format() string {
	if p.Task == Remove {
		p.Task = Implement
	}
	return "prompts/formats/" + string(p.Task) + ".md"
}

// These are templates apart, so that a user's prompt gets the rules, the lessons and the messages too.
const (
	learned = "prompts/parts/learned.md"
	inbox   = "prompts/parts/inbox.md"
)

// Prompt renders a role's prompt. A provider can cache only the start of one,
// so the built-in prompts go from what the role's calls share in a sprint, to
// the story, to the round. The format of the report is last all the same: an
// echo of the prompt must end in its placeholder, not in a quoted verdict.
func (s *Set) Prompt(p Prompt) (string, error) {
	return s.renderTask(p, p.body(), inbox, p.format())
}

// renderTask adds the rules and the lessons to a body that has not placed them itself.
func (s *Set) renderTask(data any, body string, rest ...string) (string, error) {
	task, err := s.render(data, body)
	if err != nil {
		return "", err
	}
	told, err := s.render(data, learned)
	if err != nil {
		return "", err
	}
	if !strings.Contains(task, told) {
		task += "\n" + told
	}
	end, err := s.render(data, rest...)
	return task + "\n" + end, err
}

// Answered renders the prompt that resumes an implementer's conversation once its question has a reply.
func (s *Set) Answered(p Prompt) (string, error) {
	return s.render(p, "prompts/answered.md", inbox, p.format())
}

// Nudge asks again for what a report lacks.
type Nudge struct {
	Prompt
	Lack string
	// Fresh means that the agent does not have the earlier conversation, and
	// so is given its task and its Report again.
	Fresh  bool
	Report string
}

// Nudge renders the prompt that asks for a missing verdict.
func (s *Set) Nudge(n Nudge) (string, error) {
	if n.Fresh {
		return s.renderTask(n, n.body(), inbox, "prompts/nudge.md", n.format())
	}
	return s.render(n, "prompts/nudge.md", n.format())
}
