package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// saver works out what an agent left, and gathers the refs that will hold it.
type saver struct {
	*Runner
	Result   calls.Result
	worktree *gitops.Worktree
	open     openCall
	pins     []gitops.RefUpdate
}

// save completes a call's result, and puts its work on refs in the user's
// repository. It changes nothing else, so it finds the same however often it runs.
func (r *Runner) save(ctx context.Context, w *gitops.Worktree, open openCall, result calls.Result) (calls.Result, error) {
	s := &saver{Runner: r, Result: result, worktree: w, open: open}
	if open.Deleted {
		s.noteDeletion()
	}
	// The agent's supervisor has done this, unless it was killed. A damaged file is reported when it is read.
	_ = r.secrets.Load().RedactFile(outboxPath(r.callDir(open.ID)))
	var unreadable error
	if s.Result.Outbox, unreadable = ReadOutbox(outboxPath(r.callDir(open.ID))); unreadable != nil {
		s.note("Not all of the outbox could be read (%v): write to it with `scrum send` alone.", unreadable)
	}
	var err error
	if s.Result.Artifacts, err = r.saveArtifacts(ctx, open); err != nil {
		return calls.Result{}, fmt.Errorf("save the artifacts: %w", err)
	}
	if open.Branch == "" {
		return s.Result, nil
	}
	if err := s.saveWork(ctx); err != nil {
		return calls.Result{}, err
	}
	if err := r.Repo.UpdateRefs(ctx, s.pins...); err != nil {
		return calls.Result{}, err
	}
	commits := immutable.Map(s.pins, func(pin gitops.RefUpdate) gitops.Hash { return pin.New })
	return s.Result, w.ProtectFromPrune(ctx, commits...)
}

func (s *saver) note(format string, args ...any) {
	s.Result.Notes = append(s.Result.Notes, fmt.Sprintf(format, args...))
}

func (s *saver) pin(what string, commit sprints.Hash) gitops.Ref {
	ref := s.savedRef(s.open.ID, what)
	s.pins = append(s.pins, gitops.RefUpdate{Ref: ref, New: commit, Force: true})
	return ref
}

func (r *Runner) savedRef(id calls.ID, what string) gitops.Ref {
	return gitops.Ref(fmt.Sprintf("%s/%s/%s", r.Saved, id, what))
}

func (s *saver) noteDeletion() {
	if !s.Result.Outcome.CutShort() {
		s.Result.Outcome = calls.Failed
		s.Result.Detail = fmt.Sprintf("its worktree %s was deleted while it ran", s.worktree.Dir)
		s.Result.Report, s.Result.Conversation = "", ""
	}
	switch {
	case s.open.Branch == "":
	case s.open.CommitsLost:
		s.note("The worktree's git directory was deleted during the call, and with it the call's commits. The files that were left are kept, uncommitted.")
	default:
		s.note("The worktree was deleted during the call. The commits are kept, but changes that were not committed may be lost.")
	}
}

func (s *saver) saveWork(ctx context.Context) error {
	work, err := s.worktree.Collect(ctx, s.open.Branch)
	if errors.Is(err, gitops.ErrDamaged) {
		work = gitops.Work{}
		s.note("The call's commits could not be read (%v). The files are kept, uncommitted.", err)
	} else if err != nil {
		return err
	}
	head := work.Head
	if err := s.findCommit(ctx, work); err != nil {
		return err
	}
	if err := s.saveSideWork(ctx, work); err != nil {
		return err
	}
	if s.Result.Commit != s.open.Commit {
		s.pin("commit", s.Result.Commit)
	}
	// A repository that was made anew says nothing of where the agent stood.
	base := cmp.Or(head.Commit, s.Result.Commit)
	if s.open.Deleted && head.Commit == s.open.Commit {
		base = s.Result.Commit
	}
	files, err := s.worktree.Snapshot(ctx, gitops.SnapshotOptions{Base: base, Start: s.open.Commit, Except: s.open.NotWork, KeepMissing: s.open.Deleted})
	if err != nil {
		return err
	}
	s.saveNested(files.Nested)
	left, err := s.commitFiles(ctx, files.Tree, base)
	if err != nil {
		return err
	}
	if files.Conflicted {
		head.Unfinished = cmp.Or(head.Unfinished, "merge")
	}
	switch {
	case head.Unfinished != "":
		s.note("A %s was left half done, and has been abandoned. The files as they were, with any conflict markers, are saved at %s.",
			head.Unfinished, s.pin("unfinished", left))
	case base != s.Result.Commit:
		s.note("The agent ended on %s, which does not continue the branch %s. What it had there does not count, and is saved at %s.",
			describe(head), s.open.Branch, s.pin("elsewhere", left))
	case left != base:
		s.Result.Draft = left
		s.pin("draft", left)
		return s.noteCommitHooks(ctx)
	}
	return nil
}

