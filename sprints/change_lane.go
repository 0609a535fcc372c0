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

// requireOpenLane returns a story that is unfinished, and so may be changed.
func requireOpenLane(s *State, id backlog.StoryID) (*Story, error) {
	switch story := s.Story(id); {
	case story == nil:
		return nil, s.noStory(id)
	case !story.Unfinished() || story.Dropped:
		return nil, Refuse("%s is %s, and what is finished is never rewritten: add another lane", id, s.Lane(story))
	case s.NeedsBacklog():
		return nil, Refuse("the backlog of %s is with its product owner: wait for it, or use `scrum edit`", s.ID)
	default:
		return story, nil
	}
}

// reassign ends the story's current assignment, whose late results are then ignored.
func reassign(s *State, story *Story) {
	story.Assignment++
	s.Calls.ClearStory(story.ID)
}

// StoryReplanned replaces the text of a lane that has not been released.
type StoryReplanned struct {
	Spec backlog.Spec `json:"story_spec"`
	// KeepDesign means that only its dependencies changed.
	KeepDesign bool   `json:"keep_design,omitempty"`
	Reason     string `json:"reason"`
}

func (f StoryReplanned) validate(s *State) error {
	story, err := requireOpenLane(s, f.Spec.ID)
	switch {
	case err != nil:
		return err
	case story.Released():
		return Refuse("%s is released (%s), and is never edited in place: `scrum lane recall %[1]s`, and replan it then", story.ID, s.Lane(story))
	case len(f.Spec.Criteria) == 0:
		return Refuse("%s needs a criterion", story.ID)
	case story.Taken() && !f.Spec.Output.IsCode():
		return Refuse("%s is taken over, and so stays a lane of code: give it back first, with `scrum answer --story %[1]s --retry`", story.ID)
	}
	if err := requireNotDropped(s, story.ID, f.Spec.DependsOn); err != nil {
		return err
	}
	return requireReason(s, f.Reason)
}

func (f StoryReplanned) apply(s *State, at time.Time) error {
	story, err := s.edit(f.Spec.ID)
	if err != nil {
		return err
	}
	s.Backlog.Text = strings.Replace(s.Backlog.Text, strings.TrimSpace(story.Text), strings.TrimSpace(f.Spec.Text), 1)
	s.Backlog.Stories = slices.Clone(s.Backlog.Stories)
	s.Backlog.Stories[s.position[story.ID]] = f.Spec

	old := *story
	story.Spec = f.Spec
	if f.KeepDesign && old.Design != nil && old.Output == f.Spec.Output {
		design := *old.Design
		design.DependsOn = nil
		story.Design = &design
	} else {
		story.Design = givenDesign(f.Spec)
		story.DesignFault = ""
		story.DesignReturns = 0
		s.Stops.unblockReplanned(story.ID)
	}
	if err := checkGraph(s); err != nil {
		return err
	}
	s.Stops.lift(func(q activeStop) bool { return q.Story == story.ID && q.Cause == CauseRecalled })
	reassign(s, story)
	s.revisePlan()
	s.Stops.liftApproval()
	s.change(Change{Kind: ChangeReplanned, Story: story.ID, Reason: f.Reason, Time: at})
	return nil
}

// requireNotDropped refuses a dependency on a story that was dropped.
func requireNotDropped(s *State, story backlog.StoryID, dependencies []backlog.StoryID) error {
	for _, id := range dependencies {
		if dependency := s.Story(id); dependency != nil && dependency.Dropped {
			return Refuse("%s cannot depend on %s, which is cancelled", story, id)
		}
	}
	return nil
}

// StoryCancelled takes a lane that has not been released out of the sprint, with those that depend on it.
type StoryCancelled struct {
	Story  backlog.StoryID `json:"story"`
	Reason string          `json:"reason"`
}

func (f StoryCancelled) validate(s *State) error {
	story, err := requireOpenLane(s, f.Story)
	if err != nil {
		return err
	}
	if story.Released() {
		return Refuse("%s is released (%s): `scrum lane recall %[1]s` first, or pause and `scrum lane resolve %[1]s --to cancelled`", story.ID, s.Lane(story))
	}
	return requireReason(s, f.Reason)
}

func (f StoryCancelled) apply(s *State, at time.Time) error {
	story, err := s.edit(f.Story)
	if err != nil {
		return err
	}
	s.change(Change{Kind: ChangeCancelled, Story: story.ID, Reason: f.Reason, Time: at})
	s.drop(story)
	return nil
}

// StoryRecalled returns a released lane to the plan. Its next assignment starts afresh from the tip.
type StoryRecalled struct {
	Story backlog.StoryID `json:"story"`
	// Work is the commit that holds what it had done, for a ref to keep.
	Work Hash `json:"work,omitempty"`
	// Hold keeps a running driver from starting it again before the user has replanned it.
	Hold   bool   `json:"hold,omitempty"`
	Reason string `json:"reason"`
}

func (f StoryRecalled) validate(s *State) error {
	story, err := requireOpenLane(s, f.Story)
	switch {
	case err != nil:
		return err
	case !story.Released():
		return Refuse("%s has not been released, so there is nothing to recall: `scrum lane replan` changes it as it is", story.ID)
	case s.Pull(story.ID).Number != 0:
		return Refuse("%s is bound to the pull request #%d, and cannot be recalled: `scrum lane resolve` ends it", story.ID, s.Pull(story.ID).Number)
	case story.Reopening() != nil || story.Incoming != "":
		return Refuse("%s has to fix work that has landed, and cannot be recalled: `scrum lane resolve` ends it", story.ID)
	}
	return requireReason(s, f.Reason)
}

