package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"sync/atomic"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// The ids of work outside any sprint start with nonSprintPrefix, which a sprint's id cannot.
const (
	nonSprintPrefix = "_"
	scratchPrefix   = nonSprintPrefix + "scratch-"
)

// IDOf names the lock, the worktree and the last transcripts of a role that is asked outside any sprint.
func IDOf(role roles.Role) sprints.ID { return sprints.ID(nonSprintPrefix + role) }

// Scratch does something in a runner of one worktree, outside any sprint. If all went
// well, it leaves its install for the next runner. It leaves nothing else, also when
// ctx ends. After a kill, Sweep removes it.
func Scratch(ctx context.Context, repo *gitops.Repository, config config.Config, do func(Runner) error) error {
	config.MaxJobs = 1
	return ScratchPool(ctx, repo, config, do)
}

// ScratchPool is Scratch with a worktree for each job that runs at once, up to max_jobs.
func ScratchPool(ctx context.Context, repo *gitops.Repository, config config.Config, do func(Runner) error) error {
	return scratch(ctx, pool.Options{Repo: repo, Config: config}, do)
}

// Fresh is Scratch in a worktree that no job has used before, and none will after.
func Fresh(ctx context.Context, repo *gitops.Repository, config config.Config, do func(Runner) error) error {
	config.MaxJobs = 1
	return scratch(ctx, pool.Options{Repo: repo, Config: config, Fresh: true}, do)
}

func scratch(ctx context.Context, opts pool.Options, do func(Runner) error) error {
	repo, id := opts.Repo, sprints.ID(fmt.Sprintf("%s%08x", scratchPrefix, rand.Uint32()))
	release, err := journal.Lock(ctx, repo, id)
	if err != nil {
		return err
	}
	defer release()
	opts.Sprint = id
	r, err := open(ctx, opts, nil)
	if err != nil {
		return errors.Join(err, journal.Discard(repo, id))
	}
	defer r.Close()
	jobs := &watched{Runner: r.Runner}
	r.Runner = jobs
	err = do(r)
	// Whoever mends their machine after a failure must not get the same install again.
	leave := r.Release
	if err != nil || jobs.failed.Load() {
		leave = r.Remove
	}
	// The directory is what lets Sweep find the rest, so it goes last.
	if failure := leave(context.WithoutCancel(ctx)); failure != nil {
		return errors.Join(err, failure)
	}
	return errors.Join(err, journal.Discard(repo, id))
}

// watched notes whether the last check failed.
type watched struct {
	job.Runner
	failed atomic.Bool
}

func (w *watched) Check(ctx context.Context, check job.Check) (job.CheckResult, error) {
	result, err := w.Runner.Check(ctx, check)
	w.failed.Store(err != nil || !result.Checks.Passed())
	return result, err
}

// Sweep removes what killed commands left of the runners outside any sprint,
// and counts the worktrees. Those that are in use stay. The fleet is the checkout's.
func Sweep(ctx context.Context, repo *gitops.Repository, fleet config.Fleet) (removed int, err error) {
	names, _ := fs.Glob(os.DirFS(journal.Dir(repo, "")), nonSprintPrefix+"*")
	for _, name := range names {
		n, failure := sweep(ctx, repo, sprints.ID(name), fleet)
		removed += n
		err = errors.Join(err, failure)
	}
	return removed, err
}

func sweep(ctx context.Context, repo *gitops.Repository, id sprints.ID, fleet config.Fleet) (removed int, err error) {
	release, err := journal.Lock(ctx, repo, id)
	if errors.Is(err, journal.ErrDriven) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer release()
	worktrees, err := pool.Worktrees(repo, id)
	if err != nil {
		return 0, err
	}
	var config config.Config
	if OnFleet(repo, id) {
		config.Fleet = fleet
	}
	r, err := New(ctx, repo, id, config, nil)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	if err := r.Remove(ctx); err != nil {
		return 0, err
	}
	// A role's directory stays, for its last transcripts and the tuner's proposals.
	if strings.HasPrefix(string(id), scratchPrefix) {
		err = journal.Discard(repo, id)
	}
	return len(worktrees), err
}
