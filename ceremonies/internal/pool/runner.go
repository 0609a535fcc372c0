// Package pool does jobs on this machine, in a pool of worktrees that each have
// a repository of their own.
//
// A call is open from just before its agent starts until its work is on refs in
// the user's repository. No job touches a worktree while a call that has stopped
// running is still open, which is why no crash loses work.
//
// A sprint claims a worktree when a job first needs it, and has it until the sprint
// is over, whether or not its driver lives. What was installed there then becomes
// a spare, which the next sprint can claim.
package pool

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/scrum-cli/scrum/ceremonies/internal/copies"
	"github.com/scrum-cli/scrum/ceremonies/internal/projectenv"
	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/internal/siblings"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/redact"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Options say where a Runner works.
type Options struct {
	Repo   *gitops.Repository
	Sprint sprints.ID
	Config config.Config
	// Logs is a directory under the git directory, the same for every driver of
	// the sprint. It gets a subdirectory for each call and each run of checks.
	Logs string
	// Saved is the prefix of the refs that hold agents' work, which are named
	// <Saved>/<call>/commit, <Saved>/<call>/draft and so on.
	Saved gitops.Ref
	// Fresh takes no spare, for jobs that must owe nothing to earlier ones.
	Fresh bool
	// Worker is set on a fleet's worker.
	Worker *Worker
}

// Worker is what a Runner on a fleet's worker knows besides.
type Worker struct {
	Name string
	// Driver is the jobmark.DriverName of the clone that the jobs are done for.
	Driver string
	// Nested takes the place of Saved for work in nested repositories. That stays on the
	// worker, since a push would copy their whole history to the project's remote.
	Nested gitops.Ref
}

// Runner is the local job.Runner. Its caller holds the sprint's driver lock.
// A job waits while Config.MaxJobs others run.
type Runner struct {
	Options
	// Dir holds the worktrees of all the repository's sprints.
	Dir  string
	keep []string
	pool *pool
	// secrets are redacted from the logs.
	secrets atomic.Pointer[redact.Set]
	// minFree is the free space, in bytes, below which a disk counts as full.
	minFree uint64
	// spareLimit bounds the spares under the root, in bytes.
	spareLimit int64
	// ignores, inputs and siblings hold what was found in a commit's files, for every job on it.
	ignores, inputs, siblings sync.Map
	// neighbours searches once for the projects beside the user's checkout.
	neighbours func() siblings.Set
	// findIsolation tries isolation out once, for the first job that asks for it.
	findIsolation func() (*sandbox.Isolation, error)

	// initMu guards the fields below, which the first job fills.
	initMu     sync.Mutex
	copies     copies.Set
	projectEnv projectenv.Env
	// basis is what a setup depends on besides its tree.
	basis string
	// bwrap is empty where jobs run unconfined.
	bwrap sandbox.Bubblewrap

	// closeMu guards the open calls whose agents no longer run.
	closeMu  sync.Mutex
	scanned  bool
	unclosed []openCall
}

var _ job.Runner = (*Runner)(nil)

// New returns a Runner. It writes nothing, and the first job makes the worktrees.
func New(opts Options) (*Runner, error) {
	if !filepath.IsAbs(opts.Logs) || opts.Saved == "" || opts.Sprint == "" {
		return nil, errors.New("a runner needs a sprint, an absolute directory for logs and a prefix for saved work")
	}
	dir, err := poolDir(opts.Repo, opts.Config.Workspace.Root)
	if err != nil {
		return nil, err
	}
	r := &Runner{Options: opts, Dir: dir, minFree: fullDisk, spareLimit: maxSpareBytes}
	r.pool = &pool{jobs: make(chan struct{}, max(opts.Config.MaxJobs, 1)), returned: make(chan struct{})}
	r.secrets.Store(&redact.Set{})
	r.findIsolation = sync.OnceValues(func() (*sandbox.Isolation, error) { return sandbox.FindIsolation(context.Background()) })
	r.neighbours = sync.OnceValue(func() siblings.Set { return siblings.Neighbours(r.Repo.Root) })
	for _, pattern := range opts.Config.Workspace.Keep {
		if strings.HasPrefix(pattern, "./") {
			pattern = pattern[1:]
		}
		r.keep = append(r.keep, path.Clean(pattern))
	}
	return r, nil
}

// lease is what one job has to itself: a worktree, and ports.
type lease struct {
	*slot
	// claimed means that the worktree became the sprint's for this job.
	claimed bool
	ports   ports
	// env, and for an agent the patterns of files that git is to ignore, are set by prepare.
	env, ignores []string
	// siblings, also set by prepare, are linked around the worktree.
	siblings siblings.Set
	// staleSetup, also set by prepare, means that what the setup left was made from other files.
	staleSetup bool
	// bounds restrict the commands that run next.
	bounds
}

// acquire waits for a worktree that holds no unsaved work.
func (r *Runner) acquire(ctx context.Context, commit sprints.Hash, want preference) (*lease, error) {
	// A bad commit would otherwise look like a broken worktree.
	if _, err := r.Repo.ReadCommit(ctx, commit); err != nil {
		return nil, err
	}
	if err := r.fillPool(ctx, commit); err != nil {
		return nil, err
	}
	want.commit = commit
	slot, err := r.pool.take(ctx, want)
	if err != nil {
		return nil, err
	}
	l := &lease{slot: slot}
	if err = r.closeOpenCalls(ctx); err == nil {
		l.claimed, err = r.furnish(ctx, slot, want)
	}
	if err == nil {
		err = slot.Acquire(ctx, commit)
	}
	if err == nil {
		l.ports, err = reservePorts()
	}
	if err != nil {
		r.release(l)
		return nil, err
	}
	return l, nil
}

func (r *Runner) release(l *lease) {
	l.ports.release()
	l.Release()
	r.pool.put(l.slot)
}

// fillPool finds out what all jobs need. A worktree is made when a job first holds it.
func (r *Runner) fillPool(ctx context.Context, commit sprints.Hash) (err error) {
	r.initMu.Lock()
	defer r.initMu.Unlock()
	if r.pool.filled() {
		return nil
	}
	if r.bwrap, _, err = sandbox.Choose(ctx, r.Config.Sandbox); err != nil {
		return err
	}
	if r.copies, err = copies.Find(ctx, r.Repo, r.Config.Workspace.Copy); err != nil {
		return err
	}
	if r.bwrap != "" {
		r.Repo.StartGPGAgent(ctx)
	}
	r.projectEnv = projectenv.Of(ctx, r.Repo)
	if r.Config.Workspace.Setup != "" {
		r.projectEnv.Installs = r.keep
	}
	r.basis = r.setupBasis(r.siblingsAt(ctx, commit))
	worktrees, err := r.reclaim(ctx)
	if err != nil {
		return err
	}
	r.pool.fill(worktrees)
	return nil
}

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
	l, err := r.acquire(ctx, commit, preference{use: unknown})
	if err != nil {
		return false
	}
	defer r.release(l)
	// A spare that has just been claimed has no checkout yet.
	if l.memo.Use != unknown && !l.claimed {
		return false
	}
	dir, err := os.MkdirTemp(r.Logs, "warm-")
	if err != nil {
		return false
	}
	need, err := r.setupNeedAt(ctx, commit)
	if err != nil {
		return false
	}
	ready, err := r.prepare(ctx, l, prepareOptions{use: forAgents, commit: commit, dir: dir, setup: need})
	return err == nil && ready.setup == nil
}

// RedactLogs keeps these secrets out of the files of the jobs that start from now on.
func (r *Runner) RedactLogs(known *secrets.Set) { r.secrets.Store(&known.Set) }
