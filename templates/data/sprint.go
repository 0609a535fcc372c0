package data

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Sprint is a sprint, a master plan, or the work on someone's pull request.
type Sprint struct {
	ID SprintID
	// Name is a title for people, and Context what the user adds to the goal.
	Name, Goal, Context string
	// Title is the Name, or else the backlog's heading, or else the start of the goal.
	Title string
	// Features name the groups of stories that the user wants.
	Features []string
	// Project is the master plan that this is, or is part of.
	Project SprintID

	// IsPullRequest means that someone's pull request is fixed or, with IsPullReview, reviewed.
	IsMasterPlan, IsPullRequest, IsPullReview bool
	// Purpose says the same for older templates: "master-plan", "pr-fix", "pr-review", or empty for a sprint.
	Purpose string

	Branch, BaseBranch string
	// Product is the tree of the branch without the sprints' documents.
	Base, Product Hash
	// DiffBase is the commit to diff from: Base, or the base branch as it was last merged in.
	DiffBase Hash
	// BaseFailure is the check that fails on the base, or nil.
	BaseFailure *CheckResult
	// NeedsHarness means that it fails only because the project has no tests yet.
	NeedsHarness bool
	// KnownFailures are the first of the tests that fail on the base, and OtherKnownFailures counts the rest.
	KnownFailures      []string
	OtherKnownFailures int
	// ChecksCollide means that two runs of the tests at once get in each other's way.
	ChecksCollide bool
	Binding       Binding
	Handover      Handover
	Config        Config
	Lessons       Notebook

	Phase, Trust string
	Backlog      Backlog
	Planning     Planning
	// Audit is the latest one. Its Verdict is empty before the first.
	Audit Audit
	// Roadmap is the result of a master plan, or nil.
	Roadmap *MasterPlan
	// Cap is the budget that binds the sprint, in dollars or in tokens.
	Cap   string
	Spent Spend

	// state is zero outside a sprint, so the methods find nothing.
	state sprints.State
	// estimated is the state, or outside a sprint one that would open with the same settings.
	estimated sprints.State
}

// maxKnownFailures bounds the KnownFailures of a Sprint.
const maxKnownFailures = 50

// FromParams converts what is known before a sprint begins. That is all that a
// master plan, a later retro or a tuner has.
func FromParams(s sprints.Params) Sprint {
	shown := min(len(s.KnownFailures), maxKnownFailures)
	return Sprint{
		ID: SprintID(s.ID), Name: s.Name, Title: s.Title(), Goal: s.Goal, Context: s.Context, Features: s.Features, Project: SprintID(s.Project),

		IsMasterPlan:  s.ID.IsPlan(),
		IsPullRequest: s.Purpose == sprints.ForFix || s.Purpose == sprints.ForReview,
		IsPullReview:  s.Purpose == sprints.ForReview,
		Purpose:       string(s.Purpose),

		Branch: s.Branch, BaseBranch: s.BaseBranch, Base: Hash(s.Base), DiffBase: Hash(s.Base), Trust: string(s.Trust),
		BaseFailure: Optional(s.BaseFailure, NewCheckResult), NeedsHarness: s.NeedsHarness,
		KnownFailures: s.KnownFailures[:shown], OtherKnownFailures: len(s.KnownFailures) - shown,

		Binding:   Binding{Path: s.Binding.Path, Revision: s.Binding.Revision, Text: s.Binding.Text},
		Handover:  Handover{From: SprintID(s.Handover.From), Items: s.Handover.Items, More: s.Handover.More},
		Config:    newConfig(s.Config),
		Lessons:   Notebook(s.Lessons),
		Cap:       calls.Budget{Settings: s.Settings}.Cap(),
		Spent:     newSpend(calls.Spend{}),
		estimated: sprints.State{Params: s, Rules: sprints.DefaultRules()},
	}
}

// NewSprint converts a sprint's state.
func NewSprint(s sprints.State) Sprint {
	sprint := FromParams(s.Params)
	sprint.state, sprint.estimated = s, s
	sprint.Title = s.Title()
	sprint.Product = Hash(s.Product)
	sprint.DiffBase = Hash(s.DiffBase())
	sprint.ChecksCollide = s.ChecksCollide()
	sprint.Phase = string(s.Phase)
	sprint.Backlog = Backlog{Text: s.Backlog.Text}
	sprint.Planning = Planning{Returned: Optional(s.Planning.Returned, newReturnedBacklog), Edits: s.Planning.Edits}
	sprint.Audit = NewAudit(s.Audit())
	sprint.Cap = s.Budget().Cap()
	sprint.Spent = newSpend(s.Calls.Spent())
	return sprint
}

// Stories lists every story in backlog order, dropped ones too.
func (s Sprint) Stories() []*Story { return immutable.Map(s.state.Stories, NewStory) }

