package maintenance

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
)

// Sweep removes the worktrees and logs that belong to no sprint, and that a killed
// command such as a rerun of a close tag left behind. It counts the worktrees.
func Sweep(ctx context.Context, repo *gitops.Repository) (removed int, err error) {
	// A configuration that cannot be read names no fleet, and the rest is swept all the same.
	config, _ := settings.Config(ctx, repo)
	return runner.Sweep(ctx, repo, config.Fleet)
}
