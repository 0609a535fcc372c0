package render

import (
	"cmp"
	"context"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/artifacts"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// artifacts copies agents' files into a directory of the record. One that this
// clone lacks is skipped, since a lost screenshot must not keep a sprint open.
func (b *batch) artifacts(sets artifacts.Sets, dir string) {
	for _, artifact := range sets.All() {
		// The reads are local and brief, like the rest of a batch, which cannot be cancelled.
		content, err := tags.ReadFile(context.Background(), b.Repo, artifact.Commit, artifact.Name)
		switch {
		case err == nil:
			b.addFile(content, dir, artifact.Path())
		case !sprints.IsRefusal(err):
			b.err = cmp.Or(b.err, err)
		}
	}
}

// changesVisible reports whether a claim changes something that a user sees.
func (r *Renderer) changesVisible(ctx context.Context, claim pipeline.Claim, tests []string) (bool, error) {
	changes, err := r.Repo.Changes(ctx, claim.Base, claim.Commit)
	return slices.ContainsFunc(changes, func(change gitops.Change) bool { return artifacts.Visible(change.Path, tests) }), err
}
