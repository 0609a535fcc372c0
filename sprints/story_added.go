package sprints

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// StoryAdded gives a sprint one more lane: for its pull request, a gate, its audit or its user.
type StoryAdded struct {
	Spec backlog.Spec `json:"story_spec"`
	// Design is set where the lane needs no tech lead.
	Design *Design `json:"design,omitempty"`
	// Incoming is a commit that the lane has to merge.
	Incoming Hash `json:"incoming,omitempty"`
	// Gates are those that the lane is to mend, and Iteration counts it against MaxIterations.
	Gates     []gates.ID `json:"gates,omitempty"`
	Iteration bool       `json:"iteration,omitempty"`
	ByAudit   bool       `json:"by_audit,omitempty"`
	// ByUser means that the user added it, for this Reason.
	ByUser bool   `json:"by_user,omitempty"`
	Reason string `json:"reason,omitempty"`
}

func (f StoryAdded) validate(s *State) error {
	byProgram := s.Delivery.On() || s.Phase.After(phases.Design) && (len(f.Gates) > 0 || f.ByAudit)
	switch {
	case f.ByUser && s.NeedsBacklog():
		return refuse("%s has no settled backlog to add to: `scrum start` has it written, and `scrum edit` takes yours", s.ID)
	case f.ByUser:
		if err := requireReason(s, f.Reason); err != nil {
			return err
		}
	case !byProgram:
		return refuse("only the user, a pull request, a gate or the audit adds a story to %s", s.ID)
	}
	switch {
	case f.Spec.ID == "" || len(f.Spec.Criteria) == 0:
		return refuse("a lane needs an id and a criterion")
	case len(s.Stories) >= backlog.MaxStories:
		return refuse("%s is at the limit of %d stories: fork it, or start another", s.ID, backlog.MaxStories)
	case f.Design == nil && s.Purpose != ForSprint:
		return refuse("%s has no planning, so %s needs a design", s.ID, f.Spec.ID)
	case f.Design != nil && len(f.Design.DependsOn) > 0:
		return refuse("the design of %s cannot add a dependency", f.Spec.ID)
	}
	return requireLive(s, f.Spec.ID, f.Spec.DependsOn)
}

func (f StoryAdded) apply(s *State, at time.Time) error {
	if s.Story(f.Spec.ID) != nil {
		return refuse("%s has a lane %s already: choose another id", s.ID, f.Spec.ID)
	}
	if f.ByUser {
		s.Stops.liftApproval()
		s.change(Change{Kind: ChangeAdded, Story: f.Spec.ID, Reason: f.Reason, Time: at})
	}
	story := &Story{Spec: f.Spec, Design: cmp.Or(f.Design, givenDesign(f.Spec)), Incoming: f.Incoming, Iteration: f.Iteration}
	s.position, s.Stories = immutable.Set(s.position, story.ID, len(s.Stories)), immutable.Append(s.Stories, story)
	s.Backlog.Text, s.Backlog.Stories = s.Backlog.Text+"\n\n"+f.Spec.Text, immutable.Append(s.Backlog.Stories, f.Spec)
	s.revisePlan()
	s.reopen()
	return checkGraph(*s)
}

// FreeID returns the first id with the prefix that no story has.
func (s State) FreeID(prefix string) backlog.StoryID {
	for n := 1; ; n++ {
		id := backlog.StoryID(fmt.Sprintf("%s-%d", prefix, n))
		if !slices.ContainsFunc(slices.Concat(s.Stories.IDs(), s.Backlog.Dropped), func(other backlog.StoryID) bool { return strings.EqualFold(string(other), string(id)) }) {
			return id
		}
	}
}
