package session

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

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

// failurePath is about this machine's disk, and so is no part of the journal.
func failurePath(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(journal.Folder(repo, id), "cleanup-failure")
}

// removeLeftovers removes the worktrees and, after a close, the refs whose commits the tag now holds.
func (s *Sprint) removeLeftovers(ctx context.Context) error {
	state := s.Journal.State()
	if err := s.Runner.Remove(ctx); err != nil || !state.Closed() {
		return err
	}
	pinned, err := s.Repo.Refs(ctx, string(journal.SavedRef(state.ID)), string(journal.Ref(state.ID, "stories")), string(journal.Ref(state.ID, "pushed")), string(journal.CandidateRef(state.ID)))
	if err != nil {
		return err
	}
	landed, err := s.Repo.Commits(ctx, gitops.Range{From: state.Base, To: state.Tip})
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
