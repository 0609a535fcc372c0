package templates

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roadmap"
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

	// Requests are the existing tests and check scripts that an implementer asks to change.
	Requests []string
	// Creep is the unrequested work that the product owner is to rule on.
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
	assignee := calls.Assignee{Role: p.Role}
	if p.Story != nil {
		assignee.Story = p.Story.ID
	}
	sprint := data.NewSprint(p.Sprint)
	_, hasSanitizer := p.Sprint.Config.Checks.Named(config.SanitizerCheck)
	messages := slices.DeleteFunc(p.Sprint.Messages.For(assignee), func(m sprints.Message) bool { return m.ID == p.Question.ID })
	d := data.Prompt{
		Task: string(p.Task), Role: data.Role(p.Role), Signature: p.Role.Signature(assignee.Story),
		Sprint: sprint, Story: data.NewStory(p.Story), Pull: sprint.Pull(string(assignee.Story)),

		Conventions:     p.Conventions,
		Rules:           p.rules(),
		Lessons:         immutable.Map(p.Sprint.Lessons.For(p.Role), data.NewLesson),
		LearnedInCommon: p.learnedInCommon(),
		HasSanitizer:    hasSanitizer,
		BacklogNotes:    p.backlogNotes(),
		Decisions:       immutable.Map(p.decisions(), data.NewDecision),
		PlanChanges:     immutable.Map(p.planChanges(), data.NewChange),
		Messages:        immutable.Map(messages, data.NewMessage),

		Change: p.Change, Guarded: p.Guarded, Earlier: data.Optional(p.Earlier, data.NewReview), Since: p.Since,
		Requests: p.Requests, Creep: immutable.Map(p.Creep, data.NewRemark), Question: data.NewMessage(p.Question),
		Gauging: p.Gauging, Retrospect: p.Retrospect.data(), Tuning: p.Tuning,
		SprintLines: roadmap.SprintLines, MaxSprints: roadmap.MaxPlannedSprints,
	}
	if p.Story != nil {
		d.PreviousRound = data.Optional(p.previousRound(), data.NewRound)
		d.HasOtherStories = p.hasOtherStories()
		d.Neighbours = immutable.Map(p.neighbours(), data.NewStory)
		d.Foundations = p.foundations()
	}
	return d
}

// decisions lists the user's decisions on the sprint, and on the story or with none on any.
func (p Prompt) decisions() []sprints.Decision {
	return slices.DeleteFunc(slices.Clone(p.Sprint.Decisions), func(d sprints.Decision) bool {
		return p.Story != nil && d.Story != "" && d.Story != p.Story.ID
	})
}

// planChanges lists the user's changes to the plan that bear on this prompt.
func (p Prompt) planChanges() []sprints.Change {
	return slices.DeleteFunc(slices.Clone(p.Sprint.Changes), func(c sprints.Change) bool {
		return c.Kind == sprints.ChangeRerouted || p.Story != nil && c.Story != p.Story.ID
	})
}

// previousRound returns the round that the present one continues, or nil.
func (p Prompt) previousRound() *sprints.Round {
	if earlier := p.Story.Earlier(); len(earlier) > 0 && !earlier[len(earlier)-1].Recalled {
		return &earlier[len(earlier)-1]
	}
	return nil
}

func (p Prompt) body() string {
	if p.Task == Task(p.Role.Profile().Review) {
		return "prompts/" + string(p.Role) + ".md"
	}
	return "prompts/" + string(p.Task) + ".md"
}

// format is a separate template, so that a user's prompt need not repeat what the program reads.
func (p Prompt) format() string {
	if p.Task == Remove {
		p.Task = Implement
	}
	return "prompts/formats/" + string(p.Task) + ".md"
}

// These are separate templates, so that a user's prompt gets the rules, the lessons and the messages too.
const (
	learned = "prompts/parts/learned.md"
	inbox   = "prompts/parts/inbox.md"
)

// Prompt renders a role's prompt. A provider can cache only the start of one,
// so the built-in prompts go from what the role's calls share in a sprint, to
// the story, to the round. The format of the report still comes last: an
// echo of the prompt must end in its placeholder, not in a quoted verdict.
func (s *Set) Prompt(p Prompt) (string, error) {
	return s.renderTask(p.data(), p.body(), inbox, p.format())
}

// renderTask adds the rules and the lessons to a body that has not placed them itself.
func (s *Set) renderTask(dot any, body string, rest ...string) (string, error) {
	task, err := s.render(dot, body)
	if err != nil {
		return "", err
	}
	lessons, err := s.render(dot, learned)
	if err != nil {
		return "", err
	}
	if !strings.Contains(task, lessons) {
		task += "\n" + lessons
	}
	end, err := s.render(dot, rest...)
	return task + "\n" + end, err
}