func (f StoryRecalled) apply(s *State, at time.Time) error {
	return s.editRound(f.Story, func(story *Story, round *Round) {
		round.Recalled = true
		story.Inherited = StoryInherited{}
		story.UserWork = UserWork{}
		story.attemptsFrom = len(story.Rounds)
		s.Stops.unblock(story.ID)
		if f.Hold {
			s.Stops.block(Stop{Cause: CauseRecalled, Story: story.ID, Detail: "You recalled it: " + f.Reason}, 0)
		}
		reassign(s, story)
		s.change(Change{Kind: ChangeRecalled, Story: story.ID, Reason: f.Reason, Time: at})
	})
}

// StoryResolved ends a released lane by the user's decision. Its unlanded work does
// not land, and one that counts as completed is audited like any other.
type StoryResolved struct {
	Story  backlog.StoryID `json:"story"`
	To     LaneState       `json:"to"`
	Work   Hash            `json:"work,omitempty"`
	Reason string          `json:"reason"`
}

func (f StoryResolved) validate(s *State) error {
	if err := requirePause(s, "resolving a lane"); err != nil {
		return err
	}
	story, err := requireOpenLane(s, f.Story)
	switch {
	case err != nil:
		return err
	case !story.Released():
		return Refuse("%s has not been released, so there is nothing to resolve: `scrum lane cancel` takes it out", story.ID)
	case f.To != LaneCompleted && f.To != LaneCancelled:
		return Refuse("a lane is resolved to completed or to cancelled, not to %.40q", f.To)
	}
	if err := requireRevertible(story); err != nil && f.To == LaneCancelled && story.MergesBase != "" {
		return err
	}
	if built := completedDependent(s, story.ID); built != "" && f.To == LaneCancelled {
		return Refuse("%s is completed and depends on %s, and what is finished is never rewritten: `scrum answer --story %[2]s --drop` takes both out", built, story.ID)
	}
	return requireReason(s, f.Reason)
}

func (f StoryResolved) apply(s *State, at time.Time) error {
	story, err := s.edit(f.Story)
	if err != nil {
		return err
	}
	s.change(Change{Kind: ChangeResolved, Story: story.ID, What: "as " + string(f.To), Reason: f.Reason, Time: at})
	reassign(s, story)
	if f.To == LaneCancelled {
		s.drop(story)
		return nil
	}
	completeByHand(s, story, f.Reason)
	return nil
}

// completeByHand ends a lane by the user's decision. It is audited like any other.
func completeByHand(s *State, story *Story, reason string) {
	story.Rounds = append(story.Rounds, Round{Head: s.Tip, Resolution: reason})
	story.UserWork = UserWork{}
	s.Stops.unblock(story.ID)
	s.reopen()
}

// completedDependent returns a completed lane that depends on a story, however indirectly, or "".
func completedDependent(s *State, of backlog.StoryID) backlog.StoryID {
	without := *s
	cancelDependents(&without, of)
	for _, story := range s.Stories.Delivered() {
		if without.Story(story.ID).Dropped {
			return story.ID
		}
	}
	return ""
}

// StoryAdded gives a sprint one more lane: for its pull request, a gate, its audit or its user.
type StoryAdded struct {
	Spec backlog.Spec `json:"story_spec"`
	// Design is set where the lane needs no tech lead.
	Design *Design `json:"design,omitempty"`
	// Incoming is a commit that the lane has to merge.
	Incoming Hash `json:"incoming,omitempty"`
	// Gates are those that the lane is to fix, and Iteration counts it against MaxIterations.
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
		return Refuse("%s has no settled backlog to add to: `scrum start` has it written, and `scrum edit` takes yours", s.ID)
	case f.ByUser:
		if err := requireReason(s, f.Reason); err != nil {
			return err
		}
	case !byProgram:
		return Refuse("only the user, a pull request, a gate or the audit adds a story to %s", s.ID)
	}
	switch {
	case f.Spec.ID == "" || len(f.Spec.Criteria) == 0:
		return Refuse("a lane needs an id and a criterion")
	case len(s.Stories) >= backlog.MaxStories:
		return Refuse("%s is at the limit of %d stories: fork it, or start another", s.ID, backlog.MaxStories)
	case f.Design == nil && !s.IsSprint():
		return Refuse("%s has no planning, so %s needs a design", s.ID, f.Spec.ID)
	case f.Design != nil && len(f.Design.DependsOn) > 0:
		return Refuse("the design of %s cannot add a dependency", f.Spec.ID)
	}
	return requireNotDropped(s, f.Spec.ID, f.Spec.DependsOn)
}

func (f StoryAdded) apply(s *State, at time.Time) error {
	if s.Story(f.Spec.ID) != nil {
		return Refuse("%s has a lane %s already: choose another id", s.ID, f.Spec.ID)
	}
	if f.ByUser {
		s.Stops.liftApproval()
		s.change(Change{Kind: ChangeAdded, Story: f.Spec.ID, Reason: f.Reason, Time: at})
	}
	story := &Story{Spec: f.Spec, Design: cmp.Or(f.Design, givenDesign(f.Spec)), Incoming: f.Incoming, Iteration: f.Iteration}
	s.position = immutable.Set(s.position, story.ID, len(s.Stories))
	s.Stories = immutable.Append(s.Stories, story)
	s.Backlog.Text += "\n\n" + f.Spec.Text
	s.Backlog.Stories = immutable.Append(s.Backlog.Stories, f.Spec)
	s.revisePlan()
	s.reopen()
	return checkGraph(s)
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
