package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/outage"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// prepareOptions say what a worktree is to be prepared for.
type prepareOptions struct {
	use           use
	commit, draft sprints.Hash
	branches      job.Branches
	// dir takes the log of the setup.
	dir   string
	setup setupNeed
	// edits means that the job is meant to change the files.
	edits bool
}

// prepareResult is what went wrong while a worktree was prepared.
type prepareResult struct {
	draftRefused bool
	// setup is the result of a setup that failed.
	setup *pipeline.CheckResult
}

// prepare makes the worktree a clean checkout, with all that a job needs besides.
func (r *Runner) prepare(ctx context.Context, l *lease, o prepareOptions) (ready prepareResult, err error) {
	if err := l.assign(ctx, o.use, o.commit, r.basis); err != nil {
		return failedCheckout(err)
	}
	if err := r.noteChangedManifests(l.slot); err != nil {
		return ready, err
	}
	if ready.draftRefused, err = r.checkOut(ctx, l, o); err != nil {
		return failedCheckout(err)
	}
	// The checkout may have had to make the worktree anew, without its memo.
	l.loadMemo()
	if m := l.memo; m.Use == unknown || m.Setup.Stripped {
		m.Use, m.Setup.Stripped = o.use, false
		if err := l.saveMemo(m); err != nil {
			return ready, err
		}
	}
	if err := errors.Join(l.ShareRefs(ctx, r.shared(o)), r.linkSiblings(ctx, l, o)); err != nil {
		return ready, err
	}

	// An agent gets its own commits back. A check has only what any clone can fetch.
	commits := gitops.PublishedCommits
	if o.use == forAgents {
		commits = gitops.SavedCommits
	}
	submodulesErr := l.UpdateSubmodules(ctx, commits, o.branches.Tip)
	if _, refused := errors.AsType[*gitops.Error](submodulesErr); submodulesErr != nil && !refused {
		return ready, submodulesErr
	}
	if err := r.copies.Into(l.Dir); err != nil {
		return ready, err
	}
	r.setEnviron(l, o.use)
	if submodulesErr != nil {
		check := config.Check{Name: config.SetupCheck, Command: "git submodule update"}
		ready.setup = &pipeline.CheckResult{Check: check, Exit: 1, Output: submodulesErr.Error()}
		return ready, nil
	}
	if ready.setup, err = r.ensureSetup(ctx, l, o); err != nil {
		return ready, err
	}
	if err := l.InstallHooks(ctx, l.memo.Setup.Hooks); err != nil {
		return ready, fmt.Errorf("put back the hooks that the setup installed: %w", err)
	}
	// An agent may run the setup itself, on other files than it was made from.
	if m := l.memo; o.use == forAgents && m.Setup.Tree != "" && (o.edits || !o.setup.isFrom(m.Setup.Tree)) {
		m.Setup.Tree = ""
		if err := l.saveMemo(m); err != nil {
			return ready, err
		}
	}
	l.env = ecosystem.OwnCodeFirst(l.env, r.Repo.Root, l.Dir)
	if o.use == forAgents {
		l.ignores = r.ignorePatterns(cmp.Or(o.draft, o.commit), l.Dir)
		err = l.Ignore(slices.Concat(r.copies.Patterns, immutable.Map(l.memo.Setup.Kept, gitops.PatternFor), l.ignores))
	}
	return ready, err
}

// prepareOnParentsSetup is prepare for a commit whose code must not meet the
// network. If the worktree lacks its parent's setup, that runs on the parent's files.
func (r *Runner) prepareOnParentsSetup(ctx context.Context, l *lease, o prepareOptions) (prepareResult, error) {
	ready, err := r.prepare(ctx, l, o)
	if err != nil || ready.setup != nil {
		return ready, err
	}
	if stamp := l.memo.Setup; !o.setup.accepts(stamp) || !stamp.isWhole(l.Dir) {
		parent := o
		parent.commit, parent.setup = o.setup.parentCommit, setupNeed{tree: o.setup.parent, exact: true}
		if ready, err = r.prepare(ctx, l, parent); err != nil || ready.setup != nil {
			return ready, err
		}
		if ready, err = r.prepare(ctx, l, o); err != nil || ready.setup != nil {
			return ready, err
		}
	}
	stamp := l.memo.Setup
	found, err := r.findLeftovers(ctx, l, stamp)
	if err != nil {
		return ready, err
	}
	l.staleSetup = len(found.installed) > 0
	stamp.Lent = true
	return ready, l.saveMemo(memo{Use: o.use, Setup: stamp})
}

