package maintenance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// CleanupState says how far a sprint's worktrees are from being gone.
type CleanupState string

// The states of a cleanup.
const (
	// CleanupNotDue is that of an open sprint, and CleanupKept of an aborted one, since an abort deletes nothing.
	CleanupNotDue    CleanupState = "not-due"
	CleanupKept      CleanupState = "kept"
	CleanupPending   CleanupState = "pending"
	CleanupFailed    CleanupState = "failed"
	CleanupSucceeded CleanupState = "succeeded"
)

// CleanupStatus is how a sprint's cleanup stands in this clone.
type CleanupStatus struct {
	Sprint sprints.ID   `json:"sprint"`
	State  CleanupState `json:"cleanup_state"`
	// Worktrees are those that are left.
	Worktrees []string `json:"worktrees"`
	// Failure is what the latest attempt ran into.
	Failure  string           `json:"failure,omitempty"`
	Requests []CleanupRequest `json:"requests,omitempty"`
}

// CleanupRequest is a retry that the user gave a key.
type CleanupRequest struct {
	ID  int    `json:"id"`
	Key string `json:"key"`
	// Targets are the worktrees that were left when it was first made.
	Targets []string `json:"targets"`
}

// ReadCleanup says how a sprint's cleanup stands, and writes nothing.
func ReadCleanup(ctx context.Context, repo *gitops.Repository, id sprints.ID) (CleanupStatus, error) {
	standup, err := inspect.Status(ctx, repo, id)
	if err != nil {
		return CleanupStatus{}, err
	}
	status := CleanupStatus{Sprint: id, Worktrees: append([]string{}, standup.Worktrees...)}
	if status.Failure, err = session.CleanupFailure(repo, id); err != nil {
		return status, err
	}
	if err := jsonfile.Read(requestsPath(repo, id), &status.Requests); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return status, fmt.Errorf("%w: delete that file, and run `scrum cleanup`", err)
	}
	switch {
	case !standup.Finished():
		status.State = CleanupNotDue
	case status.Failure != "":
		status.State = CleanupFailed
	case len(status.Worktrees) == 0 && !runner.OnFleet(repo, id):
		status.State = CleanupSucceeded
	case standup.Closed():
		status.State = CleanupPending
	default:
		status.State = CleanupKept
	}
	return status, nil
}

// requestsPath is about this machine's disk, and so is no part of the journal.
func requestsPath(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(journal.Folder(repo, id), "cleanup.json")
}
