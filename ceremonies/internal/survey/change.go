package survey

import (
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// Change is somebody's work.
type Change struct {
	Base, Commit gitops.Hash
	Kind         backlog.Kind
	// Allowed are globs of the old tests and check scripts that may change.
	Allowed []string
}

// Story returns the facts that make the change a journal's story, which then waits for its reviewers.
func (c Change) Story(ctx context.Context, repo *gitops.Repository, id backlog.StoryID, title string) ([]sprints.Fact, error) {
	tree, err := product.Tree(ctx, repo, c.Commit, nil)
	if err != nil {
		return nil, err
	}
	title = templates.Line(title)
	criterion := backlog.Criterion{ID: "AC-1", Text: "The change does what it sets out to do, when the product is run."}
	spec := backlog.Spec{
		ID: id, Title: title, Kind: c.Kind, Criteria: []backlog.Criterion{criterion},
		Text: fmt.Sprintf("The change %s\n\n- %s: %s", title, criterion.ID, criterion.Text),
	}
	return []sprints.Fact{
		sprints.StoryAdded{Spec: spec, Design: &sprints.Design{Changes: c.Allowed}},
		sprints.RoundOpened{Story: id},
		sprints.Claimed{Story: id, Claim: pipeline.Claim{Verdict: verdicts.Done, Base: c.Base, Commit: c.Commit, Product: tree}},
	}, nil
}

// ChangeOf returns the change that Story made a story of.
func ChangeOf(story *sprints.Story) Change {
	claim := story.Round().Claim
	return Change{Base: claim.Base, Commit: claim.Commit, Kind: story.Kind, Allowed: story.Design.Changes}
}
