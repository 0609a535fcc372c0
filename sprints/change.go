package sprints

import (
	"fmt"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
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
	switch {
	case s.Purpose != ForSprint:
		return refuse("%s is no sprint, and has no plan to change", s.ID)
	case s.sealed && !s.AwaitsPull(""):
		return refuse("%s has its close commit, and its plan is final", s.ID)
	default:
		return nil
	}
}

// requireReason is requireChangeable for a change that needs a reason.
func requireReason(s *State, reason string) error {
	if err := requireChangeable(s); err != nil || strings.TrimSpace(reason) != "" {
		return err
	}
	return refuse("every change to the plan is recorded with its reason: add --reason")
}

func requirePause(s *State, what string) error {
	if !s.paused() {
		return refuse("%s needs a paused sprint, and %s is not: run `scrum pause` first", what, s.ID)
	}
	return nil
}

// Undriven returns the facts that record a change to a sprint that has no driver.
// Such a sprint is paused, and a change that needs a pause has that written down first.
func Undriven(s State, change Fact) []Fact {
	if _, err := s.After(change); err != nil && !s.paused() && !s.Finished() {
		return []Fact{Halted{Stop: Stop{Cause: CausePaused, Detail: "The user is changing the plan."}}, change}
	}
	return []Fact{change}
}

// PlanUpdated means that plan.md tells of so many changes.
type PlanUpdated struct {
	Changes int `json:"changes"`
}

func (f PlanUpdated) apply(s *State, _ time.Time) error {
	s.Planning.Followed = f.Changes
	return nil
}

// PlanLags reports whether plan.md has yet to follow a change, and can.
func (s State) PlanLags() bool {
	return s.Planning.Followed < len(s.Changes) && len(s.Stories) > 0 && !s.sealed && !s.Finished()
}
