package sprints

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// MaxReturns is how often a backlog or a design goes back to its author, for
// faults and for refinement each, before the user is asked.
const MaxReturns = 2

// Planning is how far the backlog has come.
type Planning struct {
	// ByUser means that the user wrote or changed the backlog, and no agent may rewrite it.
	ByUser bool
	// Returned is the owner's last backlog, if it could not be run.
	Returned *BacklogReturned
	// Returns and Refinements count the times that the backlog went back to
	// the owner, for faults and at a tech lead's request.
	Returns, Refinements int
	// Published means that the backlog, the designs and the plan are on the branch.
	Published bool
	// Revision counts the changes to the stories and their designs, and Edits the user's own.
	Revision, Edits int
	// Followed is how many of the sprint's Changes plan.md tells of.
	Followed int
}

// Design is a tech lead's plan for one story.
type Design struct {
	Report string `json:"report"`
	// Files are the paths or globs that the story will touch. None means
	// unknown, and such a story runs alone.
	Files []string `json:"files,omitempty"`
	// Changes are the existing tests and check scripts that the story may change.
	Changes []string `json:"changes,omitempty"`
	// Unstated means that the design did not say which those are, and then
	// any that Files lists by its own name is one.
	Unstated   bool      `json:"unstated,omitempty"`
	DependsOn  []StoryID `json:"depends_on,omitempty"`
	Specialist string    `json:"specialist,omitempty"`
}

// Named lists what stands in for Changes where those are Unstated. Only an
// entry that is a file's own path counts, and no glob or folder.
func (d Design) Named() []string {
	if d.Unstated {
		return d.Files
	}
	return nil
}

// NeedsBacklog reports whether it is the product owner's turn.
func (s State) NeedsBacklog() bool {
	return s.Purpose == ForSprint && (len(s.Stories) == 0 || len(s.Unrefined()) > 0)
}

// Unrefined lists the stories whose criteria a tech lead sent back.
func (s State) Unrefined() []*Story {
	return s.storiesWhere(func(story *Story) bool { return story.Refinement != "" })
}

// Refinable reports whether the product owner may still rewrite the backlog.
func (s State) Refinable() bool {
	return !s.Planning.ByUser && !slices.ContainsFunc(s.Stories, (*Story).Released)
}

// Designable lists the stories that a tech lead can take now.
func (s State) Designable() []*Story {
	return s.storiesWhere(s.designable)
}

func (s State) designable(story *Story) bool {
	if story.Step() != StepDesign || story.Block != nil || story.Refinement != "" {
		return false
	}
	return !slices.ContainsFunc(story.DependsOn, func(id StoryID) bool {
		dependency := s.Story(id)
		return dependency.Design == nil || dependency.Block != nil && !dependency.Released()
	})
}

// BacklogAccepted sets the sprint's stories. When it replaces a backlog, a
// story whose text has not changed keeps its design.
type BacklogAccepted struct {
	Backlog Backlog `json:"backlog"`
	ByUser  bool    `json:"by_user,omitempty"`
}

func (f BacklogAccepted) apply(s *State, _ time.Time) error {
	if !s.NeedsBacklog() || !s.Refinable() {
		return refuse("%s has its backlog", s.ID)
	}
	if len(s.Stories) > 0 {
		s.Planning.Refinements++
	}
	s.Planning.ByUser = f.ByUser
	return s.takeBacklog(f.Backlog)
}

func (s *State) takeBacklog(backlog Backlog) error {
	if len(backlog.Stories) == 0 {
		return refuse("the backlog has no story")
	}
	before := *s
	s.Backlog, s.Stories, s.position = backlog, nil, map[StoryID]int{}
	s.threads = maps.Clone(s.threads)
	maps.DeleteFunc(s.threads, func(seat Seat, _ []Call) bool { return seat.Story == "" || !before.Story(seat.Story).Released() })
	for i, spec := range backlog.Stories {
		if _, taken := s.position[spec.ID]; taken || spec.ID == "" || len(spec.Criteria) == 0 {
			return refuse("the story %q needs an id of its own and a criterion", spec.ID)
		}
		story := carryOver(before.Story(spec.ID), spec)
		if first := backlog.Stories[0].ID; s.BaseFailure != nil && !story.Released() {
			story.MendsBase = i == 0 && len(s.History) == 0
			if i > 0 && !slices.Contains(spec.DependsOn, first) {
				story.DependsOn = append([]StoryID{first}, spec.DependsOn...)
			}
		}
		s.position[spec.ID], s.Stories = i, append(s.Stories, story)
	}
	if s.dependencyFault() != "" {
		// The designs that were kept may add dependencies that no longer fit.
		for _, story := range s.Stories {
			if !story.Released() {
				story.Design, story.Block = story.givenDesign(), nil
			}
		}
	}
	if fault := s.dependencyFault(); fault != "" {
		return Refusal(fault)
	}
	for _, id := range s.StoryIDs() {
		if s.Story(id).Dropped {
			s.cancelDependents(id)
		}
	}
	s.Planning.Returned, s.Planning.Returns = nil, 0
	s.revisePlan()
	return nil
}

