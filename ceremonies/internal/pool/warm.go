package pool

import (
	"context"
	"os"

	"github.com/scrum-cli/scrum/sprints"
)

// Warm checks a commit out in empty worktrees, one after another, and runs their
// setup, until so many are ready for agents or in use. It gives up at the first
// trouble, which the job that meets it again will report.
func (r *Runner) Warm(ctx context.Context, commit sprints.Hash, agents int) {
	for range agents {
		if r.pool.servingAgents() >= agents || !r.warmOne(ctx, commit) {
			return
		}
	}
}

func (r *Runner) warmOne(ctx context.Context, commit sprints.Hash) bool {
	l, err := r.acquire(ctx, commit, wish{use: unknown})
	if err != nil {
		return false
	}
	defer r.release(l)
	if l.memo.Use != unknown {
		return false
	}
	folder, err := os.MkdirTemp(r.Logs, "warm-")
	if err != nil {
		return false
	}
	need, err := r.setupNeedAt(ctx, commit)
	if err != nil {
		return false
	}
	ready, err := r.prepare(ctx, l, order{use: forAgents, commit: commit, folder: folder, setup: need})
	return err == nil && ready.setup == nil
}
