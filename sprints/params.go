package sprints

import (
	"cmp"
	"strings"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Params are the inputs of a sprint, recorded when it opens.
type Params struct {
	ID      ID      `json:"id"`
	Purpose Purpose `json:"purpose,omitempty"`
	Goal    string  `json:"goal"`
	// Name is a title for people, and Context what the user adds to the goal for every agent.
	Name    string `json:"name,omitempty"`
	Context string `json:"context,omitempty"`
	// Features name the groups of stories that the user wants.
	Features []string `json:"features,omitempty"`
	// Binding is the governing document, if there is one.
	Binding Binding `json:"spec,omitzero"`
	// Trust is changed only by the user's own command, never by a reloaded configuration.
	Trust phases.Trust `json:"trust,omitempty"`
	// AllGates means that every gate is enforced, not only the free ones.
	AllGates bool `json:"all_gates,omitempty"`
	// ForkOf is the sprint whose unfinished work this one carries on, and Project the master plan that it is part of.
	ForkOf  ID `json:"fork_of,omitempty"`
	Project ID `json:"project,omitempty"`
	// Unaudited is set in a fork whose base holds such work.
	Unaudited Unaudited `json:"unaudited,omitzero"`
	// Issue is the GitHub issue that the sprint is for, if any.
	Issue  int    `json:"issue,omitempty"`
	Branch string `json:"branch"`
	Base   Hash   `json:"base"`
	// Upstream is set where Base is itself under review: it is the commit that the pull request left.
	Upstream Hash `json:"upstream,omitempty"`
	// BaseBranch is the branch that the sprint was started from, if any.
	BaseBranch  string `json:"base_branch,omitempty"`
	BaseProduct Hash   `json:"base_product"`
	// BaseFailure is the check that fails on a base that the sprint is to fix.
	BaseFailure *pipeline.CheckResult `json:"base_failure,omitempty"`
	// NeedsHarness means that the base fails only because the project has no tests yet.
	NeedsHarness bool `json:"needs_harness,omitempty"`
	// KnownFailures are the sorted titles of the tests that fail on the base, and are not held against a story.
	KnownFailures []string `json:"known_failures,omitempty"`
	// Unchecked says which of the project's suites, gates and CI commands no check runs.
	Unchecked  []string   `json:"unchecked,omitempty"`
	Experience Experience `json:"experience,omitzero"`
	// Handover is what earlier sprints left open.
	Handover Handover `json:"handover,omitzero"`
	config.Settings
}

// Parameters lets generic code read the Params that a state embeds.
func (p Params) Parameters() Params { return p }

// Title is [State.Title] where there is no backlog, as in a master plan.
func (p Params) Title() string {
	goal, _, _ := strings.Cut(p.Goal, "\n")
	return backlog.ClipTitle(cmp.Or(p.Name, goal))
}

// IsSprint is false for a journal that fixes or reviews someone else's pull request.
func (p Params) IsSprint() bool { return p.Purpose == ForSprint }

// IsReview reports whether the journal only reviews a pull request. It then has no branch, and stays in its clone.
func (p Params) IsReview() bool { return p.Purpose == ForReview }

// InstructionBase is the commit whose instructions and deny rules hold for the agents.
func (p Params) InstructionBase() Hash { return cmp.Or(p.Upstream, p.Base) }

// Rules are the pipelines and gates that a sprint must pass. It records them when it
// opens and in its manifest, so later releases drive and verify it by the same rules.
type Rules struct {
	Pipelines pipeline.Set `json:"pipelines"`
	// Gates are the built-in ones, which the configuration can change and add to.
	Gates []gates.Gate `json:"gates,omitempty"`
	// Hidden are globs of the paths that are no part of the product. Only the first release set any.
	Hidden []string `json:"hidden,omitempty"`
}

// RecordPaths returns globs of the paths that belong to a sprint's record. No story
// may change them, and no check sees them where they are on the branch.
func (r Rules) RecordPaths(id ID) []string {
	if len(r.Hidden) > 0 {
		return r.Hidden
	}
	return []string{id.Dir()}
}

// DefaultRules returns the rules of a new sprint.
func DefaultRules() Rules {
	return Rules{Pipelines: pipeline.Defaults(), Gates: gates.Builtin()}
}

// For adapts the rules to what a journal is for, and to where its checks run.
func (r Rules) For(purpose Purpose, remoteChecks bool) Rules {
	if remoteChecks {
		r.Pipelines = r.Pipelines.Remote()
	}
	if purpose == ForReview {
		r.Pipelines = r.Pipelines.Survey()
	}
	if purpose != ForSprint {
		r.Gates = nil
	}
	return r
}

// Experience sums up the cost of a repository's earlier sprints. A sprint records it
// when it opens, so that its estimates depend only on its own journal.
type Experience struct {
	// Sprints counts those that landed a story, Stories what they landed, and Rounds the attempts at those.
	Sprints int `json:"sprints"`
	Stories int `json:"stories"`
	Rounds  int `json:"rounds"`
	// CheckRuns counts the runs of the checks that passed, and CheckTime sums them.
	CheckRuns int             `json:"check_runs,omitempty"`
	CheckTime config.Duration `json:"check_time,omitempty"`
	Samples   []Sample        `json:"samples,omitempty"`
}

// Sample sums the work of a role with one agent and model.
type Sample struct {
	Role  roles.Role `json:"role"`
	Agent string     `json:"agent"`
	Model string     `json:"model,omitempty"`
	// Jobs counts the stories that the role saw through, or for a sprint-wide
	// role the sprints. Cost has all their calls: later rounds, nudges and
	// retries too, whoever took those.
	Jobs int              `json:"jobs"`
	Cost calls.CostRecord `json:"cost"`
}

// Handover is the work that earlier sprints left open.
type Handover struct {
	// Items are the newest of it, as the product owner sees them, and From is the sprint of the first.
	From  ID       `json:"from"`
	Items []string `json:"items"`
	// More counts the items that are left out.
	More int `json:"more,omitempty"`
	// Open is all of it, newest first, and Settled has the ids of the items that were delivered or dismissed.
	Open    []OpenItem `json:"open,omitempty"`
	Settled []string   `json:"settled,omitempty"`
}

// OpenItem is one piece of carried work.
type OpenItem struct {
	ID   string `json:"id"`
	From ID     `json:"from"`
	Text string `json:"text"`
}

func (i OpenItem) String() string { return i.Text + " [" + i.ID + ", from " + string(i.From) + "]" }

// Limits on input, in bytes unless the name says otherwise. Each is far above
// real use, and what exceeds one is refused before it is parsed.
const (
	MaxGoal   = 64 << 10
	MaxAnswer = 64 << 10
	MaxReport = 1 << 20
)

// MaxStoryReport is how much of an agent's report on one story is kept, unless more
// of it has to be parsed. Each is held in memory, journaled twice and committed.
const MaxStoryReport = 64 << 10
