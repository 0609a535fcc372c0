package sprints

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// StoryInherited gives a story of a fork what it had in the sprint that it comes from.
type StoryInherited struct {
	Story  backlog.StoryID `json:"story"`
	Design *Design         `json:"design,omitempty"`
	// Head is its unlanded work, and Draft what was left uncommitted on that.
	Head  Hash `json:"head,omitempty"`
	Draft Hash `json:"draft,omitempty"`
}

func (f StoryInherited) validate(s *State) error {
	if s.ForkOf == "" || s.Phase != phases.PRD {
		return Refuse("only a fork that has just opened carries work over")
	}
	// A lane that produces no commit is queued from the start.
	_, err := requireStep(s, f.Story, pipeline.StepDesign, pipeline.StepQueued)
	return err
}

func (f StoryInherited) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story)
	if err != nil {
		return err
	}
	story.Design = f.Design
	story.Inherited = f
	return checkGraph(s)
}

// Leftovers returns what a fork of the sprint starts with: a backlog of the
// stories that have not landed, dropped ones too, and their designs and work.
func Leftovers(s State) (left backlog.Backlog, carried []StoryInherited) {
	stays := func(id backlog.StoryID) bool {
		return s.Story(id).Step() == pipeline.StepLanded || s.Story(id).Step() == pipeline.StepRevert
	}
	left = backlog.Backlog{Text: s.Backlog.Text, Title: s.Backlog.Title, Choices: s.Backlog.Choices}
	for _, story := range s.Stories {
		if stays(story.ID) {
			left.Text = strings.Replace(left.Text, strings.TrimSpace(story.Text), "", 1)
			continue
		}
		spec := story.Spec
		carry := StoryInherited{Story: story.ID}
		spec.External = slices.Concat(spec.External, immutable.Filter(spec.DependsOn, stays))
		spec.DependsOn = slices.DeleteFunc(slices.Clone(spec.DependsOn), stays)
		if stop := s.Stops.Of(story.ID); story.Design != nil && (stop == nil || stop.Cause != CauseHighRisk) {
			design := *story.Design
			design.DependsOn = slices.DeleteFunc(slices.Clone(design.DependsOn), stays)
			carry.Design = &design
		}
		if round := story.Round(); !round.Finished() && !round.Removal && !round.Recalled {
			carry.Head, carry.Draft = round.Head, round.Draft
		}
		if story.UserWork.Commit != "" {
			carry.Head, carry.Draft = story.Unlanded()
		}
		left.Stories = append(left.Stories, spec)
		carried = append(carried, carry)
	}
	return left, carried
}

// Unaudited is the work in a fork's base that has passed no audit. The fork's audit covers it.
type Unaudited struct {
	// Base is the commit that this work began on.
	Base    Hash             `json:"base"`
	Stories []UnauditedStory `json:"stories,omitempty"`
}

// UnauditedStory is a story whose work landed in an earlier sprint.
type UnauditedStory struct {
	Sprint ID `json:"sprint"`
	backlog.Spec
	// Landings are its merges. A story that the user resolved by hand may have none.
	Landings []Hash `json:"landings,omitempty"`
}

func (u UnauditedStory) story() *Story { return &Story{Spec: u.Spec} }

// LeftUnaudited returns what a fork of the sprint has to audit besides its own stories.
func LeftUnaudited(s State) Unaudited {
	if s.audited {
		return Unaudited{}
	}
	left := Unaudited{Base: s.AuditBase(), Stories: inheritedOnly(&s)}
	for _, story := range s.Stories {
		inherited := UnauditedStory{Sprint: s.ID, Spec: story.Spec}
		for _, round := range story.Landings() {
			inherited.Landings = append(inherited.Landings, round.Landing)
		}
		if story.Step() != pipeline.StepCancelled && (len(inherited.Landings) > 0 || story.Completion() == ByHand) {
			left.Stories = append(left.Stories, inherited)
		}
	}
	if left.Base == s.Tip || len(left.Stories)+len(s.History) == 0 && s.Unaudited.Base == "" {
		return Unaudited{}
	}
	return left
}

// AuditBase is the commit since which the audit covers all changes.
func (s State) AuditBase() Hash { return cmp.Or(s.mergedBase, s.Unaudited.Base, s.Base) }

// inheritedOnly leaves out the stories that the sprint has taken up again as its own.
func inheritedOnly(s *State) []UnauditedStory {
	return immutable.Filter(s.Unaudited.Stories, func(inherited UnauditedStory) bool {
		own := s.Story(inherited.ID)
		return own == nil || own.Dropped || own.Inherited.Story == "" || !own.hasText(inherited.Spec)
	})
}

// InheritedStories lists the stories of earlier sprints that the audit rules on.
// An id that is taken gets a suffix, as in "AC-1.1-inherited". A story passes its
// suffix to all its criteria, or they would look like those of its namesake.
func (s State) InheritedStories() []UnauditedStory {
	stories := inheritedOnly(&s)
	taken := map[string]bool{}
	for _, story := range s.Stories {
		taken[strings.ToLower(string(story.ID))] = true
	}
	for _, id := range CriterionIDs(s.Stories...) {
		taken[strings.ToLower(string(id))] = true
	}
	for i := range stories {
		story := &stories[i]
		unique := func(id string) string {
			for taken[strings.ToLower(id)] {
				id += "-inherited"
			}
			taken[strings.ToLower(id)] = true
			return id
		}
		id := unique(string(story.ID))
		suffix := strings.TrimPrefix(id, string(story.ID))
		story.ID = backlog.StoryID(id)
		story.Criteria = slices.Clone(story.Criteria)
		for j, criterion := range story.Criteria {
			story.Criteria[j].ID = backlog.CriterionID(unique(string(criterion.ID) + suffix))
		}
	}
	return stories
}

// AuditScope lists the stories that the audit rules on: the delivered ones, and then the inherited.
func (s State) AuditScope() []*Story {
	scope := s.Stories.Delivered()
	for _, inherited := range s.InheritedStories() {
		scope = append(scope, inherited.story())
	}
	return scope
}

// InheritedFixes returns a lane for each inherited story that the audit finds
// at fault, since such a story has none here that could be reopened.
func InheritedFixes(s State, a Audit) []NewLane {
	var lanes []NewLane
	for _, inherited := range s.InheritedStories() {
		faults := a.Faults(inherited.story())
		if len(faults) == 0 {
			continue
		}
		// Only behaviour that is missing can have a test that fails first.
		kind, unmet := backlog.Chore, ""
		for _, criterion := range inherited.Criteria {
			if a.Ruling(criterion.ID).Fails() {
				unmet += criterion.Text + " "
			}
		}
		if unmet != "" && inherited.Kind.OwesTest() {
			kind = backlog.Fix
		}
		criterion := fmt.Sprintf("%sWhat the audit found is fixed: %s", unmet, strings.Join(faults, "; "))
		lanes = append(lanes, NewLane{
			Kind: kind, Title: fmt.Sprintf("Fix %s of %s", inherited.Title, inherited.Sprint), Criterion: strings.Join(strings.Fields(criterion), " "),
		})
	}
	return lanes
}
