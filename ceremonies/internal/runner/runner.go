// Package runner sets up where jobs are done, on this machine or on a fleet,
// and takes it down again.
package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Runner is where a sprint's jobs are done.
type Runner struct {
	pool *pool.Runner
	// Fleet takes the pool's place where the configuration names one, and is otherwise job.NoFleet.
	// Jobs go through Runner, never straight to it.
	Fleet   job.Fleet
	Secrets *secrets.Set
	// Runner is one of the two, with secrets taken out of what it returns.
	job.Runner
}

// New returns a sprint's runner. It makes no worktree and contacts no fleet yet.
func New(ctx context.Context, repo *gitops.Repository, id sprints.ID, config config.Config, note progress.Note) (Runner, error) {
	return open(ctx, pool.Options{Repo: repo, Sprint: id, Config: config}, note)
}

// open fills in the rest of the options.
func open(ctx context.Context, opts pool.Options, note progress.Note) (r Runner, err error) {
	repo, id, config := opts.Repo, opts.Sprint, opts.Config
	if r.Secrets, err = secrets.Known(ctx, repo, config); err != nil {
		return r, err
	}
	opts.Logs, opts.Saved = journal.LogDir(repo, id), journal.SavedRef(id)
	if r.pool, err = pool.New(opts); err != nil {
		return r, err
	}
	r.pool.RedactLogs(r.Secrets)
	if !config.Fleet.On() {
		hints, err := lacks(ctx, repo)
		for _, hint := range hints {
			note.Printf("In this checkout, %s.", hint)
		}
		r.Fleet = job.NoFleet()
		r.Runner = secrets.Guard(hinting{r.pool, hints}, r.Secrets)
		return r, err
	}
	r.Fleet, err = job.OpenFleet(ctx, job.Site{
		Repo: repo, Sprint: id, Config: config, Dir: fleetDir(repo, id), Logs: opts.Logs, Saved: opts.Saved, Local: r.pool, Note: note,
	})
	r.Runner = secrets.Guard(r.Fleet, r.Secrets)
	return r, err
}

// Worktrees is the directory that holds the worktrees on this machine.
func (r Runner) Worktrees() string { return r.pool.Dir }

// Ready says why no job could be done now on the user's commits.
func (r Runner) Ready(ctx context.Context, users []gitops.Range) error {
	if !r.pool.Config.Fleet.On() {
		return nil
	}
	if err := r.Fleet.Ready(ctx); err != nil {
		return err
	}
	return publication{r.pool.Repo, r.pool.Sprint, r.pool.Config}.refuseUnpushed(ctx, users)
}

// warmAfter spares the work of warming where the wait is over at once.
const warmAfter = 2 * time.Second

// Warm has worktrees made for so many agents in all, until the function that it returns is called.
func (r Runner) Warm(ctx context.Context, commit gitops.Hash, agents int) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var warming conc.WaitGroup
	warming.Go(func() {
		if awake.Sleep(ctx, warmAfter) == nil && !r.pool.Config.Fleet.On() {
			r.pool.Warm(ctx, commit, agents)
		}
	})
	return func() { cancel(); warming.Wait() }
}

// Release is Remove, but leaves what this runner's jobs installed for the next.
func (r Runner) Release(ctx context.Context) error {
	return errors.Join(r.pool.KeepSpares(ctx), r.Remove(ctx))
}

// Remove removes the worktrees, and what carried jobs to the fleet.
func (r Runner) Remove(ctx context.Context) error {
	if !r.pool.Config.Fleet.On() {
		// The sprint may have had a fleet, which can no longer be reached.
		return errors.Join(r.pool.Remove(ctx), os.RemoveAll(fleetDir(r.pool.Repo, r.pool.Sprint)))
	}
	return errors.Join(r.pool.Remove(ctx), r.Fleet.Remove(ctx))
}

// Close is for a driver that is done with the runner, which may be the zero value.
func (r Runner) Close() {
	if r.Fleet != nil {
		r.Fleet.Close()
	}
}

const fleetDirName = "fleet"

func fleetDir(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(journal.Dir(repo, id), fleetDirName)
}

// OnFleet reports whether a fleet has anything of the sprint to remove.
func OnFleet(repo *gitops.Repository, id sprints.ID) bool {
	_, err := os.Stat(fleetDir(repo, id))
	return err == nil
}

// AnyOnFleet is OnFleet for all of the repository's sprints.
func AnyOnFleet(repo *gitops.Repository) bool {
	dirs, _ := fs.Glob(os.DirFS(journal.Dir(repo, "")), "*/"+fleetDirName)
	return len(dirs) > 0
}