// Delivered lists the stories that have landed and are not dropped.
func (s Sprint) Delivered() []*Story { return immutable.Map(s.state.Stories.Delivered(), NewStory) }

// Revisions lists the changes that the user asked for after a close, oldest first.
func (s Sprint) Revisions() []*Story { return immutable.Map(s.state.Stories.Revisions(), NewStory) }

// Unrefined lists the stories whose criteria a tech lead sent back.
func (s Sprint) Unrefined() []*Story { return immutable.Map(s.state.Stories.Unrefined(), NewStory) }

// Waves groups the stories: each comes after its dependencies, and beside none that shares its files.
func (s Sprint) Waves() [][]*Story {
	return immutable.Map(s.state.Stories.Waves(), func(wave []*sprints.Story) []*Story { return immutable.Map(wave, NewStory) })
}

// Room is how many stories of usual cost fit in the budget, and at least one.
func (s Sprint) Room() int { return estimate.Room(s.estimated) }

// StoryNeeds is the budget that one more story needs, in dollars. It is 0 on a subscription.
func (s Sprint) StoryNeeds() float64 { return estimate.StoryNeeds(s.estimated) }

// History lists the merges that changed the product, oldest first.
func (s Sprint) History() []Merge {
	return immutable.Map(s.state.History, func(m sprints.Merge) Merge {
		return Merge{Story: string(m.Story), Origin: m.Origin, From: Hash(m.From), Work: Hash(m.Work), Commit: Hash(m.Commit)}
	})
}

// Changes lists the user's changes to the plan.
func (s Sprint) Changes() []Change { return immutable.Map(s.state.Changes, NewChange) }

// SprintID names a sprint, as in "sprint-3".
type SprintID string

// Folder is the directory of the sprint's documents.
func (id SprintID) Folder() string { return sprints.ID(id).Dir() }

// Binding is the spec that governs a sprint. It is empty where there is none.
type Binding struct {
	Path, Revision, Text string
}

// Handover is what earlier sprints left open. From is the latest of them.
type Handover struct {
	From  SprintID
	Items []string
	// More counts the items that are left out.
	More int
}

// Config is part of the sprint's configuration.
type Config struct {
	Checks []Check
	// ChecksRemotely means that CI runs the checks.
	ChecksRemotely bool
	// Tests and Protect are globs.
	Tests, Protect []string
	// Review is "lean" where one call gives all of the panel's votes.
	Review      string
	Parallel    int
	Budget      Budget
	Specialists map[string]Specialist
}

func newConfig(c config.Config) Config {
	specialists := map[string]Specialist{}
	for name, specialist := range c.Specialists {
		specialists[name] = Specialist{For: specialist.For}
	}
	return Config{
		Checks: immutable.Map(c.Checks, newCheck), ChecksRemotely: c.ChecksRemotely(), Tests: c.Tests, Protect: c.Protect,
		Review: string(c.Review), Parallel: c.Parallel, Budget: Budget{USD: c.Budget.USD, Tokens: c.Budget.Tokens},
		Specialists: specialists,
	}
}

// HasTests reports whether a glob of the tests ends in the text, as in "_test.go".
func (c Config) HasTests(suffix string) bool {
	return slices.ContainsFunc(c.Tests, func(glob string) bool { return strings.HasSuffix(glob, suffix) })
}

// Budget caps a sprint's spend. Tokens counts only calls without a price.
type Budget struct {
	USD    float64
	Tokens int64
}

// Specialist is an implementer that a design may ask for.
type Specialist struct {
	// For says which stories suit it.
	For string
}

// Notebook is the text of the lessons file.
type Notebook string

// Lessons lists the lessons of all roles, oldest first.
func (n Notebook) Lessons() []Lesson { return immutable.Map(lessons.Notebook(n).Lessons(), NewLesson) }

// Backlog is the backlog as its author wrote it.
type Backlog struct {
	Text string
}

// Planning is what has happened to the backlog.
type Planning struct {
	// Returned is the product owner's last backlog if it was invalid, or nil.
	Returned *ReturnedBacklog
	// Edits counts the user's edits.
	Edits int
}

// ReturnedBacklog is an invalid backlog, and what is wrong with it.
type ReturnedBacklog struct {
	Text   string
	Faults []string
}

func newReturnedBacklog(b sprints.BacklogReturned) ReturnedBacklog {
	return ReturnedBacklog{Text: b.Text, Faults: b.Faults}
}

// Spend prints as the cost of some calls.
type Spend struct {
	printed
	Calls int
}

func newSpend(s calls.Spend) Spend { return Spend{printed(s.String()), s.Calls} }

// Merge is a change to the product.
type Merge struct {
	// Story is empty for adopted commits, and Origin says where those come from.
	Story, Origin string
	// Commit merges Work into From.
	From, Work, Commit Hash
}

// Change prints as one of the user's changes to the plan.
type Change struct {
	printed
	Reason string
}

