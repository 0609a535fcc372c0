package local

import (
	"context"
	"os"

	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// KnownSecrets returns those that a job on this machine is given: in the environment, and in the copied files.
func KnownSecrets(ctx context.Context, repo *gitops.Repository, config sprints.Config) (*secrets.Set, error) {
	copied, err := CopiedFiles(ctx, repo, config)
	if err != nil {
		return nil, err
	}
	return secrets.New(os.Environ(), copied)
}
