package sprints

import (
	"slices"
	"time"
)

const (
	// ManifestName is the manifest's file in a sprint's folder.
	ManifestName = "manifest.json"
	// MaxManifest is the size, in bytes, of the largest manifest that is read.
	MaxManifest = 64 << 20
)

// Manifest is the record in a sprint's close commit. With the repository's
// history, it is all that is needed to check the sprint again. Agents' reports
// and the checks' output are left to the documents.
type Manifest struct {
	Format int       `json:"format"`
	Sprint ID        `json:"sprint"`
	Goal   string    `json:"goal"`
	Branch string    `json:"branch"`
	Began  time.Time `json:"began"`
	Ended  time.Time `json:"ended"`

	Base Hash `json:"base"`
	// Parent is the close commit's parent, since a commit cannot hold its own id.
	Parent  Hash `json:"parent"`
	Product Hash `json:"product"`

	Settings CheckSettings `json:"settings"`
	Stories  []StoryRecord `json:"stories"`
	// Inherited are the stories in a fork's base that its audit covers, by the ids of its rulings.
	Inherited []UnauditedStory `json:"inherited,omitempty"`
	// Merges are all the changes to the product, oldest first.
	Merges    []MergeRecord    `json:"merges"`
	Audit     AuditRecord      `json:"audit"`
	Decisions []DecisionRecord `json:"decisions,omitempty"`
	// Changes are the user's to the plan, and Spec the governing document, without its text.
	Changes []Change      `json:"changes,omitempty"`
	Spec    Binding       `json:"spec,omitzero"`
	Control ControlRecord `json:"control,omitzero"`

	Cost CostRecord `json:"cost"`
	// Report lets a plain clone look back on the sprint. No check rests on it.
	Report Report `json:"retro"`

	// Documents has every other file in the sprint's folder, by its path there.
	Documents map[string]Digest `json:"documents"`
	// Shared has the files outside that folder which it wrote, by their whole paths.
	Shared map[string]Digest `json:"shared,omitempty"`
}

// CheckSettings are the part of a configuration that checks and proofs depend on.
type CheckSettings struct {
	Checks Checks `json:"checks"`
	// Remote means that CI stood in for the checks.
	Remote    bool        `json:"remote,omitempty"`
	Retries   int         `json:"check_retries,omitempty"`
	Timeout   Duration    `json:"check_timeout"`
	Tests     []string    `json:"tests,omitempty"`
	Proof     ProofConfig `json:"proof"`
	Workspace Workspace   `json:"workspace,omitzero"`
}

// Over returns the configuration with these settings in place of its own.
func (s CheckSettings) Over(c Config) Config {
	c.Checks, c.CheckRetries, c.Timeouts.Check = s.Checks, s.Retries, s.Timeout
	c.Tests, c.Proof, c.Workspace = s.Tests, s.Proof, s.Workspace
	return c
}

