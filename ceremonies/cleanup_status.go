package ceremonies

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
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
	cleanupLog
}

// cleanupLog is about this machine's disk, and so is a file beside the transcripts and no part of the journal.
type cleanupLog struct {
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
	standup, err := Status(ctx, repo, id)
	if err != nil {
		return CleanupStatus{}, err
	}
	status := CleanupStatus{Sprint: id, Worktrees: append([]string{}, standup.Worktrees...)}
	status.cleanupLog, err = readCleanupLog(repo, id)
	switch {
	case !standup.Finished():
		status.State = CleanupNotDue
	case status.Failure != "":
		status.State = CleanupFailed
	case len(status.Worktrees) == 0 && !holdsJobs(fleetFolder(repo, id)):
		status.State = CleanupSucceeded
	case standup.Closed():
		status.State = CleanupPending
	default:
		status.State = CleanupKept
	}
	return status, err
}

func cleanupLogPath(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(journal.Folder(repo, id), "cleanup.json")
}

func readCleanupLog(repo *gitops.Repository, id sprints.ID) (log cleanupLog, err error) {
	data, err := os.ReadFile(cleanupLogPath(repo, id))
	if errors.Is(err, fs.ErrNotExist) {
		return log, nil
	} else if err != nil {
		return log, err
	}
	if err := json.Unmarshal(data, &log); err != nil {
		return log, fmt.Errorf("%s cannot be read: delete it, and run `scrum cleanup`", cleanupLogPath(repo, id))
	}
	return log, nil
}

// editCleanupLog is for whoever holds the sprint's lock.
func editCleanupLog(repo *gitops.Repository, id sprints.ID, edit func(*cleanupLog)) error {
	log, err := readCleanupLog(repo, id)
	if err != nil {
		return err
	}
	name := cleanupLogPath(repo, id)
	if edit(&log); log.Failure == "" && len(log.Requests) == 0 {
		return os.RemoveAll(name)
	}
	data, err := json.Marshal(log)
	if err != nil {
		return err
	}
	if err := os.WriteFile(name+".new", data, 0o644); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}
