package inspect

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/artifacts"
)

// Artifact returns the content of a file that an agent left as evidence. The
// error is a refusal if this clone lacks it.
func Artifact(ctx context.Context, repo *gitops.Repository, artifact artifacts.Artifact) ([]byte, error) {
	return tags.ReadFile(ctx, repo, artifact.Commit, artifact.Name)
}
