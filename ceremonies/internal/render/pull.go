package render

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/diffstat"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/summary"
	"github.com/scrum-cli/scrum/templates"
	"github.com/scrum-cli/scrum/templates/data"
)

// PullRequest returns the description of a story's pull request, or with no story the sprint's.
func (r *Renderer) PullRequest(ctx context.Context, state sprints.State, story *sprints.Story) (string, error) {
	page := data.Page{Sprint: data.NewSprint(state), Story: data.NewStory(story)}
	if story == nil {
		work, err := diffstat.Measure(ctx, r.Repo, summary.Of(state))
		if err != nil {
			return "", err
		}
		page.Summary = data.NewSummary(work)
	}
	return r.text(templates.PullDocument, page, state.Config)
}
