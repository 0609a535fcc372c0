package templates

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates/data"
)

// These keep a story's prompts from growing with its sprint.
const (
	maxNeighbours = 12
	// The designs of up to maxFoundations dependencies share maxDesigns bytes.
	maxFoundations = 16
	maxDesigns     = 24 << 10
)

// hasOtherStories reports whether the sprint has a story besides this one that is not dropped.
func (p Prompt) hasOtherStories() bool {
	return slices.ContainsFunc(p.Sprint.Stories, func(s *sprints.Story) bool { return !s.Dropped && s.ID != p.Story.ID })
}

// dependencies lists the stories that this one builds on.
func (p Prompt) dependencies() []*sprints.Story {
	var stories []*sprints.Story
	for _, id := range p.Story.Dependencies() {
		stories = append(stories, p.Sprint.Story(id))
	}
	return stories
}

// foundations cuts the designs short where they are too long together. A
// design starts with its approach, which has what other stories use.
func (p Prompt) foundations() data.Foundations {
	designed := slices.DeleteFunc(p.dependencies(), func(story *sprints.Story) bool { return story.Design == nil })
	shown, total := designed[:min(len(designed), maxFoundations)], 0
	for _, story := range shown {
		total += len(story.Design.Report)
	}
	foundations := data.Foundations{More: len(designed) - len(shown)}
	for _, story := range shown {
		design := story.Design.Report
		if share := maxDesigns / len(shown); total > maxDesigns && len(design) > share {
			design = strings.ToValidUTF8(design[:share], "") + "\n[The rest is left out.]"
		}
		foundations.Shown = append(foundations.Shown, data.Foundation{ID: string(story.ID), Title: story.Title, Design: design})
	}
	return foundations
}

// neighbours lists the other stories nearest to this one in the backlog.
func (p Prompt) neighbours() []*sprints.Story {
	all := slices.DeleteFunc(slices.Clone(p.Sprint.Stories), func(s *sprints.Story) bool { return s.Dropped })
	at := slices.Index(all, p.Story)
	from := max(min(at-maxNeighbours/2, len(all)-maxNeighbours-1), 0)
	near := all[from:min(from+maxNeighbours+1, len(all))]
	return slices.DeleteFunc(near, func(s *sprints.Story) bool { return s == p.Story })
}
