package pool

import (
	"context"
	"os"

	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/config"
)

// KnownSecrets returns those that a job on this machine is given or can easily
// find: in the environment, in the copied files and in the checkout's .env files.
func KnownSecrets(ctx context.Context, repo *gitops.Repository, config config.Config) (*secrets.Set, error) {
	copied, err := CopiedFiles(ctx, repo, config)
	if err != nil {
		return nil, err
	}
	envFiles, err := secrets.EnvFiles(ctx, repo)
	if err != nil {
		return nil, err
	}
	return secrets.New(os.Environ(), append(copied, envFiles...))
}

// RedactLogs keeps these secrets out of the files of the jobs that start from now on.
func (r *Runner) RedactLogs(known *secrets.Set) { r.secrets.Store(&known.Set) }
