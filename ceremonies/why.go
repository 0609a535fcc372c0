package ceremonies

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/record"
	"github.com/scrum-cli/scrum/gitops"
)

type (
	// Explanation says which sprints are behind a line or a file.
	Explanation = record.Explanation
	// Source is one sprint's, or one story's, part in an Explanation.
	Source = record.Source
)

// Why names the closed sprint, the story and the evidence behind a line of a
// file in the checkout, or with line 0 behind the whole file. The path is
// relative to the top of the repository. It needs only a plain clone.
func Why(ctx context.Context, repo *gitops.Repository, path string, line int) (Explanation, error) {
	return record.Why(ctx, repo, path, line)
}
