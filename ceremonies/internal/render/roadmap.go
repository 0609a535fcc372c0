package render

import (
	"context"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// Roadmap returns a master plan's one document.
func (p *Papers) Roadmap(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
	f := p.folder(state)
	f.render(templates.RoadmapDocument, nil, "roadmap.md")
	return f.edits, f.err
}
