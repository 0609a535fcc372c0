// Package session is the one handle on an open sprint or master plan: its lock, journal,
// secrets and what runs its jobs. [Create] and [Open] return one, and
// [Sprint.Close] gives it up.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/render"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
)

// Sprint is a sprint whose lock this process holds.
type Sprint struct {
	*Of[sprints.State]
	// Caller is set by Create or Start.
	Caller *caller.Team
}

// Of is a journal whose lock this process holds: a sprint's, or a master plan's.
type Of[S journal.State[S]] struct {
	Repo    *gitops.Repository
	Journal *journal.Of[S]
	// Note tells the user what happens outside the journal.
	Note progress.Note

	// These depend on the settings, and are set by Configure.
	Secrets  *secrets.Set
	Runner   runner.Runner
	Renderer *render.Renderer

	unlock func()
}

// CreateOptions describe a new journal.
type CreateOptions[S any] struct {
	// Params that name no branch get one, and an id that nothing uses yet.
	Params sprints.Params
	// RemoteRefs are searched for used ids too.
	RemoteRefs map[gitops.Ref]gitops.Hash
	// First returns the first facts, starting with sprints.Opened. It may run
	// checks, but the journal is still empty and no agent can be called.
	First func(job.Runner, sprints.Params) ([]sprints.Fact, error)

	Note progress.Note
	// Observe is as in journal.Journal.
	Observe func(sprints.Event, S)
}

// Create is CreateOf for a sprint, which is then ready to call its agents.
func Create(ctx context.Context, repo *gitops.Repository, opts CreateOptions[sprints.State]) (*Sprint, error) {
	s, err := CreateOf(ctx, repo, opts)
	if err != nil {
		return nil, err
	}
	return &Sprint{Of: s, Caller: caller.NewTeam(repo, s.Journal, s.Renderer, s.Runner)}, nil
}

// CreateOf locks a new journal and records its first facts. If those cannot be
// recorded, nothing is left behind.
func CreateOf[S journal.State[S]](ctx context.Context, repo *gitops.Repository, opts CreateOptions[S]) (_ *Of[S], err error) {
	s := &Of[S]{Repo: repo, Note: opts.Note}
	params := opts.Params
	if params.Branch == "" {
		params.ID, s.unlock, err = journal.Claim(ctx, repo, params.ID, params.Base, opts.RemoteRefs)
		params.Branch = params.ID.Branch(pool.Paths(repo, params.Config).Shorten(params.Goal))
	} else {
		s.unlock, err = lock(ctx, repo, params.ID)
	}
	if err != nil {
		return nil, err
	}
	s.Journal = journal.New[S](repo, params.ID)
	s.Journal.Observe = opts.Observe

	if err := s.begin(ctx, params, opts); err != nil {
		defer s.Close()
		return nil, errors.Join(err, journal.Discard(repo, params.ID))
	}
	return s, nil
}

func (s *Of[S]) begin(ctx context.Context, params sprints.Params, opts CreateOptions[S]) error {
	// A journal whose refs were deleted may have left logs under this name.
	if err := os.RemoveAll(journal.LogDir(s.Repo, params.ID)); err != nil {
		return err
	}
	if err := s.Configure(ctx, params.Settings); err != nil {
		return err
	}
	var facts []sprints.Fact
	err := s.Runner.Ready(ctx, []gitops.Range{{To: params.Base}})
	if err == nil {
		err = gitops.RetryOnPrune(func() (err error) {
			if params.BaseProduct, err = product.Tree(ctx, s.Repo, params.Base, nil); err != nil {
				return err
			}
			facts, err = opts.First(s.Runner, params)
			return err
		})
	}
	if err == nil {
		err = s.Journal.Record(ctx, facts...)
	}
	if err != nil {
		return errors.Join(err, s.Runner.Remove(context.WithoutCancel(ctx)))
	}
	return nil
}

// Open is OpenOf for a sprint.
func Open(ctx context.Context, repo *gitops.Repository, id sprints.ID, note progress.Note) (*Sprint, error) {
	s, err := OpenOf[sprints.State](ctx, repo, id, note)
	if err != nil {
		return nil, err
	}
	if state := s.Journal.State(); len(state.Tags) > 0 {
		if err := repo.ClearLocks(string(gitops.TagRef(sprints.NextTag(state)))); err != nil {
			s.Close()
			return nil, err
		}
	}
	return &Sprint{Of: s}, nil
}

