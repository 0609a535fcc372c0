package sprints

import (
	"cmp"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/graph"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// maxReturns is how often a backlog or a design goes back to its author, for
// faults and for refinement each, before the user is asked.
const maxReturns = 2

// Planning is how far the backlog has come.
type Planning struct {
	// ByUser means that the user wrote or changed the backlog, and no agent may rewrite it.
	ByUser bool
	// Returned is the owner's last backlog, if it could not be run.
	Returned *BacklogReturned
	// Returns and Refinements count the times that the backlog went back to
	// the owner, for faults and at a tech lead's request.
	Returns, Refinements int
	// Published means that the backlog, the designs and the plan are in the record.
	Published bool
	// Revision counts the changes to the stories and their designs, and Edits the user's own.
	Revision, Edits int
	// Followed is how many of the sprint's Changes plan.md describes.
	Followed int
}

// Title is the sprint's short title: the user's name for it, or else the
// backlog's heading, or else the start of the goal.
func (s State) Title() string {
	named := s.Params
	named.Name = cmp.Or(s.Name, s.Backlog.Title)
	return named.Title()
}

// NeedsBacklog reports whether it is the product owner's turn.
func (s State) NeedsBacklog() bool {
	return s.IsSprint() && (len(s.Stories) == 0 || len(s.Stories.Unrefined()) > 0)
}

// Refinable reports whether the product owner may still rewrite the backlog.
func (s State) Refinable() bool {
	return !s.Planning.ByUser && !slices.ContainsFunc(s.Stories, (*Story).Released)
}

// BacklogAccepted sets the sprint's stories. When it replaces a backlog, a
// story whose text has not changed keeps its design.
type BacklogAccepted struct {
	Backlog backlog.Backlog `json:"backlog"`
	ByUser  bool            `json:"by_user,omitempty"`
}

func (f BacklogAccepted) validate(s *State) error {
	if !s.NeedsBacklog() || !s.Refinable() {
		return Refuse("%s has its backlog", s.ID)
	}
	return requireStories(f.Backlog)
}

func requireStories(b backlog.Backlog) error {
	if len(b.Stories) == 0 {
		return Refuse("the backlog has no story")
	}
	for _, spec := range b.Stories {
		if len(spec.Criteria) == 0 {
			return Refuse("%s needs a criterion", spec.ID)
		}
	}
	return nil
}

func (f BacklogAccepted) apply(s *State, _ time.Time) error {
	if len(s.Stories) > 0 {
		s.Planning.Refinements++
	}
	s.Planning.ByUser = f.ByUser
	return setBacklog(s, f.Backlog)
}

func setBacklog(s *State, next backlog.Backlog) error {
	before := *s
	s.Backlog = next
	s.Backlog.Title = cmp.Or(next.Title, before.Backlog.Title)
	s.Stories = nil
	s.position = map[backlog.StoryID]int{}
	s.Calls.ClearFunc(func(assignee calls.Assignee) bool {
		story := before.Story(assignee.Story)
		return story == nil || !story.Released()
	})
	for i, spec := range next.Stories {
		if _, taken := s.position[spec.ID]; taken || spec.ID == "" {
			return Refuse("the story %q needs an id of its own", spec.ID)
		}
		story := carryOver(before.Story(spec.ID), spec)
		if first := next.Stories[0].ID; s.BaseFailure != nil && !story.Released() {
			story.FixesBase = i == 0 && len(s.History) == 0
			if i > 0 && !slices.Contains(spec.DependsOn, first) {
				story.DependsOn = append([]backlog.StoryID{first}, spec.DependsOn...)
			}
		}
		s.position[spec.ID] = i
		s.Stories = append(s.Stories, story)
	}
	for _, old := range before.Stories {
		if story := s.Story(old.ID); story == nil || old.Taken() && !story.Taken() {
			s.Stops.unblock(old.ID)
		} else if !old.Released() && !old.hasText(story.Spec) {
			s.Stops.unblockReplanned(old.ID)
		}
	}
	if checkGraph(s) != nil {
		// The designs that were kept may add dependencies that no longer fit.
		for _, story := range s.Stories {
			if !story.Released() {
				story.Design = givenDesign(story.Spec)
				s.Stops.unblockReplanned(story.ID)
			}
		}
	}
	if err := checkGraph(s); err != nil {
		return err
	}
	for _, id := range s.Stories.IDs() {
		if s.Story(id).Dropped {
			cancelDependents(s, id)
		}
	}
	s.Planning.Returned, s.Planning.Returns = nil, 0
	s.revisePlan()
	return nil
}

func carryOver(old *Story, spec backlog.Spec) *Story {
	story := &Story{Spec: spec, Design: givenDesign(spec)}
	if old == nil {
		return story
	}
	if old.Released() {
		return new(*old)
	}
	story.Spend, story.Inherited, story.Incoming, story.Iteration = old.Spend, old.Inherited, old.Incoming, old.Iteration
	story.Rounds, story.attemptsFrom, story.Assignment = old.Rounds, old.attemptsFrom, old.Assignment
	if spec.Output.IsCode() {
		story.UserWork = old.UserWork
	}
	if old.hasText(spec) {
		story.Design, story.Dropped, story.Feature = old.Design, old.Dropped, old.Feature
	}
	return story
}

// checkGraph refuses an unknown dependency or a cycle.
func checkGraph(s *State) error {
	for _, story := range s.Stories {
		for _, id := range story.Dependencies() {
			if s.Story(id) == nil {
				return Refuse("%s depends on %s, which is not in the backlog", story.ID, id)
			}
		}
	}
	cycle := graph.Cycle(s.Stories.IDs(), func(id backlog.StoryID) []backlog.StoryID { return s.Story(id).Dependencies() })
	if cycle == nil {
		return nil
	}
	return Refuse("the dependencies form a cycle: %s", text.Join(cycle, " -> "))
}

// BacklogReturned sends a backlog that cannot be run back to the product owner.
type BacklogReturned struct {
	Text   string   `json:"text"`
	Faults []string `json:"faults"`
}

func (BacklogReturned) validate(s *State) error {
	if !s.NeedsBacklog() {
		return Refuse("%s has its backlog", s.ID)
	}
	return nil
}

func (f BacklogReturned) apply(s *State, _ time.Time) error {
	s.Planning.Returned = &f
	s.Planning.Returns++
	s.Calls.Clear(calls.Assignee{Role: roles.ProductOwner})
	return nil
}

// Planned means that the planning documents are in the record.
type Planned struct{}

func (Planned) validate(s *State) error {
	if s.NeedsBacklog() {
		return Refuse("%s has no backlog to plan", s.ID)
	}
	if s.Stories.allDropped() {
		return nil
	}
	return requirePhase(s, "the plan", phases.Design, phases.Do, phases.Iterate)
}

func (Planned) apply(s *State, _ time.Time) error {
	s.Planning.Published = true
	return nil
}

// BacklogEdited is the user's own version of the backlog. A story whose lane
// has started stays as it is; any other that changes is designed again.
type BacklogEdited struct {
	Backlog backlog.Backlog `json:"backlog"`
}

func (f BacklogEdited) validate(s *State) error {
	switch {
	case !s.IsSprint():
		return requireSprint(s, "backlog to edit")
	case len(s.Calls.Running) > 0:
		return Refuse("call %s has no result yet: `scrum resume` collects it", s.Calls.Running[0].ID)
	case s.sealed:
		return Refuse("%s has its close commit, and its backlog is final", s.ID)
	}
	for _, story := range s.Stories.where((*Story).Released) {
		i := slices.IndexFunc(f.Backlog.Stories, func(spec backlog.Spec) bool { return spec.ID == story.ID })
		if i < 0 || !story.hasText(f.Backlog.Stories[i]) {
			return Refuse("work on %s has started, so it has to stay as it is: add another story, or drop it with `scrum answer --story %[1]s --drop`", story.ID)
		}
	}
	return requireStories(f.Backlog)
}

func (f BacklogEdited) apply(s *State, _ time.Time) error {
	f.Backlog.Choices = s.Backlog.Choices.StillIn(f.Backlog.Text)
	if err := setBacklog(s, f.Backlog); err != nil {
		return err
	}
	s.Planning.ByUser = true
	s.Planning.Edits++
	s.Stops.unblock("")
	s.Stops.liftApproval()
	s.reopen()
	return nil
}

// revisePlan invalidates the documents, and whatever was measured against the plan.
func (s *State) revisePlan() {
	s.Planning.Published = false
	s.Planning.Revision++
	s.Stops.liftGateStop()
	s.Calls.Clear(calls.Assignee{Role: roles.GateMeasurer})
}
