package sprints

import (
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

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
	Unstated   bool              `json:"unstated,omitempty"`
	DependsOn  []backlog.StoryID `json:"depends_on,omitempty"`
	Specialist string            `json:"specialist,omitempty"`
}

// Named returns the Files, which stand in for Changes where those are Unstated.
// Only an exact file path counts, not a glob or a directory.
func (d Design) Named() []string {
	if d.Unstated {
		return d.Files
	}
	return nil
}

// givenDesign returns the design of a lane that needs no tech lead, or nil.
func givenDesign(s backlog.Spec) *Design {
	if s.Output.IsCode() {
		return nil
	}
	return &Design{Report: "It changes no code, and needs no design."}
}

// Designable lists the stories that a tech lead can take now.
func (s State) Designable() []*Story {
	return s.Stories.where(func(story *Story) bool { return designable(&s, story) })
}

func designable(s *State, story *Story) bool {
	if story.Design != nil || story.Step() != pipeline.StepDesign || s.Stops.Of(story.ID) != nil || story.Refinement != "" {
		return false
	}
	return !slices.ContainsFunc(story.DependsOn, func(id backlog.StoryID) bool {
		dependency := s.Story(id)
		return dependency.Design == nil || s.Stops.Of(dependency.ID) != nil && !dependency.Released()
	})
}

// Designed gives a story its design. It is refused, by name, if the design
// adds a dependency that is unknown, dropped or circular.
type Designed struct {
	Story  backlog.StoryID `json:"story"`
	Design Design          `json:"design"`
}

func (f Designed) validate(s *State) error {
	if _, err := requireStep(s, f.Story, pipeline.StepDesign); err != nil {
		return err
	}
	if err := requirePhase(s, "a design", phases.Design, phases.Do, phases.Iterate); err != nil {
		return err
	}
	return requireNotDropped(s, f.Story, f.Design.DependsOn)
}

func (f Designed) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story)
	if err != nil {
		return err
	}
	story.Design, story.DesignFault = &f.Design, ""
	if len(f.Design.DependsOn) > 0 {
		if err := checkGraph(s); err != nil {
			return err
		}
	}
	s.revisePlan()
	s.Calls.Clear(calls.Assignee{Role: roles.TechLead, Story: f.Story})
	return nil
}

// DesignReturned sends a design back to its tech lead.
type DesignReturned struct {
	Story backlog.StoryID `json:"story"`
	Fault string          `json:"fault"`
}

func (f DesignReturned) validate(s *State) error {
	_, err := requireStep(s, f.Story, pipeline.StepDesign)
	return err
}

func (f DesignReturned) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story)
	if err != nil {
		return err
	}
	story.DesignFault = f.Fault
	story.DesignReturns++
	s.Calls.Clear(calls.Assignee{Role: roles.TechLead, Story: f.Story})
	return nil
}

// RefinementAsked sends a story's criteria back to the product owner.
type RefinementAsked struct {
	Story   backlog.StoryID `json:"story"`
	Request string          `json:"request"`
}

func (f RefinementAsked) validate(s *State) error {
	_, err := requireStep(s, f.Story, pipeline.StepDesign)
	if err == nil && (!s.Refinable() || f.Request == "") {
		return Refuse("the product owner cannot refine %s", f.Story)
	}
	return err
}

func (f RefinementAsked) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story)
	if err != nil {
		return err
	}
	story.Refinement = f.Request
	// A backlog that the owner wrote before this request is no answer to it.
	s.Calls.Clear(calls.Assignee{Role: roles.TechLead, Story: f.Story}, calls.Assignee{Role: roles.ProductOwner})
	return nil
}

// HandInDesign returns the facts that accept a story's design, or return one that
// the rules refuse to its tech lead. A high-risk design is kept, and waits for the user.
func HandInDesign(s State, story *Story, design Design, highRisk bool) ([]Fact, error) {
	if now := s.Story(story.ID); now == nil || now.Assignment != story.Assignment || now.Step() != pipeline.StepDesign {
		return nil, ErrStale
	}
	designed := Designed{Story: story.ID, Design: design}
	if _, err := s.After(designed); err != nil {
		return []Fact{DesignReturned{Story: story.ID, Fault: err.Error()}}, nil
	}
	if highRisk {
		return []Fact{designed, Blocked{Stop: Stop{Cause: CauseHighRisk, Story: story.ID, Role: roles.TechLead, Detail: design.Report}}}, nil
	}
	return []Fact{designed}, nil
}
