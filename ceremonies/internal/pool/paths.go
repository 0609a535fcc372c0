package pool

import (
	"path/filepath"

	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Paths returns the directories of this machine that no record and no remote
// may hold, for jobs that run with that configuration.
func Paths(repo *gitops.Repository, config config.Config) localpath.Map {
	// All of a repository's pools lie side by side. With no place for them, no job runs.
	pool, _ := poolDir(repo, "any", config.Workspace.Root)
	return localpath.New(repo, filepath.Dir(pool))
}