// failedCheckout makes a failed setup of a download that met an outage, as for LFS
// or a partial clone, so that it is waited out.
func failedCheckout(err error) (prepareResult, error) {
	if !isOutage(err) {
		return prepareResult{}, err
	}
	check := config.Check{Name: config.SetupCheck, Command: "git checkout"}
	return prepareResult{setup: &pipeline.CheckResult{Check: check, Exit: 1, Output: err.Error()}}, nil
}

func isOutage(err error) bool {
	_, found := outage.Detect(err.Error())
	return found
}

// shared says which refs a job finds besides the clone's. Notes name the saved ones to an agent.
func (r *Runner) shared(o prepareOptions) gitops.ShareOptions {
	opts := gitops.ShareOptions{Commit: o.commit, Branches: map[string]gitops.Hash{}}
	if o.use == forAgents {
		opts.Prefixes = []gitops.Ref{r.Saved}
	}
	if o.branches.Trunk != "" {
		opts.Branches[o.branches.Trunk] = o.branches.Tip
	}
	// A worker's clone need not have the user's branch, and one of that name is somebody else's.
	if o.branches.BaseBranch != "" && (r.Worker != nil || o.branches.Pinned) {
		opts.Branches[o.branches.BaseBranch] = o.branches.Base
	}
	return opts
}

// ignorePatterns searches a commit's files once, for all the agents that are given it.
func (r *Runner) ignorePatterns(commit sprints.Hash, dir string) []string {
	known, ok := r.ignores.Load(commit)
	if !ok {
		known, _ = r.ignores.LoadOrStore(commit, ecosystem.IgnorePatterns(dir))
	}
	return known.([]string)
}

// assign records what the worktree is about to be used for. Only one that has
// served checks alone is trusted with another as it is, and none whose setup had another basis.
func (s *slot) assign(ctx context.Context, next use, commit sprints.Hash, basis string) error {
	s.loadMemo()
	if s.memo.Setup.Finished && s.memo.Setup.Basis != basis {
		return s.empty(ctx, next, commit)
	}
	if s.memo.Use == next {
		return nil
	}
	if next == forAgents && s.memo.Use == forChecks {
		return s.saveMemo(memo{Use: next, Setup: s.memo.Setup})
	}
	return s.empty(ctx, next, commit)
}

// empty leaves nothing in the worktree but the commit's files.
func (s *slot) empty(ctx context.Context, next use, commit sprints.Hash) error {
	if err := s.Purge(ctx, commit); err != nil {
		return err
	}
	return s.saveMemo(memo{Use: next})
}

// kept says which untracked files outlast a job.
func (r *Runner) kept(setup setupStamp) gitops.Keep {
	keep := gitops.Keep{Patterns: r.keep, Unignored: setup.patterns()}
	// Or a setup that makes one, as husky does, would have to run for every job.
	if dir := setup.Hooks.Dir; dir != "" {
		keep.Patterns = immutable.Append(keep.Patterns, gitops.PatternFor(dir))
	}
	return keep
}

func (r *Runner) checkOut(ctx context.Context, l *lease, o prepareOptions) (draftRefused bool, err error) {
	keep := r.kept(l.memo.Setup)
	if o.setup.borrows {
		keep.Patterns = slices.Concat(keep.Patterns, keep.Unignored)
	}
	if err := l.Checkout(ctx, o.commit, keep); err != nil || o.draft == "" {
		return false, err
	}
	err = l.Apply(ctx, o.draft)
	if errors.Is(err, gitops.ErrDoesNotApply) && !isOutage(err) && r.diskFull() == nil {
		return true, l.Checkout(ctx, o.commit, keep)
	} else if err != nil {
		return false, fmt.Errorf("put back the draft %s: %w", o.draft.Short(), err)
	}
	return false, nil
}
