package reports

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/diffstat"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/summary"
)

// Summarize returns a sprint's summary, with its diff measured. On an error it lacks only that.
func Summarize(ctx context.Context, repo *gitops.Repository, state sprints.State) (summary.Summary, error) {
	return diffstat.Measure(ctx, repo, summary.Of(state))
}

// Summary is Summarize for a sprint that this clone may know only by its manifest.
func (p Past) Summary(ctx context.Context, repo *gitops.Repository) (summary.Summary, error) {
	if p.Journal.ID == "" {
		return diffstat.Measure(ctx, repo, p.stored)
	}
	return Summarize(ctx, repo, p.Journal)
}
