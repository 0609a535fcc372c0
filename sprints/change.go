package sprints

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// ChangeKind says how the plan of a sprint was changed.
type ChangeKind string

// The kinds of change.
const (
	ChangeAdded     ChangeKind = "added"
	ChangeReplanned ChangeKind = "replanned"
	ChangeCancelled ChangeKind = "cancelled"
	ChangeRecalled  ChangeKind = "recalled"
	ChangeResolved  ChangeKind = "resolved"
	ChangeRerouted  ChangeKind = "rerouted"
	ChangeRebound   ChangeKind = "rebound"
	ChangeTookOver  ChangeKind = "took-over"
	ChangeHandedIn  ChangeKind = "handed-in"
	// ChangeReconciled gave a lane the pull request of an aborted sprint.
	ChangeReconciled ChangeKind = "reconciled"
)

// Change is one of the user's changes to the plan, and why they made it.
type Change struct {
	Kind  ChangeKind      `json:"kind"`
	Story backlog.StoryID `json:"story,omitempty"`
	// What says the rest, such as the new route.
	What   string    `json:"what,omitempty"`
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`
}

func (c Change) String() string {
	return strings.Join(strings.Fields(fmt.Sprint(c.Kind, " ", c.Story, " ", c.What)), " ")
}

func (s *State) change(c Change) {
	s.Planning.ByUser = s.Planning.ByUser || c.Story != "" && c.Kind != ChangeRerouted
	s.Changes = immutable.Append(s.Changes, c)
	s.Version++
}

// requireChangeable refuses a change to a plan that is final.
func requireChangeable(s *State) error {
	if s.sealed && !s.AwaitsPull("") {
		return Refuse("%s has its close commit, and its plan is final", s.ID)
	}
	return requireSprint(s, "plan to change")
}

// requireReason is requireChangeable for a change that needs a reason.
func requireReason(s *State, reason string) error {
	if err := requireChangeable(s); err != nil || strings.TrimSpace(reason) != "" {
		return err
	}
	return Refuse("every change to the plan is recorded with its reason: add --reason")
}

func requirePause(s *State, what string) error {
	if !s.paused() {
		return Refuse("%s needs a paused sprint, and %s is not: run `scrum pause` first", what, s.ID)
	}
	return nil
}

// WithPause returns the facts that record a change to a sprint that has no driver.
// Such a sprint is paused, and a change that needs a pause has that written down first.
func WithPause(s State, change Fact) []Fact {
	if _, err := s.After(change); err != nil && !s.paused() && !s.Finished() {
		return []Fact{Halted{Stop: Stop{Cause: CausePaused, Detail: "The user is changing the plan."}}, change}
	}
	return []Fact{change}
}

// PlanUpdated records how many of the sprint's changes plan.md includes.
type PlanUpdated struct {
	Changes int `json:"changes"`
}

func (f PlanUpdated) apply(s *State, _ time.Time) error {
	s.Planning.Followed = f.Changes
	return nil
}

// PlanOutdated reports whether plan.md has yet to follow a change, and can.
func (s State) PlanOutdated() bool {
	return s.Planning.Followed < len(s.Changes) && len(s.Stories) > 0 && !s.sealed && !s.Finished()
}

const (
	// MaxSpec is the size, in bytes, of the largest governing document.
	MaxSpec = 256 << 10
	// NoRevision is the revision of a sprint that is bound to no document.
	NoRevision = "none"
	// minRevisionLen is how much of a revision names it.
	minRevisionLen = 8
)

// Binding is the document that governs a sprint, as it was when it was bound.
type Binding struct {
	// Path is from the top of the repository, or absolute for a file outside it.
	Path string `json:"path"`
	// Revision is the SHA-256 of the file, in hex.
	Revision string `json:"revision"`
	Text     string `json:"text,omitempty"`
}

// Is reports whether a revision, or a prefix of one, is the bound one.
func (b Binding) Is(revision string) bool {
	revision = strings.ToLower(strings.TrimPrefix(revision, "sha256:"))
	if b.Revision == "" {
		return revision == NoRevision
	}
	return len(revision) >= minRevisionLen && strings.HasPrefix(b.Revision, revision)
}

// SpecRebound swaps the governing document, if it is still the one that the user expects.
type SpecRebound struct {
	Expected string  `json:"expected"`
	Binding  Binding `json:"spec"`
	Reason   string  `json:"reason"`
}

func (f SpecRebound) validate(s *State) error {
	switch {
	case !s.Binding.Is(f.Expected):
		return Refuse("conflict: %s is bound to the revision %s, not %.70s. Read the spec again, and expect that revision", s.ID, cmp.Or(s.Binding.Revision, NoRevision), f.Expected)
	case slices.ContainsFunc(s.Calls.Running, func(c calls.Call) bool { return c.Role == roles.Auditor || c.Role == roles.ProductOwner }):
		return Refuse("an agent is reading the spec of %s now: pause the sprint, and let that call end", s.ID)
	}
	return requireReason(s, f.Reason)
}

func (f SpecRebound) apply(s *State, at time.Time) error {
	what := "the spec from " + cmp.Or(s.Binding.Revision, NoRevision) + " to " + f.Binding.Revision
	s.change(Change{Kind: ChangeRebound, What: what, Reason: f.Reason, Time: at})
	s.Binding = f.Binding
	s.reopen()
	return nil
}
