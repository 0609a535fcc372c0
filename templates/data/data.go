// Package data holds everything that a template can read.
//
// A template under prompts/ is given a [Prompt], and one under documents/ a
// [Page]. These are given something else:
//
//	prompts/nudge.md                a Nudge
//	prompts/parts/proof.md          a Round
//	prompts/parts/test-warnings.md  a Round
//	prompts/parts/test-table.md     a Story
//	documents/artifacts.md          an Artifacts
//	documents/figures.md            a Report
//	documents/trends.md             a Series
//	documents/findings.md           a Report or a Series
//
// A template reads a method as it reads a field. Values that are costly to
// compute, or that grow with the sprint, are methods.
//
// Users keep copies of the built-in templates, so an exported field or method
// is never renamed or removed. None has a type of another package, which leaves
// those free to change.
package data

import (
	"slices"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Hash is the id of a git object. It is empty for none.
type Hash string

// Short abbreviates the id.
func (h Hash) Short() string { return sprints.Hash(h).Short() }

// Role is a part that an agent plays, as in "tech-lead".
type Role string

// OnPanel reports whether the role is one of the panel's voters.
func (r Role) OnPanel() bool { return roles.Role(r).OnPanel() }

// printed gives the struct that embeds it a text to print as.
type printed string

// String is the value as a template prints it.
func (p printed) String() string { return string(p) }

// Optional converts a value that may be nil.
func Optional[From, To any](value *From, convert func(From) To) *To {
	if value == nil {
		return nil
	}
	return new(convert(*value))
}

func texts[T ~string](list []T) []string {
	return immutable.Map(list, func(item T) string { return string(item) })
}

// Prompt is what a prompt's template can read.
type Prompt struct {
	// Task names the question, as in "implementer" or "removal".
	Task string
	Role Role
	// Signature is what follows "RESULT_" in the closing line.
	Signature string
	Sprint    Sprint
	// Story is nil for a sprint-wide role.
	Story *Story
	// PreviousRound is the round that the story's present one continues, or nil.
	PreviousRound *Round
	// RecalledWork holds what the story had when the user recalled it. It is set for the implementer who starts it over.
	RecalledWork Hash
	// Pull is the story's pull request, or with no story the sprint's.
	Pull Pull

	// Conventions are the repository's own instructions for agents.
	Conventions []File
	// Commits is set for an implementer who commits.
	Commits CommitStyle
	// Rules is the text of the role's rules. A lean panel has those of every voter too.
	Rules string
	// Lessons are what earlier sprints have to tell the role.
	Lessons []Lesson
	// LearnedInCommon is false for a voter whose panel does not all have the same
	// rules and lessons. They then follow the text that the voters share.
	LearnedInCommon bool
	// HasSanitizer means that the implementer's closing block needs an asan line.
	HasSanitizer bool

	// BacklogNotes is what the backlog says outside its stories, such as assumptions and non-goals.
	BacklogNotes string
	// HasOtherStories means that the sprint has another story that is not dropped.
	HasOtherStories bool
	// Neighbours are the other stories nearest to this one in the backlog.
	Neighbours  []*Story
	Foundations Foundations
	// Upstream are the serious findings on the stories that this one builds on.
	Upstream Upstream

	// Decisions, PlanChanges and Messages are those that bear on this prompt.
	Decisions   []Decision
	PlanChanges []Change
	Messages    []Message

	// Change is what is to be judged: a story's work, or the whole sprint's.
	Change Diff
	// Resolution is set where the story has passed its review, and only its merge with newer work is to be judged.
	Resolution *Resolution
	// Visible is set for a verifier if the change touches pages, components, styles or images.
	Visible bool
	// Guarded are the changes to tests and check scripts that existed before.
	Guarded []Diff
	// Earlier is the last review of this story by this role, and Since what has changed after it.
	Earlier *Review
	Since   Diff

	// Requests are the existing tests and check scripts that an implementer asks to change.
	Requests []string
	// Creep is the unrequested work that the product owner is to rule on.
	Creep []Remark
	// Question is what an implementer asks of this role.
	Question Message
	// Gauging is what a gate-measurer is to measure.
	Gauging Gauging
	// Retrospect is set for a retro, and Tuning for a tuner.
	Retrospect Retrospect
	Tuning     Tuning
	// CIFiles are the project's CI configuration, for an onboarder.
	CIFiles []string
	// SprintLines is how many lines fill a sprint of a master plan, and MaxSprints the most sprints in one.
	SprintLines, MaxSprints int
}

// IsTo reports whether the message is to this prompt's role.
func (p Prompt) IsTo(m Message) bool { return roles.Role(p.Role).Plays(roles.Role(m.To)) }

// VerifierNotes lists the faults outside the criteria that this round's verifier came across.
func (p Prompt) VerifierNotes() []string {
	if review := p.Story.Round.Review(Role(roles.Verifier)); review != nil {
		return report.Items(review.Report, "NOTE")
	}
	return nil
}

// MeasuredStories lists the stories that a gate-measurer looks at.
func (p Prompt) MeasuredStories() []*Story {
	stories := p.Sprint.state.Stories
	if group, err := p.Sprint.state.Group(p.Gauging.Feature); err == nil {
		stories = group.Stories
	}
	return slices.DeleteFunc(immutable.Map(stories, NewStory), func(story *Story) bool { return story.Dropped })
}

// Nudge is a prompt that asks again for what a report lacks.
type Nudge struct {
	Prompt
	Lack string
	// Fresh means that the agent does not have the earlier conversation, and
	// so is given its task and its Report again.
	Fresh  bool
	Report string
}

// Page is what a document's template can read.
type Page struct {
	Sprint Sprint
	// Story is set for a design, for evidence and for a story's pull request.
	Story *Story
	// Worktrees is the directory that the sprint's jobs run in.
	Worktrees string
	// Round is what the reviewers found on someone's pull request, and Findings
	// are those of the critic that are on no line of it.
	Round    Round
	Findings []Finding
	// Retrospect is set for a retro. One that is written afterwards has no Sprint.
	Retrospect Retrospect
	// Summary is set for a sprint's pull request.
	Summary Summary
}

// File is a file of the repository.
type File struct {
	Path, Text string
}

// Diff is the difference between two commits: its Patch, or where that would
// be too long, its Stat.
type Diff struct {
	Story    string
	From, To Hash
	// Paths are the files that it is limited to, if any.
	Paths       []string
	Stat, Patch string
}

// Foundations are the designs that a story builds on.
type Foundations struct {
	Shown []Foundation
	// More counts those that are not shown.
	More int
}

// Foundation is the design of a dependency, or its start.
type Foundation struct {
	ID, Title, Design string
}

// Upstream are serious findings on other stories.
type Upstream struct {
	Shown []UpstreamFinding
	// More counts those that are not shown.
	More int
}

// UpstreamFinding is the start of a serious finding on a dependency.
type UpstreamFinding struct {
	// Severity is empty for a voter's objection, and Fate is "reworked", "accepted" or "unsettled".
	Story, Severity, Text, Fate string
}

// Lesson is advice from an earlier sprint. It prints with the roles that it is for.
type Lesson struct {
	printed
	Text string
}

// NewLesson converts a lesson.
func NewLesson(l lessons.Lesson) Lesson { return Lesson{printed(l.String()), l.Text} }

// Decision is one of the user's answers, with the stop that it answered, if any.
type Decision struct {
	// Choice is "explain", "retry", "accept" or "drop".
	Story, Choice, Text string
	Stop                Stop
	// Work is the user's commit, on a story that they took over and gave back.
	Work Hash
}

// NewDecision converts a decision.
func NewDecision(d sprints.Decision) Decision {
	return Decision{Story: string(d.Story), Choice: string(d.Choice), Text: d.Text, Stop: NewStop(d.Stop), Work: Hash(d.Work)}
}

// Stop is why a story or the sprint could not go on without the user.
type Stop struct {
	Cause, Story, Detail string
}

// NewStop converts a stop.
func NewStop(s sprints.Stop) Stop {
	return Stop{Cause: string(s.Cause), Story: string(s.Story), Detail: s.Detail}
}

// Message is a message between the roles and the user.
type Message struct {
	// ReplyTo and Reply are the ids of other messages, or 0.
	ID, ReplyTo, Reply            int
	From, To, Intent, Story, Body string
	RequiresReply                 bool
	// Why is the user's reason for declining it.
	Why string
}

// NewMessage converts a message.
func NewMessage(m sprints.Message) Message {
	return Message{
		ID: int(m.ID), ReplyTo: int(m.ReplyTo), Reply: int(m.Reply),
		From: string(m.From), To: string(m.To), Intent: string(m.Intent), Story: string(m.Story), Body: m.Body,
		RequiresReply: m.RequiresReply, Why: m.Why,
	}
}