// OpenOf locks a journal, reads it, and clears the git locks that a dead driver
// left. The error wraps journal.ErrDriven if another process has the lock.
func OpenOf[S journal.State[S]](ctx context.Context, repo *gitops.Repository, id sprints.ID, note progress.Note) (*Of[S], error) {
	unlock, err := lock(ctx, repo, id)
	if err != nil {
		return nil, err
	}
	// Reading is brief, and a signal meanwhile is left to whatever comes next.
	j, err := journal.OpenOf[S](context.WithoutCancel(ctx), repo, id)
	if err == nil {
		params := j.State().Parameters()
		own := []string{string(journal.Ref(id)), string(gitops.BranchRef(params.Branch)), string(gitops.TagRef(params.Config.Tag.Name(id.Label(), 1)))}
		err = errors.Join(repo.ClearLocks(own...), repo.ClearDeletionLock())
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return &Of[S]{Repo: repo, Journal: j, Note: note, unlock: unlock}, nil
}

func lock(ctx context.Context, repo *gitops.Repository, id sprints.ID) (unlock func(), err error) {
	unlock, err = journal.Lock(ctx, repo, id)
	if errors.Is(err, journal.ErrDriven) {
		return nil, fmt.Errorf("%w: %w", sprints.Refusal(id+" is running"), err)
	}
	return unlock, err
}

// Start prepares an opened sprint to run jobs with its current settings, and records
// the calls that a dead driver left. Calls that still run on a fleet go on, unless
// the sprint is over. Given the user's commits, it first checks that jobs can run on them.
func (s *Sprint) Start(ctx context.Context, users ...gitops.Range) error {
	// Only that check can take long. A signal does not keep a paid call from being recorded.
	uncancelled := context.WithoutCancel(ctx)
	state := s.Journal.State()
	if err := s.Configure(uncancelled, state.Settings); err != nil {
		return err
	}
	s.Caller = caller.NewTeam(s.Repo, s.Journal, s.Renderer, s.Runner)
	if len(users) > 0 {
		if err := s.Runner.Ready(ctx, users); err != nil && ctx.Err() == nil {
			return err
		}
	}
	if err := s.Caller.Recover(uncancelled, s.Runner.Fleet.Running); err != nil || !state.Finished() {
		return err
	}
	return s.Caller.StopAdopted(ctx)
}

// Configure sets up what runs the jobs and renders their prompts.
func (s *Of[S]) Configure(ctx context.Context, settings config.Settings) error {
	set, err := templates.New(settings.Templates)
	if err != nil {
		return err
	}
	if s.Runner, err = runner.New(ctx, s.Repo, s.Journal.ID(), settings.Config, s.Note); err != nil {
		return err
	}
	s.Secrets = s.Runner.Secrets
	s.Renderer = &render.Renderer{Repo: s.Repo, Templates: set, Worktrees: render.WithoutHome(s.Runner.Worktrees())}
	return nil
}

// Close disconnects from the fleet, if there is one, and releases the lock.
func (s *Of[S]) Close() {
	s.Runner.Close()
	s.unlock()
}

// Collect records the calls that a dead driver left, and saves their work.
func Collect(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
	s, err := Open(ctx, repo, id, nil)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Start(ctx)
}

// Supervise does some work while it follows the journal, and ends that work on an
// abort or an overrun. The background function runs beside it, until its context ends.
func (s *Sprint) Supervise(ctx context.Context, background func(context.Context), work func(context.Context) error) error {
	working, stop := context.WithCancel(ctx)
	var (
		watchers  conc.WaitGroup
		followErr error
		overrun   *sprints.Stop
	)
	stopAfter := func(watch func()) {
		watchers.Go(func() {
			defer stop()
			watch()
		})
	}
	stopAfter(func() { followErr = s.Journal.Follow(working) })
	stopAfter(func() { s.awaitAbort(working) })
	stopAfter(func() { overrun = s.Caller.AwaitOverrun(working) })
	watchers.Go(func() { background(working) })

	err := work(working)
	stop()
	watchers.Wait()
	if overrun != nil && errors.Is(err, context.Canceled) {
		err = overrun
	}
	return cmp.Or(followErr, err)
}

func (s *Sprint) awaitAbort(ctx context.Context) {
	for {
		state, changed := s.Journal.Watch()
		if state.Status(true) == sprints.StatusAborted {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
	}
}

// CleanUp makes one attempt to remove what a finished sprint left, and notes how it went.
func (s *Sprint) CleanUp(ctx context.Context) error {
	path := failurePath(s.Repo, s.Journal.ID())
	if failure := s.removeLeftovers(ctx); failure != nil {
		return errors.Join(failure, os.WriteFile(path, []byte(failure.Error()), 0o644))
	}
	return os.RemoveAll(path)
}

// CleanupFailure returns what the latest attempt ran into, or "".
func CleanupFailure(repo *gitops.Repository, id sprints.ID) (string, error) {
	text, err := os.ReadFile(failurePath(repo, id))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

// failurePath is outside the journal, because it is about this machine's disk.
func failurePath(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(journal.Dir(repo, id), "cleanup-failure")
}

// removeLeftovers gives up the worktrees and removes, after a close, the refs whose commits the tag now holds.
func (s *Sprint) removeLeftovers(ctx context.Context) error {
	state := s.Journal.State()
	if err := s.Runner.Release(ctx); err != nil || !state.Closed() {
		return err
	}
	pinned, err := s.Repo.Refs(ctx, string(journal.SavedRef(state.ID)), string(journal.Ref(state.ID, "stories")), string(journal.Ref(state.ID, "landed")),
		string(journal.Ref(state.ID, "pushed")), string(journal.CandidateRef(state.ID)))
	if err != nil {
		return err
	}
	landed, err := s.Repo.Commits(ctx, gitops.Range{From: state.Base, To: state.Documents()})
	if err != nil {
		return err
	}
	var deletions []gitops.RefUpdate
	for ref, commit := range pinned {
		tagged := commit == state.Base || slices.ContainsFunc(landed, func(c gitops.Commit) bool { return c.Hash == commit })
		if tagged || ref == journal.CandidateRef(state.ID) {
			deletions = append(deletions, gitops.RefUpdate{Ref: ref, Old: commit})
		}
	}
	return s.Repo.UpdateRefs(ctx, deletions...)
}
