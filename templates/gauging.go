package templates

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/gates"
)

// Gauging is what a gate-measurer is asked for.
type Gauging struct {
	Gates []gates.Gate
	// Feature is set where only its stories count.
	Feature string
}

// Hops lists the hops to rule on, if a gate needs them.
func (g Gauging) Hops() []gates.HopID {
	if slices.ContainsFunc(g.Gates, gates.Gate.ByHops) {
		return gates.HopIDs()
	}
	return nil
}

// MeasuredStories lists the stories that a gate-measurer looks at.
func (p Prompt) MeasuredStories() []*sprints.Story {
	stories := p.Sprint.Stories
	if group, err := p.Sprint.Group(p.Gauging.Feature); err == nil {
		stories = group.Stories
	}
	return slices.DeleteFunc(slices.Clone(stories), func(story *sprints.Story) bool { return story.Dropped })
}
