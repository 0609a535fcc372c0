package upkeep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/internal/custody"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/workshop"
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
	if status.Failure, err = custody.CleanupFailure(repo, id); err != nil {
		return status, err
	}
	status.Requests, err = readRequests(repo, id)
	switch {
	case !standup.Finished():
		status.State = CleanupNotDue
	case status.Failure != "":
		status.State = CleanupFailed
	case len(status.Worktrees) == 0 && !workshop.OnFleet(repo, id):
		status.State = CleanupSucceeded
	case standup.Closed():
		status.State = CleanupPending
	default:
		status.State = CleanupKept
	}
	return status, err
}

// requestsPath is about this machine's disk, and so is no part of the journal.
func requestsPath(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(journal.Folder(repo, id), "cleanup.json")
}

func readRequests(repo *gitops.Repository, id sprints.ID) (requests []CleanupRequest, err error) {
	data, err := os.ReadFile(requestsPath(repo, id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &requests); err != nil {
		return nil, fmt.Errorf("%s cannot be read: delete it, and run `scrum cleanup`", requestsPath(repo, id))
	}
	return requests, nil
}

// writeRequests is for whoever holds the sprint's lock.
func writeRequests(repo *gitops.Repository, id sprints.ID, requests []CleanupRequest) error {
	data, err := json.Marshal(requests)
	if err != nil {
		return err
	}
	name := requestsPath(repo, id)
	if err := os.WriteFile(name+".new", data, 0o644); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}
