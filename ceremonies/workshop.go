package ceremonies

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/local"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// workshop is where a sprint's jobs are done.
type workshop struct {
	pool *local.Runner
	// fleet takes the pool's place where the configuration names one, and is otherwise nil.
	fleet   job.Fleet
	secrets *secrets.Set
	// runner is one of the two, with secrets taken out of what it returns.
	runner job.Runner
}

func newWorkshop(ctx context.Context, repo *gitops.Repository, id sprints.ID, config sprints.Config, watcher Watcher) (workshop, error) {
	return workshopAt(ctx, job.Site{
		Repo: repo, Sprint: id, Config: config, Note: watcher.Note,
		Folder: fleetFolder(repo, id), Logs: logFolder(repo, id), Saved: journal.SavedRef(id),
	})
}

func workshopAt(ctx context.Context, site job.Site) (w workshop, err error) {
	if w.secrets, err = knownSecrets(ctx, site.Repo, site.Config); err != nil {
		return w, err
	}
	if w.pool, err = local.New(local.Options{Repo: site.Repo, Sprint: site.Sprint, Config: site.Config, Logs: site.Logs, Saved: site.Saved}); err != nil {
		return w, err
	}
	if !site.Config.Fleet.On() {
		w.runner = secrets.Guard(w.pool, w.secrets)
		return w, nil
	}
	site.Local = w.pool
	w.fleet, err = openFleet(ctx, site)
	w.runner = secrets.Guard(w.fleet, w.secrets)
	return w, err
}

// ready says why no job could be done now.
func (w workshop) ready(ctx context.Context) error {
	if w.fleet == nil {
		return nil
	}
	return w.fleet.Ready(ctx)
}

// warmAfter spares the work of warming where the wait is over at once.
const warmAfter = 2 * time.Second

// warm makes worktrees for so many agents, until the function that it returns is called.
func (w workshop) warm(ctx context.Context, commit gitops.Hash, agents int) (stop func()) {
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

// stillRunning reports whether a call has outlived the driver that started it.
func (w workshop) stillRunning(ctx context.Context, id sprints.CallID) (bool, error) {
	if w.fleet == nil {
		return false, nil
	}
	return w.fleet.Running(ctx, id)
}

// dismantle removes the worktrees, and what carried jobs to the fleet.
func (w workshop) dismantle(ctx context.Context) error {
	if w.fleet == nil {
		// The sprint may have had a fleet, which can no longer be reached.
		return errors.Join(w.pool.Remove(ctx), os.RemoveAll(fleetFolder(w.pool.Repo, w.pool.Sprint)))
	}
	return errors.Join(w.pool.Remove(ctx), w.fleet.Remove(ctx))
}

// leave is for a driver that is done with the workshop.
func (w workshop) leave() {
	if w.fleet != nil {
		w.fleet.Close()
	}
}

// knownSecrets are those of the machine that drives.
var knownSecrets = local.KnownSecrets

func logFolder(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(journal.Folder(repo, id), "logs")
}