// noteCommitHooks names what may have kept an agent that reported from committing.
func (s *saver) noteCommitHooks(ctx context.Context) error {
	if s.Result.Outcome != calls.Replied || s.Result.Commit != s.open.Commit {
		return nil
	}
	hooks, err := s.Repo.CommitHooks(ctx)
	for _, hook := range hooks {
		s.note("Nothing was committed, and the repository's hook %s may have refused it. What that hook asks for has to be fixed, not bypassed.", hook)
	}
	return err
}

// findCommit decides which commit is the agent's work.
func (s *saver) findCommit(ctx context.Context, work gitops.Work) error {
	head := work.Head
	s.Result.Commit = cmp.Or(work.Tip, s.open.Commit)
	if head.Commit == "" || head.Commit == s.Result.Commit || head.Unfinished != "" {
		return nil
	}
	onTop, err := s.Repo.IsAncestor(ctx, s.Result.Commit, head.Commit)
	if onTop {
		s.Result.Commit = head.Commit
		s.note("The agent left the branch %s for %s. Its commits there continue the story, and were taken as its work.", s.open.Branch, describe(head))
	}
	return err
}

// commitFiles returns a commit of the tree on top of base, or base if that has the same files.
func (s *saver) commitFiles(ctx context.Context, tree, base sprints.Hash) (sprints.Hash, error) {
	parent, err := s.Repo.ReadCommit(ctx, base)
	if err != nil || tree == "" || tree == parent.Tree {
		return base, err
	}
	message := fmt.Sprintf("Uncommitted changes of %s\n\nThe call left these in its worktree, on the branch %s.\n", s.open.ID, s.open.Branch)
	return s.Repo.CommitTree(ctx, gitops.CommitOptions{Tree: tree, Parents: []sprints.Hash{base}, Message: message, Scratch: true})
}

func describe(head gitops.Position) string {
	if head.Branch == "" {
		return "a detached HEAD"
	}
	return "the branch " + head.Branch
}

// NestedPrefix starts the saved name of work in a submodule or another nested
// repository. Such a commit has that repository's history, and not the project's.
const NestedPrefix = "nested-"

// saveSideWork keeps the agent's stashes and its other branches, which would go with its repository.
func (s *saver) saveSideWork(ctx context.Context, work gitops.Work) error {
	for i, stash := range work.Stashes {
		s.note("The agent stashed changes; `git stash apply %s` brings them back.", s.pin(fmt.Sprintf("stash-%d", i+1), stash))
	}
	saved := 0
	for _, name := range slices.Sorted(maps.Keys(work.Branches)) {
		if name == work.Head.Branch {
			continue // what is at HEAD is saved with the files
		}
		merged, err := s.Repo.IsAncestor(ctx, work.Branches[name], s.Result.Commit)
		if err != nil {
			return err
		} else if !merged {
			saved++
			s.note("What the agent left on the branch %s does not count, and is saved at %s.", name, s.pin(fmt.Sprintf("branch-%d", saved), work.Branches[name]))
		}
	}
	return nil
}

func (s *saver) saveNested(nested []gitops.NestedWork) {
	for i, work := range nested {
		if work.Err != nil {
			s.note("The work inside %s could not be saved: %v.", work.Path, work.Err)
			continue
		}
		name := NestedPrefix + strconv.Itoa(i+1)
		ref, where := s.savedRef(s.open.ID, name), ""
		if s.Worker != nil {
			ref = gitops.Ref(fmt.Sprintf("%s/%s/%s", s.Worker.Nested, s.open.ID, name))
			where = " on the worker " + s.Worker.Name
		}
		s.pins = append(s.pins, gitops.RefUpdate{Ref: ref, New: work.Commit, Force: true})
		s.note("%s is a repository of its own, so the work inside it is not part of the story's commits. It is saved at %s%s, which that repository can fetch from this one.", work.Path, ref, where)
	}
}