// StoryRecord is what a story was meant to do, and what it took.
type StoryRecord struct {
	ID        StoryID     `json:"id"`
	Title     string      `json:"title"`
	Kind      Kind        `json:"kind"`
	Criteria  []Criterion `json:"criteria"`
	DependsOn []StoryID   `json:"depends_on,omitempty"`
	Dropped   bool        `json:"dropped,omitempty"`
	MendsBase bool        `json:"mends_base,omitempty"`
	Output    Output      `json:"output,omitempty"`
	// Completion is empty for a dropped story. One that is reported has the Verifier's review.
	Completion Completion `json:"completion,omitempty"`
	Verifier   *Review    `json:"verifier,omitempty"`
	// Files are the globs that its design expects to change, and Declared
	// those of the existing tests and check scripts that it may.
	Files    []string `json:"files,omitempty"`
	Declared []string `json:"declared,omitempty"`
	// Named stands in for a declaration that the design did not make.
	Named []string `json:"named,omitempty"`

	Attempts int `json:"attempts"`
	// Setbacks are the steps at which it went back, in order.
	Setbacks []Step     `json:"setbacks,omitempty"`
	Cost     CostRecord `json:"cost"`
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

// MergeRecord is one merge, and what let it onto the branch. An adoption has
// only its commits, and a removal nothing beyond its checks.
type MergeRecord struct {
	Kind  MergeKind `json:"kind"`
	Story StoryID   `json:"story,omitempty"`
	// Commit is the merge, and Work its second parent: the commit that
	// everything below is about.
	Commit   Hash `json:"commit"`
	Work     Hash `json:"work"`
	LaneBase Hash `json:"lane_base,omitempty"`
	// Incoming is a commit from outside that Work merges, and that no reviewer
	// judged. Origin says where an adoption comes from.
	Incoming Hash   `json:"incoming,omitempty"`
	Origin   string `json:"origin,omitempty"`

	Checks      CheckResults `json:"checks,omitempty"`
	Proof       *Proof       `json:"proof,omitempty"`
	Probe       *Probe       `json:"probe,omitempty"`
	Declaration *Declaration `json:"declaration,omitempty"`
	Reviews     []Review     `json:"reviews,omitempty"`
	Panel       *Tally       `json:"panel,omitempty"`
	// Review says how a landing's panel voted. A reloaded configuration can change it between two.
	Review ReviewMode `json:"review,omitempty"`
	// Accepted means that the user settled an escalated panel in the story's favour.
	Accepted bool `json:"accepted,omitempty"`
}

// AuditRecord is the audit that let the sprint close. Its fields are an Audit's.
type AuditRecord struct {
	Product    Hash     `json:"product"`
	Line       Verdict  `json:"closing_verdict"`
	Verdict    Verdict  `json:"verdict"`
	Rulings    []Ruling `json:"rulings"`
	Violations []Remark `json:"violations,omitempty"`
	Creep      []Remark `json:"creep,omitempty"`
	FollowUps  []string `json:"follow_ups,omitempty"`
	SignOff    Verdict  `json:"sign_off,omitempty"`
	// Rounds counts the sprint's audits, this one included.
	Rounds int `json:"rounds"`
}

// Ruling returns the audit's ruling on a criterion. Its verdict is empty where there is none.
func (a AuditRecord) Ruling(id CriterionID) Ruling {
	return rulingOn(a.Rulings, id)
}

// DecisionRecord is one of the user's answers, and the cause of the stop that it lifted.
type DecisionRecord struct {
	Answered
	Cause Cause     `json:"cause,omitempty"`
	Time  time.Time `json:"time"`
}

// CostRecord is what some agent calls consumed. USD leaves out the calls without a price.
type CostRecord struct {
	USD            float64  `json:"usd"`
	Calls          int      `json:"calls"`
	UnpricedCalls  int      `json:"unpriced_calls,omitempty"`
	UnpricedTokens int64    `json:"unpriced_tokens,omitempty"`
	AgentTime      Duration `json:"agent_time"`
	// EstimatedUSD is what the budget counted, beyond USD, for calls that reported too little.
	EstimatedUSD float64 `json:"estimated_cost_usd,omitempty"`
}

// Story returns the story with that id, or nil.
func (m Manifest) Story(id StoryID) *StoryRecord {
	if i := slices.IndexFunc(m.Stories, func(story StoryRecord) bool { return story.ID == id }); i >= 0 {
		return &m.Stories[i]
	}
	return nil
}

// Delivered lists the stories that were not dropped.
func (m Manifest) Delivered() []StoryRecord {
	return where(m.Stories, func(story StoryRecord) bool { return !story.Dropped })
}

// MergesOf lists a story's landings and its removal, oldest first.
func (m Manifest) MergesOf(id StoryID) []MergeRecord {
	return where(m.Merges, func(merge MergeRecord) bool { return merge.Story == id })
}

// LeanLandings counts the landings whose five votes came from one call.
func (m Manifest) LeanLandings() int {
	return len(where(m.Merges, func(merge MergeRecord) bool { return merge.Review == LeanReview }))
}

// Name says which merge this is, for people to read.
func (r MergeRecord) Name() string {
	if r.Story == "" {
		return "the " + string(r.Kind) + " " + r.Commit.Short()
	}
	return string(r.Story) + "'s " + string(r.Kind) + " " + r.Commit.Short()
}