func carryOver(old *Story, spec Spec) *Story {
	story := &Story{Spec: spec, Design: spec.givenDesign()}
	if old == nil {
		return story
	}
	if old.Released() {
		return new(*old)
	}
	story.Spend, story.Inherited, story.Incoming, story.Iteration = old.Spend, old.Inherited, old.Incoming, old.Iteration
	story.Rounds, story.forgiven, story.Assignment = old.Rounds, old.forgiven, old.Assignment
	if old.says(spec) {
		story.Design, story.Block, story.Dropped, story.Feature = old.Design, old.Block, old.Dropped, old.Feature
	}
	return story
}

// dependencyFault names an unknown dependency or a cycle, if there is one.
func (s State) dependencyFault() string {
	for _, story := range s.Stories {
		for _, id := range story.Dependencies() {
			if s.Story(id) == nil {
				return fmt.Sprintf("%s depends on %s, which is not in the backlog", story.ID, id)
			}
		}
	}
	cycle := Cycle(s.StoryIDs(), func(id StoryID) []StoryID { return s.Story(id).Dependencies() })
	if cycle == nil {
		return ""
	}
	path := make([]string, len(cycle))
	for i, id := range cycle {
		path[i] = string(id)
	}
	return "the dependencies form a cycle: " + strings.Join(path, " -> ")
}

// BacklogReturned sends a backlog that cannot be run back to the product owner.
type BacklogReturned struct {
	Text   string   `json:"text"`
	Faults []string `json:"faults"`
}

func (f BacklogReturned) apply(s *State, _ time.Time) error {
	if !s.NeedsBacklog() {
		return refuse("%s has its backlog", s.ID)
	}
	s.Planning.Returned = &f
	s.Planning.Returns++
	s.settle(Seat{Role: ProductOwner})
	return nil
}

// Designed gives a story its design. It is refused, by name, if the design
// adds a dependency that is unknown, dropped or circular.
type Designed struct {
	Story  StoryID `json:"story"`
	Design Design  `json:"design"`
}

func (f Designed) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, StepDesign)
	if err != nil {
		return err
	}
	if err := s.requirePhase("a design", PhaseDesign, PhaseDo, PhaseIterate); err != nil {
		return err
	}
	story.Design, story.DesignFault = &f.Design, ""
	for _, id := range f.Design.DependsOn {
		if dependency := s.Story(id); dependency != nil && dependency.Dropped {
			return refuse("%s depends on %s, which was dropped", story.ID, id)
		}
	}
	if len(f.Design.DependsOn) > 0 {
		if fault := s.dependencyFault(); fault != "" {
			return Refusal(fault)
		}
	}
	s.revisePlan()
	s.settle(Seat{TechLead, f.Story})
	return nil
}

// DesignReturned sends a design back to its tech lead.
type DesignReturned struct {
	Story StoryID `json:"story"`
	Fault string  `json:"fault"`
}

func (f DesignReturned) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, StepDesign)
	if err != nil {
		return err
	}
	story.DesignFault = f.Fault
	story.DesignReturns++
	s.settle(Seat{TechLead, f.Story})
	return nil
}

// RefinementAsked sends a story's criteria back to the product owner.
type RefinementAsked struct {
	Story   StoryID `json:"story"`
	Request string  `json:"request"`
}

func (f RefinementAsked) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, StepDesign)
	if err != nil {
		return err
	}
	if !s.Refinable() || f.Request == "" {
		return refuse("the product owner cannot refine %s", story.ID)
	}
	story.Refinement = f.Request
	// A backlog that the owner wrote before this request is no answer to it.
	s.settle(Seat{TechLead, f.Story}, Seat{Role: ProductOwner})
	return nil
}

// Planned means that the planning documents are on the branch.
type Planned struct{}

func (Planned) apply(s *State, _ time.Time) error {
	if s.NeedsBacklog() {
		return refuse("%s has no backlog to plan", s.ID)
	}
	if s.Planning.Published = true; s.emptied() {
		return nil
	}
	return s.requirePhase("the plan", PhaseDesign, PhaseDo, PhaseIterate)
}
