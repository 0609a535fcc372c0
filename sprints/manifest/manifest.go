// Package manifest builds, reads and checks the record in a sprint's close commit.
package manifest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/format"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/summary"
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
	Title  string     `json:"title,omitempty"`
	Goal   string     `json:"goal"`
	Branch string     `json:"branch"`
	Began  time.Time  `json:"began"`
	Ended  time.Time  `json:"ended"`

	Base sprints.Hash `json:"base"`
	// Parent is the branch's last commit before the close commit, which cannot hold its own id.
	Parent  sprints.Hash `json:"parent"`
	Product sprints.Hash `json:"product"`
	// Tag is the name of the tag that the close commit is for.
	Tag    string        `json:"tag,omitempty"`
	Layout config.Layout `json:"layout,omitzero"`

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
	// BaseCheck is the last check of the product's merge with its base branch.
	BaseCheck sprints.BaseCheck `json:"base_check,omitzero"`

	Cost calls.CostRecord `json:"cost"`
	// Report lets a plain clone look back on the sprint. No check rests on it.
	Report stats.Report `json:"retro"`
	// Summary is for the page in a plain clone. No check rests on it either.
	Summary summary.Summary `json:"summary,omitzero"`

	// Documents has every other file in the sprint's directory, by its path there.
	Documents map[string]Digest `json:"documents"`
	// Shared has the files outside that directory which the first release wrote, by their whole paths.
	Shared map[string]Digest `json:"shared,omitempty"`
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

// Table returns a story's criteria with their tests, from the proofs of its landings.
func (m Manifest) Table(story Story) pipeline.Table {
	var commits []pipeline.ProvedCommit
	for _, merge := range m.MergesOf(story.ID) {
		if merge.Kind == Landing {
			commits = append(commits, pipeline.ProvedCommit{Proof: merge.Proof, ByUser: merge.ByUser})
		}
	}
	return pipeline.NewTable(backlog.Spec{Kind: story.Kind, Output: story.Output, Criteria: story.Criteria}, commits, story.TestsChangedBy)
}

// RecordPaths is as in [sprints.Rules].
func (m Manifest) RecordPaths() []string { return m.Rules.RecordPaths(m.Sprint) }

// LastOnBranch returns the commit on which the sprint branch ended, given the close commit.
func (m Manifest) LastOnBranch(closeCommit sprints.Hash) sprints.Hash {
	if m.Layout.Record == config.RecordOnBranch {
		return closeCommit
	}
	return m.Parent
}

// LeanLandings counts the landings whose five votes came from one call.
func (m Manifest) LeanLandings() int {
	return len(immutable.Filter(m.Merges, func(merge Merge) bool { return merge.Review == config.LeanReview }))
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
	// KnownFailures are the tests that failed on the base, and that the checks did not count.
	KnownFailures []string `json:"known_failures,omitempty"`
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
	FixesBase bool                `json:"mends_base,omitempty"`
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
	// Revision marks a change that the user asked of the closed sprint.
	Revision bool `json:"revision,omitempty"`
	// TestsChangedBy lists the later stories that changed its tests, which leaves its criteria unproved.
	TestsChangedBy []backlog.StoryID `json:"tests_changed_by,omitempty"`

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
	// Commit is on the branch, and adds the changes of Work to its first parent.
	// Work is the commit that everything below is about.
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
	// ReviewReason says why the story needed that review, whatever the configuration said.
	ReviewReason string `json:"review_reason,omitempty"`
	// Accepted means that the user settled an escalated panel in the story's favour.
	Accepted bool `json:"accepted,omitempty"`
	// ByUser means that the user took the story over, and handed in Work in the implementer's place.
	ByUser bool `json:"by_user,omitempty"`
}

// Name says which merge this is, for people to read.
func (m Merge) Name() string {
	if m.Story == "" {
		return "the " + string(m.Kind) + " " + m.Commit.Short()
	}
	return string(m.Story) + "'s " + string(m.Kind) + " " + m.Commit.Short()
}

// Audit is the audit that let the sprint close. Its fields are those of a [sprints.Audit].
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

// Digest is the SHA-256 of a file's bytes, as "sha256:" and hexadecimal digits.
type Digest string

// DigestOf returns the digest of a file's content.
func DigestOf(content []byte) Digest {
	return Digest(fmt.Sprintf("sha256:%x", sha256.Sum256(content)))
}

// Encode returns the manifest as it is committed.
func (m Manifest) Encode() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(m)
	return text.Bytes(), err
}

