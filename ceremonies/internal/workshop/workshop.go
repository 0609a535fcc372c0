// Package workshop sets up where jobs are done, on this machine or on a fleet,
// and takes it down again.
package workshop

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Workshop is where a sprint's jobs are done.
type Workshop struct {
	pool *pool.Runner
	// fleet takes the pool's place where the configuration names one, and is otherwise nil.
	fleet   job.Fleet
	Secrets *secrets.Set
	// Runner is one of the two, with secrets taken out of what it returns.
	Runner job.Runner
}

// New returns a sprint's workshop. It makes no worktree and contacts no fleet yet.
func New(ctx context.Context, repo *gitops.Repository, id sprints.ID, config config.Config, note progress.Note) (w Workshop, err error) {
	if w.Secrets, err = pool.KnownSecrets(ctx, repo, config); err != nil {
		return w, err
	}
	logs, saved := journal.LogFolder(repo, id), journal.SavedRef(id)
	if w.pool, err = pool.New(pool.Options{Repo: repo, Sprint: id, Config: config, Logs: logs, Saved: saved}); err != nil {
		return w, err
	}
	w.pool.RedactLogs(w.Secrets)
	if !config.Fleet.On() {
		w.Runner = secrets.Guard(w.pool, w.Secrets)
		return w, nil
	}
	w.fleet, err = openFleet(ctx, job.Site{
		Repo: repo, Sprint: id, Config: config, Folder: fleetFolder(repo, id), Logs: logs, Saved: saved, Local: w.pool, Note: note,
	})
	w.Runner = secrets.Guard(w.fleet, w.Secrets)
	return w, err
}

// Worktrees is the folder that holds the worktrees on this machine.
func (w Workshop) Worktrees() string { return w.pool.Dir() }

// Ready says why no job could be done now on the user's commits.
func (w Workshop) Ready(ctx context.Context, users []gitops.Range) error {
	if w.fleet == nil {
		return nil
	}
	if err := w.fleet.Ready(ctx); err != nil {
		return err
	}
	return w.refuseUnpushed(ctx, users)
}

// warmAfter spares the work of warming where the wait is over at once.
const warmAfter = 2 * time.Second

// Warm has worktrees made for so many agents in all, until the function that it returns is called.
func (w Workshop) Warm(ctx context.Context, commit gitops.Hash, agents int) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var warming conc.WaitGroup
	warming.Go(func() {
		select {
		case <-ctx.Done():
		case <-time.After(warmAfter):
			if w.fleet == nil {
				w.pool.Warm(ctx, commit, agents)
			}
		}
	})
	return func() { cancel(); warming.Wait() }
}

// StillRunning reports whether a call has outlived the driver that started it.
func (w Workshop) StillRunning(ctx context.Context, id calls.ID) (bool, error) {
	if w.fleet == nil {
		return false, nil
	}
	return w.fleet.Running(ctx, id)
}

// Late returns what the lost attempts consumed of the calls that a worker has reported on too late.
func (w Workshop) Late(ctx context.Context) (map[calls.ID][]calls.Usage, error) {
	if w.fleet == nil {
		return nil, nil
	}
	return w.fleet.Late(ctx)
}

// Dismantle removes the worktrees, and what carried jobs to the fleet.
func (w Workshop) Dismantle(ctx context.Context) error {
	if w.fleet == nil {
		// The sprint may have had a fleet, which can no longer be reached.
		return errors.Join(w.pool.Remove(ctx), os.RemoveAll(fleetFolder(w.pool.Repo, w.pool.Sprint)))
	}
	return errors.Join(w.pool.Remove(ctx), w.fleet.Remove(ctx))
}

// ClearFleet removes what carried jobs to the fleet, if there is one. No call may
// be running, and a later job starts afresh.
func (w Workshop) ClearFleet(ctx context.Context) error {
	if w.fleet == nil {
		return nil
	}
	return w.fleet.Remove(ctx)
}

// Leave is for a driver that is done with the workshop.
func (w Workshop) Leave() {
	if w.fleet != nil {
		w.fleet.Close()
	}
}
