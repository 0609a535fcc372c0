package pool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// The records in a call's directory. The first exists for as long as the call is
// open, and the second from the moment that its work is on refs.
const (
	openFile   = "open.json"
	resultFile = "result.json"
)

// runningFile links to the logs of the check or setup that a job is running.
const runningFile = "running"

// openCall is what any driver needs to close a call.
type openCall struct {
	ID    calls.ID     `json:"id"`
	Agent config.Agent `json:"agent"`
	// Request has no environment and no prompt.
	Request call.Request `json:"request"`
	Commit  sprints.Hash `json:"commit"`
	Branch  string       `json:"branch,omitempty"`
	// NotWork are patterns of the untracked files that are not the agent's.
	NotWork []string `json:"not_work,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Deleted means that the worktree was found broken when the agent had ended,
	// and CommitsLost that its repository was gone.
	Deleted     bool `json:"deleted,omitempty"`
	CommitsLost bool `json:"commits_lost,omitempty"`
	// Before is only in the first release's records, whose Branch is in the user's repository.
	Before *struct{} `json:"before,omitempty"`
	// instructionsNote is for the agent alone, and so is not stored.
	instructionsNote string
}

// closedCall is the record of a call whose work is on refs.
type closedCall struct {
	Result calls.Result `json:"result"`
}

func (r *Runner) callDir(id calls.ID) string { return filepath.Join(r.Logs, string(id)) }

func (r *Runner) path(id calls.ID, file string) string {
	return filepath.Join(r.callDir(id), file)
}

func neverStarted() calls.Result {
	return calls.Result{Reply: calls.Reply{Outcome: calls.Interrupted, Detail: "interrupted before it started", Usage: calls.Usage{CostUSD: new(0.0)}}}
}

// Collect implements job.Runner. The result has no Commit if the driver died
// before the agent was given a worktree.
func (r *Runner) Collect(ctx context.Context, id calls.ID) (calls.Result, error) {
	if err := r.closeOpenCalls(ctx); err != nil {
		return calls.Result{}, r.explain(err)
	}
	var closed closedCall
	err := jsonfile.Read(r.path(id, resultFile), &closed)
	if errors.Is(err, fs.ErrNotExist) {
		return neverStarted(), nil
	}
	return closed.Result, err
}

// closeOpenCalls closes the calls that a dead driver left open, or that could not be closed before.
func (r *Runner) closeOpenCalls(ctx context.Context) error {
	r.closeMu.Lock()
	defer r.closeMu.Unlock()
	if !r.scanned {
		open, err := r.takeOver(ctx)
		if err != nil {
			return err
		}
		if err := r.adoptLinked(context.WithoutCancel(ctx), open); err != nil {
			return err
		}
		r.unclosed, r.scanned = open, true
	}
	for len(r.unclosed) > 0 {
		open := r.unclosed[0]
		if err := r.closeAbandoned(context.WithoutCancel(ctx), open); err != nil {
			return fmt.Errorf("save the work of %s, which is in %s: %w", open.ID, open.Request.Dir, err)
		}
		r.unclosed = r.unclosed[1:]
	}
	return nil
}

// leaveOpen has the next job try again to close a call, before it touches any worktree.
func (r *Runner) leaveOpen(open openCall, l *lease) {
	l.Release()
	r.closeMu.Lock()
	defer r.closeMu.Unlock()
	if exists(r.path(open.ID, openFile)) {
		r.unclosed = append(r.unclosed, open)
	}
}

// takeOver waits for a dead driver's checks to end, and returns its open calls.
func (r *Runner) takeOver(ctx context.Context) ([]openCall, error) {
	entries, err := os.ReadDir(r.Logs)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var found []openCall
	for _, entry := range slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() }) {
		if running := filepath.Join(r.Logs, entry.Name(), runningFile); exists(running) {
			_, _ = process.Collect(ctx, running) // how it ended no longer matters
			_ = os.Remove(running)
		}
		var open openCall
		if err := jsonfile.Read(filepath.Join(r.Logs, entry.Name(), openFile), &open); err == nil {
			found = append(found, open)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return found, nil
}

// closeAbandoned closes a call whose job is no longer there to do so.
func (r *Runner) closeAbandoned(ctx context.Context, open openCall) error {
	// This also waits until the dead driver's agent is gone.
	reply, err := agents.Collect(ctx, open.Agent, open.Request)
	if err != nil {
		return err
	}
	worktree := r.owned(open.Request.Dir)
	defer worktree.Release()
	result, err := r.close(ctx, worktree, open, reply)
	if err != nil || open.Before == nil {
		return err
	}
	return r.dropLinkedBranch(ctx, open.Branch, result.Commit)
}

// close saves a call's work and records its result. A driver that dies in any
// step leaves the next one to repeat it.
func (r *Runner) close(ctx context.Context, w *gitops.Worktree, open openCall, reply calls.Reply) (calls.Result, error) {
	var closed closedCall
	err := jsonfile.Read(r.path(open.ID, resultFile), &closed)
	if errors.Is(err, fs.ErrNotExist) {
		if closed.Result, err = r.saveWorktree(ctx, w, open, reply); err == nil {
			err = jsonfile.Write(r.path(open.ID, resultFile), closed)
		}
	}
	if err != nil {
		return calls.Result{}, err
	}
	discardArtifacts(r.callDir(open.ID))
	return closed.Result, os.RemoveAll(r.path(open.ID, openFile))
}

// saveWorktree saves the work in a worktree, in whatever state the agent left that.
func (r *Runner) saveWorktree(ctx context.Context, w *gitops.Worktree, open openCall, reply calls.Reply) (result calls.Result, err error) {
	// Holding the worktree repairs it, and a later driver must still know that it was broken.
	if !w.Intact() {
		open.Deleted, open.CommitsLost = true, open.CommitsLost || !w.HasRepository()
		if err := jsonfile.Write(r.path(open.ID, openFile), open); err != nil {
			return result, err
		}
	}
	if err := w.Acquire(ctx, open.Commit); err != nil {
		return result, err
	}
	if open.Branch != "" {
		// An earlier driver's git may have been killed while it saved this work.
		prefixes := []string{string(r.savedRef(open.ID, ""))}
		if r.Worker != nil {
			prefixes = append(prefixes, fmt.Sprintf("%s/%s/", r.Worker.Nested, open.ID))
		}
		if err := r.Repo.ClearLocks(prefixes...); err != nil {
			return result, err
		}
	}
	unsaved := calls.Result{Reply: reply, Notes: open.Notes, Worktree: w.Dir, Log: process.StdoutPath(open.Request.CallDir)}
	err = gitops.RetryOnPrune(func() (err error) {
		result, err = r.save(ctx, w, open, unsaved)
		return err
	})
	return result, err
}

// CommitSoFar returns where the branch of the call with that directory stands, for a
// process that only watches. It is empty unless the call is open on this machine
// and keeps its work, and where the call's repository cannot be read just now.
func CommitSoFar(ctx context.Context, repo *gitops.Repository, dir string) gitops.Hash {
	var open openCall
	if jsonfile.Read(filepath.Join(dir, openFile), &open) != nil || open.Branch == "" {
		return ""
	}
	commit, err := repo.Worktree(open.Request.Dir).Peek(ctx, open.Branch)
	if err != nil {
		return ""
	}
	return commit
}