// NewChange converts a change.
func NewChange(c sprints.Change) Change { return Change{printed(c.String()), c.Reason} }

// MasterPlan is a roadmap, with the planner's report.
type MasterPlan struct {
	Roadmap Roadmap
	Report  string
}

// NewMasterPlan converts a roadmap.
func NewMasterPlan(p sprints.RoadmapWritten) MasterPlan {
	roadmap := Roadmap{Sprints: immutable.Map(p.Roadmap.Sprints, newPlannedSprint), Warnings: p.Roadmap.Warnings}
	return MasterPlan{Roadmap: roadmap, Report: p.Report}
}

// Roadmap is a master plan's sprints, in order.
type Roadmap struct {
	Sprints  []PlannedSprint
	Warnings []string
}

// PlannedSprint is one sprint of a master plan.
type PlannedSprint struct {
	ID        SprintID
	Tokens    int
	DependsOn []string
	Features  []Feature
}

func newPlannedSprint(p sprints.PlannedSprint) PlannedSprint {
	features := immutable.Map(p.Features, func(f sprints.SizedFeature) Feature {
		return Feature{Name: f.Name, Summary: f.Summary, Lines: f.Lines, DependsOn: f.DependsOn}
	})
	return PlannedSprint{ID: SprintID(p.ID), Tokens: p.Tokens, DependsOn: texts(p.DependsOn), Features: features}
}

// Feature is a feature of a master plan.
type Feature struct {
	Name, Summary string
	Lines         int
	DependsOn     []string
}

// Audits lists the sprint's audits, oldest first.
func (s Sprint) Audits() []Audit { return immutable.Map(s.state.Audits, NewAudit) }

// AuditScope lists the stories that the audit rules on: the delivered ones, then the inherited.
func (s Sprint) AuditScope() []*Story { return immutable.Map(s.state.AuditScope(), NewStory) }

// InheritedStories lists the stories in a fork's base that have passed no audit.
func (s Sprint) InheritedStories() []InheritedStory {
	return immutable.Map(s.state.InheritedStories(), func(u sprints.UnauditedStory) InheritedStory {
		return InheritedStory{
			Sprint: SprintID(u.Sprint), ID: string(u.ID), Kind: string(u.Kind), Text: u.Text,
			Criteria: immutable.Map(u.Criteria, newCriterion),
			Landings: immutable.Map(u.Landings, func(h sprints.Hash) Hash { return Hash(h) }),
		}
	})
}

// InheritedStory is a story that landed in an earlier sprint.
type InheritedStory struct {
	Sprint         SprintID
	ID, Kind, Text string
	Criteria       []Criterion
	Landings       []Hash
}

// Audit is an auditor's report on one product tree.
type Audit struct {
	Product Hash
	// Line is the auditor's own closing verdict, and Verdict the one that counts.
	Line, Verdict, Report string
	Violations, Creep     []Remark
	// Lanes are missing work that fails the audit. FollowUps and Notes fail nothing.
	Lanes            []NewLane
	FollowUps, Notes []string
	// SignOff is the product owner's ruling on the scope creep, or nil.
	SignOff *SignOff

	source sprints.Audit
}

// NewAudit converts an audit.
func NewAudit(a sprints.Audit) Audit {
	return Audit{
		Product: Hash(a.Product), Line: string(a.Line), Verdict: string(a.Verdict), Report: a.Report,
		Violations: immutable.Map(a.Violations, NewRemark), Creep: immutable.Map(a.Creep, NewRemark),
		Lanes:     immutable.Map(a.Lanes, func(l sprints.NewLane) NewLane { return NewLane{Title: l.Title, Criterion: l.Criterion} }),
		FollowUps: a.FollowUps, Notes: a.Notes(),
		SignOff: Optional(a.SignOff, func(s sprints.SignOff) SignOff { return SignOff{Verdict: string(s.Verdict), Report: s.Report} }),
		source:  a,
	}
}

// Ruling returns the ruling on a criterion. Its Verdict is empty where there is none.
func (a Audit) Ruling(criterion string) Ruling {
	return newRuling(a.source.Ruling(backlog.CriterionID(criterion)))
}

// Artifacts returns the files that the auditor left as evidence.
func (a Audit) Artifacts() Artifacts { return newArtifacts(a.source.Artifacts) }

// Faults lists what the audit holds against a story.
func (a Audit) Faults(story *Story) []string { return a.source.Faults(story.source) }

// Remark prints as something that an auditor holds against a story.
type Remark struct {
	printed
}

// NewRemark converts a remark.
func NewRemark(r verdicts.Remark) Remark { return Remark{printed(r.String())} }

// NewLane is work that an audit finds missing.
type NewLane struct {
	Title, Criterion string
}

// SignOff approves or rejects work that no story asked for.
type SignOff struct {
	Verdict, Report string
}
