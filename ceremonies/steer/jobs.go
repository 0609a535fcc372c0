package steer

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/gitops"
)

// RequireUser returns a refusal if this process belongs to a job of the repository
// that holds dir. Recording a decision and taking a sprint's lock make the same
// test, so this is for whatever else a caller does on the user's behalf.
func RequireUser(ctx context.Context, dir string) error {
	if !jobmark.InAnyJob() {
		return nil
	}
	repo, err := gitops.OpenProject(ctx, dir)
	if err != nil {
		// There is no repository to protect, and a caller that needs one says so.
		return nil
	}
	defer repo.Close()
	return jobmark.RequireUser(repo)
}
