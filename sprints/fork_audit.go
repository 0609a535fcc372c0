package sprints

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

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
	left := Unaudited{Base: s.AuditBase(), Stories: inheritedOnly(s)}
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
func (s State) AuditBase() Hash { return cmp.Or(s.Unaudited.Base, s.Base) }

// inheritedOnly leaves out the stories that the sprint has taken up again as its own.
func inheritedOnly(s State) []UnauditedStory {
	return immutable.Filter(s.Unaudited.Stories, func(inherited UnauditedStory) bool {
		own := s.Story(inherited.ID)
		return own == nil || own.Dropped || own.Inherited.Story == "" || !own.says(inherited.Spec)
	})
}

// InheritedStories lists the stories of earlier sprints that the audit rules on.
// An id that is taken gets a suffix, as in "AC-1.1-inherited". A story passes its
// suffix to all its criteria, or they would look like those of its namesake.
func (s State) InheritedStories() []UnauditedStory {
	stories, taken := inheritedOnly(s), map[string]bool{}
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
		story.ID, story.Criteria = backlog.StoryID(id), slices.Clone(story.Criteria)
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
