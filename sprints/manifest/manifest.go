// Package manifest builds, reads and checks the record in a sprint's close commit.
package manifest

import (
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

const (
	// FileName is the manifest's file in a sprint's directory.
	FileName = "manifest.json"
	// MaxSize is the size, in bytes, of the largest manifest that is read.
	MaxSize = 64 << 20
)

// Manifest is the record in a sprint's close commit. With the repository's
// history, it is all that is needed to check the sprint again. Agents' reports
// and the checks' output are left to the documents.
type Manifest struct {
	Format int        `json:"format"`
	Sprint sprints.ID `json:"sprint"`
	Goal   string     `json:"goal"`
	Branch string     `json:"branch"`
	Began  time.Time  `json:"began"`
	Ended  time.Time  `json:"ended"`

	Base sprints.Hash `json:"base"`
	// Parent is the close commit's parent, since a commit cannot hold its own id.
	Parent  sprints.Hash `json:"parent"`
	Product sprints.Hash `json:"product"`

	Rules    sprints.Rules `json:"rules,omitzero"`
	Settings CheckSettings `json:"settings"`
	Stories  []Story       `json:"stories"`
	// Inherited are the stories in a fork's base that its audit covers, by the ids of its rulings.
	Inherited []sprints.UnauditedStory `json:"inherited,omitempty"`
	// Merges are all the changes to the product, oldest first.
	Merges    []Merge    `json:"merges"`
	Audit     Audit      `json:"audit"`
	Decisions []Decision `json:"decisions,omitempty"`
	// Changes are the user's to the plan, and Spec the governing document, without its text.
	Changes []sprints.Change `json:"changes,omitempty"`
	Spec    sprints.Binding  `json:"spec,omitzero"`
	Control Control          `json:"control,omitzero"`

	Cost calls.CostRecord `json:"cost"`
	// Report lets a plain clone look back on the sprint. No check rests on it.
	Report stats.Report `json:"retro"`

	// Documents has every other file in the sprint's directory, by its path there.
	Documents map[string]Digest `json:"documents"`
	// Shared has the files outside that directory which it wrote, by their whole paths.
	Shared map[string]Digest `json:"shared,omitempty"`
}

// CheckSettings are the part of a configuration that checks and proofs depend on.
type CheckSettings struct {
	Checks config.Checks `json:"checks"`
	// Remote means that CI stood in for the checks.
	Remote    bool               `json:"remote,omitempty"`
	Retries   int                `json:"check_retries,omitempty"`
	Timeout   config.Duration    `json:"check_timeout"`
	Tests     []string           `json:"tests,omitempty"`
	Proof     config.ProofConfig `json:"proof"`
	Workspace config.Workspace   `json:"workspace,omitzero"`
}

// Over returns the configuration with these settings in place of its own.
func (s CheckSettings) Over(c config.Config) config.Config {
	c.Checks, c.CheckRetries, c.Timeouts.Check = s.Checks, s.Retries, s.Timeout
	c.Tests, c.Proof, c.Workspace = s.Tests, s.Proof, s.Workspace
	return c
}

// Story is what a story was meant to do, and what it took.
type Story struct {
	ID        backlog.StoryID     `json:"id"`
	Title     string              `json:"title"`
	Kind      backlog.Kind        `json:"kind"`
	Criteria  []backlog.Criterion `json:"criteria"`
	DependsOn []backlog.StoryID   `json:"depends_on,omitempty"`
	Dropped   bool                `json:"dropped,omitempty"`
	MendsBase bool                `json:"mends_base,omitempty"`
	Output    backlog.Output      `json:"output,omitempty"`
	// Completion is empty for a dropped story. One that is reported has the Verifier's review.
	Completion sprints.Completion `json:"completion,omitempty"`
	Verifier   *pipeline.Review   `json:"verifier,omitempty"`
	// Files are the globs that its design expects to change, and Declared
	// those of the existing tests and check scripts that it may.
	Files    []string `json:"files,omitempty"`
	Declared []string `json:"declared,omitempty"`
	// Named stands in for a declaration that the design did not make.
	Named []string `json:"named,omitempty"`

	Attempts int `json:"attempts"`
	// Rejections are the steps at which it went back, in order.
	Rejections []pipeline.Step  `json:"setbacks,omitempty"`
	Cost       calls.CostRecord `json:"cost"`
}

// MergeKind says why a merge is on a sprint's branch.
type MergeKind string

// The kinds of merge.
const (
	// Landing is a story's work, after the whole lane.
	Landing MergeKind = "landing"
	// Removal takes a dropped story off the branch, after the checks alone.
	Removal MergeKind = "removal"
	// Adoption is work from outside the sprint, after the checks alone.
	Adoption MergeKind = "adoption"
)

// Merge is one merge, and what let it onto the branch. An adoption has
// only its commits, and a removal nothing beyond its checks.
type Merge struct {
	Kind  MergeKind       `json:"kind"`
	Story backlog.StoryID `json:"story,omitempty"`
	// Commit is the merge, and Work its second parent: the commit that
	// everything below is about.
	Commit   sprints.Hash `json:"commit"`
	Work     sprints.Hash `json:"work"`
	LaneBase sprints.Hash `json:"lane_base,omitempty"`
	// Incoming is a commit from outside that Work merges, and that no reviewer
	// judged. Origin says where an adoption comes from.
	Incoming sprints.Hash `json:"incoming,omitempty"`
	Origin   string       `json:"origin,omitempty"`

	Checks      pipeline.CheckResults `json:"checks,omitempty"`
	Proof       *pipeline.Proof       `json:"proof,omitempty"`
	Probe       *pipeline.Probe       `json:"probe,omitempty"`
	Declaration *pipeline.Declaration `json:"declaration,omitempty"`
	Reviews     []pipeline.Review     `json:"reviews,omitempty"`
	Panel       *pipeline.Tally       `json:"panel,omitempty"`
	// Review says how a landing's panel voted. A reloaded configuration can change it between two.
	Review config.ReviewMode `json:"review,omitempty"`
	// Accepted means that the user settled an escalated panel in the story's favour.
	Accepted bool `json:"accepted,omitempty"`
}

// Audit is the audit that let the sprint close. Its fields are an Audit's.
type Audit struct {
	Product    sprints.Hash      `json:"product"`
	Line       verdicts.Verdict  `json:"closing_verdict"`
	Verdict    verdicts.Verdict  `json:"verdict"`
	Rulings    []verdicts.Ruling `json:"rulings"`
	Violations []verdicts.Remark `json:"violations,omitempty"`
	Creep      []verdicts.Remark `json:"creep,omitempty"`
	FollowUps  []string          `json:"follow_ups,omitempty"`
	SignOff    verdicts.Verdict  `json:"sign_off,omitempty"`
	// Rounds counts the sprint's audits, this one included.
	Rounds int `json:"rounds"`
}

// Ruling returns the audit's ruling on a criterion. Its verdict is empty where there is none.
func (a Audit) Ruling(id backlog.CriterionID) verdicts.Ruling {
	return verdicts.RulingOn(a.Rulings, id)
}

// Decision is one of the user's answers, and the cause of the stop that it lifted.
type Decision struct {
	sprints.Answered
	Cause sprints.Cause `json:"cause,omitempty"`
	Time  time.Time     `json:"time"`
}

// Story returns the story with that id, or nil.
func (m Manifest) Story(id backlog.StoryID) *Story {
	if i := slices.IndexFunc(m.Stories, func(story Story) bool { return story.ID == id }); i >= 0 {
		return &m.Stories[i]
	}
	return nil
}

// Delivered lists the stories that were not dropped.
func (m Manifest) Delivered() []Story {
	return immutable.Filter(m.Stories, func(story Story) bool { return !story.Dropped })
}

// MergesOf lists a story's landings and its removal, oldest first.
func (m Manifest) MergesOf(id backlog.StoryID) []Merge {
	return immutable.Filter(m.Merges, func(merge Merge) bool { return merge.Story == id })
}

// LeanLandings counts the landings whose five votes came from one call.
func (m Manifest) LeanLandings() int {
	return len(immutable.Filter(m.Merges, func(merge Merge) bool { return merge.Review == config.LeanReview }))
}

// Name says which merge this is, for people to read.
func (r Merge) Name() string {
	if r.Story == "" {
		return "the " + string(r.Kind) + " " + r.Commit.Short()
	}
	return string(r.Story) + "'s " + string(r.Kind) + " " + r.Commit.Short()
}

// Control is what a manifest says of trust and gates.
type Control struct {
	Trust        phases.Trust           `json:"trust"`
	TrustChanges []sprints.TrustChanged `json:"trust_changes,omitempty"`
	Approvals    []sprints.Move         `json:"approvals,omitempty"`
	BacklogEdits int                    `json:"backlog_edits,omitempty"`
	Gates        []gates.Reading        `json:"gates,omitempty"`
	// Due says of each enforced gate whether the final product had to pass it. One
	// that belongs only to earlier phases may not.
	Due map[gates.ID]bool `json:"gates_due,omitempty"`
}