// Parse reads a manifest that anyone may have written, and refuses one
// from a newer release with a [*NewerError]. In what it returns, every
// commit is a full id, which git cannot take for an option or a name, and every
// story's merge is of a story that is listed. Nothing is known yet about whether it is true.
func Parse(data []byte) (Manifest, error) {
	// A newer format may have changed any other field's type.
	var version struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &version); err != nil {
		return Manifest{}, fmt.Errorf("it is not a manifest: %w", err)
	}
	switch {
	case version.Format > format.Manifest:
		return Manifest{}, &format.NewerError{Format: "manifest", Version: version.Format, Newest: format.Manifest}
	case version.Format < 1:
		return Manifest{}, errors.New("it is not a manifest: it states no format")
	}
	var m Manifest
	if err := json.Unmarshal(data, &m); err != nil {
		return Manifest{}, fmt.Errorf("it is not a manifest: %w", err)
	}
	m.upgrade()
	if err := m.Rules.Pipelines.Validate(m.Settings.Remote); err != nil {
		return Manifest{}, err
	}
	// What is hidden is not compared with the audited product.
	if hidden := m.Rules.Hidden; len(hidden) > 0 && !slices.Equal(hidden, sprints.FirstRules().Hidden) {
		return Manifest{}, fmt.Errorf("its rules hide %.100q from the checks, which no sprint can", hidden)
	}
	if err := m.checkIDs(); err != nil {
		return Manifest{}, err
	}
	return m, m.checkStories()
}

// upgrade fills in what a manifest of the first release lacks.
func (m *Manifest) upgrade() {
	if m.Rules.Pipelines == nil {
		m.Rules = sprints.FirstRules().For(sprints.ForSprint, m.Settings.Remote)
	}
	if m.Layout == (config.Layout{}) {
		m.Layout = config.FirstLayout()
		m.Tag = m.Layout.Tag.Name(m.Sprint.Label(), 1)
	}
	for i, merge := range m.Merges {
		if merge.Kind == Landing && merge.Review == "" {
			m.Merges[i].Review = config.FullReview
		}
	}
	if m.Control.Due != nil {
		return
	}
	// Nothing says to which phases a gate belonged, so one that nobody measured may not have been due.
	for _, reading := range m.Control.Gates {
		if reading.Enforced {
			due := m.Control.Due[reading.Gate] || isComputed(reading) || reading.Judge(reading.Bound) != gates.Unmeasured
			m.Control.Due = immutable.Set(m.Control.Due, reading.Gate, due)
		}
	}
}

var fullHash = regexp.MustCompile(`^[0-9a-f]{40}$`)

func (m Manifest) checkIDs() error {
	hashes := []sprints.Hash{m.Base, m.Parent, m.Product, m.Audit.Product}
	for _, merge := range m.Merges {
		hashes = append(hashes, merge.Commit, merge.Work)
		if merge.Kind != Adoption || merge.LaneBase != "" {
			hashes = append(hashes, merge.LaneBase)
		}
		if merge.Incoming != "" {
			hashes = append(hashes, merge.Incoming)
		}
		for _, review := range merge.Reviews {
			if review.Carried != "" {
				hashes = append(hashes, review.Carried)
			}
		}
	}
	for _, hash := range hashes {
		if !fullHash.MatchString(string(hash)) {
			return fmt.Errorf("it has %.60q where the full id of a git object belongs", hash)
		}
	}
	return nil
}

func (m Manifest) checkStories() error {
	if len(m.Stories) > backlog.MaxStories {
		return fmt.Errorf("it has over %d stories, which no sprint can", backlog.MaxStories)
	}
	listed := map[backlog.StoryID]bool{}
	for _, story := range m.Stories {
		if story.ID == "" || listed[story.ID] {
			return fmt.Errorf("the story id %.60q is empty or used twice", story.ID)
		}
		listed[story.ID] = true
	}
	for _, merge := range m.Merges {
		switch {
		case merge.Kind == Adoption && merge.Story == "":
		case merge.Kind != Landing && merge.Kind != Removal:
			return fmt.Errorf("the merge %s is of the kind %.60q, and of the story %.60q", merge.Commit.Short(), merge.Kind, merge.Story)
		case !listed[merge.Story]:
			return fmt.Errorf("the merge %s is of the story %.60q, which is not listed", merge.Commit.Short(), merge.Story)
		}
	}
	return nil
}

// Trailers returns the lines that end the close tag's message. They state the
// result, and bind the manifest, which has that digest.
func (m Manifest) Trailers(digest Digest) string {
	return fmt.Sprintf("Scrum-Sprint: %s\nScrum-Result: stories=%d/%d audit=%s\nScrum-Manifest: %s\n",
		m.Sprint, len(m.Delivered()), len(m.Stories), m.Audit.Verdict, digest)
}