// Answered renders the prompt that resumes an implementer's conversation once its question has a reply.
func (s *Set) Answered(p Prompt) (string, error) {
	return s.render(p.data(), "prompts/answered.md", inbox, p.format())
}

// Continue renders the prompt that resumes a conversation which the budget cut off.
func (s *Set) Continue(p Prompt) (string, error) {
	return s.render(p.data(), "prompts/continue.md", inbox, p.format())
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
	nudge := data.Nudge{Prompt: n.data(), Lack: n.Lack, Fresh: n.Fresh, Report: n.Report}
	if n.Fresh {
		return s.renderTask(nudge, n.body(), inbox, "prompts/nudge.md", n.format())
	}
	return s.render(nudge, "prompts/nudge.md", n.format())
}

// Rules names the plain text that is added to each of a role's prompts. None is
// built in, and a role with rules still gets every improvement of its prompt.
func Rules(role roles.Role) string {
	return "prompts/rules/" + string(role) + ".md"
}

func isRules(name string) bool {
	return slices.ContainsFunc(roles.All(), func(role roles.Role) bool { return name == Rules(role) })
}

// rules is the text of the role's rules, if it has any. A lean panel has those of the five voters too.
func (p Prompt) rules() string {
	rulesOf := func(role roles.Role) string { return strings.TrimSpace(p.Sprint.Templates[Rules(role)]) }
	text := rulesOf(p.Role)
	for _, voter := range roles.Panel() {
		if p.Role == roles.LeanPanel && rulesOf(voter) != "" {
			text += "\n\nOn " + voter.Aspect() + ":\n\n" + rulesOf(voter)
		}
	}
	return strings.TrimSpace(text)
}

// learnedInCommon is false for a voter whose panel does not all have the same
// rules and lessons. They then follow the text that the five share.
func (p Prompt) learnedInCommon() bool {
	return !p.Role.OnPanel() || !slices.ContainsFunc(roles.Panel(), func(role roles.Role) bool {
		other := Prompt{Role: role, Sprint: p.Sprint}
		sameText := func(a, b lessons.Lesson) bool { return a.Text == b.Text }
		return other.rules() != p.rules() || !slices.EqualFunc(p.Sprint.Lessons.For(role), p.Sprint.Lessons.For(p.Role), sameText)
	})
}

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
	Verify            = Task(roles.Rulings)
	Critique          = Task(roles.Findings)
	Vote              = Task(roles.Vote)
	VoteLean          = Task(roles.Votes)
	Audit        Task = "sprint-auditor"
	SignOff      Task = "sign-off"
	Retro        Task = "retro"
	Triage       Task = "pr-triage"
	Measure      Task = "gate-measurer"
	MasterPlan   Task = "master-planner"
	Tune         Task = "tuner"
)

// Verdicts lists the closing verdicts that answer the task. Another task of the
// same role may have others.
func (t Task) Verdicts() []verdicts.Verdict {
	return map[Task][]verdicts.Verdict{
		WriteBacklog: {verdicts.Ready, verdicts.NeedsClarification, verdicts.NeedsDescope},
		Design:       {verdicts.DesignReady, verdicts.NeedsRefinement, verdicts.BlockedHighRisk},
		Implement:    {verdicts.Done, verdicts.Partial, verdicts.Stuck},
		Remove:       {verdicts.Done, verdicts.Partial, verdicts.Stuck},
		Investigate:  {verdicts.Done, verdicts.Partial, verdicts.Stuck},
		Consult:      {verdicts.DesignReady, verdicts.NeedsRefinement, verdicts.BlockedHighRisk, verdicts.Ready, verdicts.NeedsClarification, verdicts.NeedsDescope},
		Declare:      {verdicts.DesignReady},
		Verify:       {verdicts.Pass, verdicts.Fail, verdicts.Inconclusive},
		Critique:     {verdicts.Clean, verdicts.HasFindings},
		Vote:         {verdicts.Pass, verdicts.Fail},
		VoteLean:     {verdicts.Done},
		Audit:        {verdicts.Pass, verdicts.PassWithNotes, verdicts.Fail, verdicts.Inconclusive},
		SignOff:      {verdicts.Approved, verdicts.Rejected},
		Retro:        {verdicts.Done},
		Tune:         {verdicts.Proposed, verdicts.NoChange},
		Triage:       {verdicts.Done},
		Measure:      {verdicts.WasMeasured, verdicts.NotMeasured},
		MasterPlan:   {verdicts.Ready},
	}[t]
}
