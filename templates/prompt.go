package templates

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/roadmap"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates/data"
)

// NewPrompt returns what a sprint's state can tell a role about a task. The story is nil for a sprint-wide role.
func NewPrompt(state sprints.State, story *sprints.Story, role roles.Role, task Task) data.Prompt {
	assignee := calls.Assignee{Role: role}
	if story != nil {
		assignee.Story = story.ID
	}
	p := newPrompt(data.NewSprint(state), state.Settings, assignee, task)
	p.Pull = p.Sprint.Pull(string(assignee.Story))
	p.BacklogNotes = backlogNotes(state, story)
	p.Decisions = immutable.Map(decisions(state, story), data.NewDecision)
	p.PlanChanges = immutable.Map(planChanges(state, story), data.NewChange)
	p.Messages = immutable.Map(state.Messages.For(assignee), data.NewMessage)
	if story != nil {
		p.Story = data.NewStory(story)
		p.PreviousRound = previousRound(story)
		p.Neighbours = immutable.Map(neighbours(state, story), data.NewStory)
		p.HasOtherStories = len(p.Neighbours) > 0
		p.Foundations = foundations(state, story)
		p.Upstream = upstream(state, story)
	}
	return p
}

// Standalone is NewPrompt for a call that belongs to no sprint. Its template reads about as .Sprint.
func Standalone(about sprints.Params, role roles.Role, task Task) data.Prompt {
	return newPrompt(data.FromParams(about), about.Settings, calls.Assignee{Role: role}, task)
}

func newPrompt(sprint data.Sprint, settings config.Settings, assignee calls.Assignee, task Task) data.Prompt {
	role := assignee.Role
	_, hasSanitizer := settings.Config.Checks.Named(config.SanitizerCheck)
	return data.Prompt{
		Task: string(task), Role: data.Role(role), Signature: role.Signature(assignee.Story), Sprint: sprint,

		Rules:           rulesFor(settings, role),
		Lessons:         immutable.Map(settings.Lessons.For(role), data.NewLesson),
		LearnedInCommon: learnedInCommon(settings, role),
		HasSanitizer:    hasSanitizer,
		SprintLines:     roadmap.SprintLines,
		MaxSprints:      roadmap.MaxPlannedSprints,
	}
}

// WithQuestion makes one of a prompt's messages the question that it asks.
func WithQuestion(question sprints.Message) func(*data.Prompt) {
	return func(p *data.Prompt) {
		p.Question = data.NewMessage(question)
		p.Messages = immutable.Filter(p.Messages, func(m data.Message) bool { return m.ID != p.Question.ID })
	}
}

// decisions lists the user's decisions on the sprint, and on the story or with none on any.
func decisions(state sprints.State, story *sprints.Story) []sprints.Decision {
	return immutable.Filter(state.Decisions, func(d sprints.Decision) bool {
		return story == nil || d.Story == "" || d.Story == story.ID
	})
}

// planChanges lists the user's changes to the plan that bear on the story, or with none on any.
func planChanges(state sprints.State, story *sprints.Story) []sprints.Change {
	return immutable.Filter(state.Changes, func(c sprints.Change) bool {
		return c.Kind != sprints.ChangeRerouted && (story == nil || c.Story == story.ID)
	})
}

// A prompt shows so many findings on other stories, and so many characters of each.
const (
	maxUpstream     = 5
	maxUpstreamText = 300
)

func upstream(state sprints.State, story *sprints.Story) data.Upstream {
	all := stats.Upstream(state, story)
	shown := immutable.Map(all[:min(len(all), maxUpstream)], func(f stats.UpstreamFinding) data.UpstreamFinding {
		// A voter's report ends in its closing line, which is not to be read as this call's.
		prose, _, _ := strings.Cut(f.Text, "RESULT_")
		return data.UpstreamFinding{Story: string(f.Story), Severity: string(f.Severity), Text: text.Clip(prose, maxUpstreamText), Fate: string(f.Fate)}
	})
	return data.Upstream{Shown: shown, More: len(all) - len(shown)}
}

// previousRound returns the round that the present one continues, or nil.
func previousRound(story *sprints.Story) *data.Round {
	if earlier := story.Earlier(); len(earlier) > 0 && !earlier[len(earlier)-1].Recalled {
		return new(data.NewRound(earlier[len(earlier)-1]))
	}
	return nil
}

func bodyOf(p data.Prompt) string {
	if p.Task == string(roles.Role(p.Role).Profile().Review) {
		return "prompts/" + string(p.Role) + ".md"
	}
	return "prompts/" + p.Task + ".md"
}

// formatOf names a separate template, so that a user's prompt need not repeat what the program reads.
func formatOf(p data.Prompt) string {
	if Task(p.Task) == Remove {
		p.Task = string(Implement)
	}
	return "prompts/formats/" + p.Task + ".md"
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
func (s *Set) Prompt(p data.Prompt) (string, error) {
	return s.renderTask(p, bodyOf(p), inbox, formatOf(p))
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
func (s *Set) Answered(p data.Prompt) (string, error) {
	return s.render(p, "prompts/answered.md", inbox, formatOf(p))
}

// Continue renders the prompt that resumes a conversation which the budget cut off.
func (s *Set) Continue(p data.Prompt) (string, error) {
	return s.render(p, "prompts/continue.md", inbox, formatOf(p))
}

// Nudge renders the prompt that asks for a missing verdict.
func (s *Set) Nudge(n data.Nudge) (string, error) {
	if n.Fresh {
		return s.renderTask(n, bodyOf(n.Prompt), inbox, "prompts/nudge.md", formatOf(n.Prompt))
	}
	return s.render(n, "prompts/nudge.md", formatOf(n.Prompt))
}

// Rules names the plain text that is added to each of a role's prompts. None is
// built in, and a role with rules still gets every improvement of its prompt.
func Rules(role roles.Role) string {
	return "prompts/rules/" + string(role) + ".md"
}

func isRules(name string) bool {
	return slices.ContainsFunc(roles.All(), func(role roles.Role) bool { return name == Rules(role) })
}

// rulesFor is the text of the role's rules, if it has any. A lean panel has those of the five voters too.
func rulesFor(settings config.Settings, role roles.Role) string {
	rulesOf := func(role roles.Role) string { return strings.TrimSpace(settings.Templates[Rules(role)]) }
	text := rulesOf(role)
	for _, voter := range roles.Panel() {
		if role == roles.LeanPanel && rulesOf(voter) != "" {
			text += "\n\nOn " + voter.Aspect() + ":\n\n" + rulesOf(voter)
		}
	}
	return strings.TrimSpace(text)
}

// learnedInCommon is false for a voter whose panel does not all have the same
// rules and lessons. They then follow the text that the five share.
func learnedInCommon(settings config.Settings, role roles.Role) bool {
	return !role.OnPanel() || !slices.ContainsFunc(roles.Panel(), func(other roles.Role) bool {
		sameText := func(a, b lessons.Lesson) bool { return a.Text == b.Text }
		return rulesFor(settings, other) != rulesFor(settings, role) || !slices.EqualFunc(settings.Lessons.For(other), settings.Lessons.For(role), sameText)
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
	Onboard      Task = "onboarder"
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
		Onboard:      {verdicts.Ready, verdicts.NeedsClarification},
	}[t]
}

// ReadsRecord reports whether the task's prompt sends its agent to the sprint's documents.
func (t Task) ReadsRecord() bool { return t == Audit || t == SignOff || t == Retro || t == Triage }
