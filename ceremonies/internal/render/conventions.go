package render

import (
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/instructions"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates/data"
)

// conventionsFor returns a base's conventions, for the files that a story is to change
// or has changed. The story is nil for a sprint-wide role.
func (r *Renderer) conventionsFor(ctx context.Context, base gitops.Hash, story *sprints.Story) ([]data.File, error) {
	stored, found := r.conventions.Load(base)
	if !found {
		read, err := readConventions(ctx, r.Repo, base)
		if err != nil {
			return nil, err
		}
		stored, _ = r.conventions.LoadOrStore(base, read)
	}
	conventions := stored.(instructions.Conventions)
	if story == nil || !conventions.Scoped() {
		return conventions.For(nil), nil
	}
	work, err := r.filesOf(ctx, story)
	return conventions.For(work), err
}

func (r *Renderer) filesOf(ctx context.Context, story *sprints.Story) (files []string, _ error) {
	if story.Design != nil {
		files = slices.Clone(story.Design.Files)
	}
	if !story.Released() || story.Round().Claim == nil || !story.Output.IsCode() {
		return files, nil
	}
	claim := story.Round().Claim
	changes, err := r.Repo.Changes(ctx, claim.Base, claim.Commit)
	for _, change := range changes {
		files = append(files, change.Path)
	}
	return files, err
}

func readConventions(ctx context.Context, repo *gitops.Repository, base gitops.Hash) (instructions.Conventions, error) {
	paths, err := repo.List(ctx, base)
	if err != nil {
		return nil, fmt.Errorf("find the project's conventions: %w", err)
	}
	return instructions.ReadConventions(repo.Files(ctx, base), paths)
}
