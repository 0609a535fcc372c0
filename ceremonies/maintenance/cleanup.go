// Package maintenance manages what sprints leave in a clone. [Cleanup] removes
// worktrees, [Saved] and [Salvage] bring back work that never landed, and [Sync]
// carries journals between clones.
package maintenance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// maxCleanupKey bounds a retry's key, in bytes.
const maxCleanupKey = 200

// CleanupReceipt says what a cleanup did, and how things stand after it.
type CleanupReceipt struct {
	// Removed counts worktrees.
	Removed int `json:"removed"`
	// Request is set where a key was given, and Created if that key was new.
	Request *CleanupRequest `json:"request,omitempty"`
	Created bool            `json:"created"`
	Action  CleanupAction   `json:"action"`
	Status  CleanupStatus   `json:"status"`
}

// CleanupAction is the outcome of a request for a cleanup.
type CleanupAction string

// The actions.
const (
	CleanupRan CleanupAction = "ran"
	// CleanupReplayed means that the key's request had succeeded already.
	CleanupReplayed CleanupAction = "replayed"
)

// Cleanup removes the worktrees of a closed or aborted sprint, after saving
// what is in them. It can be repeated. With a key it is the retry of a cleanup
// that failed, and one key is one request however often it is given.
//
// A failed attempt is not an error: the receipt's status names the failure.
func Cleanup(ctx context.Context, repo *gitops.Repository, id sprints.ID, key string) (receipt CleanupReceipt, err error) {
	if len(key) > maxCleanupKey {
		return receipt, fmt.Errorf("the key is over the limit of %d bytes: shorten it", maxCleanupKey)
	}
	s, err := session.Open(ctx, repo, id, nil)
	if err != nil {
		return receipt, err
	}
	defer s.Close()
	if err := s.Start(ctx); err != nil {
		return receipt, err
	}
	before, err := ReadCleanup(ctx, repo, id)
	if err != nil {
		return receipt, err
	}
	if before.State == CleanupNotDue {
		return receipt, sprints.Refuse("%s is still open and needs its worktrees: `scrum resume` finishes it, and `scrum abort` ends it", id)
	}
	receipt = CleanupReceipt{Action: CleanupRan, Status: before}
	if key != "" {
		if err := receipt.request(repo, key); err != nil || receipt.Action == CleanupReplayed {
			return receipt, err
		}
	}
	failure := s.CleanUp(ctx)
	if receipt.Status, err = ReadCleanup(ctx, repo, id); receipt.Status.State != CleanupFailed {
		err = errors.Join(err, failure)
	}
	receipt.Removed = len(before.Worktrees) - len(receipt.Status.Worktrees)
	return receipt, err
}

// request finds the key's request, or records a new one where there is something to retry.
func (r *CleanupReceipt) request(repo *gitops.Repository, key string) error {
	status := r.Status
	switch known := slices.IndexFunc(status.Requests, func(request CleanupRequest) bool { return request.Key == key }); {
	case known >= 0:
		r.Request = &status.Requests[known]
		if status.State == CleanupSucceeded {
			r.Action = CleanupReplayed
		}
		return nil
	case status.State == CleanupSucceeded:
		return sprints.Refuse("the cleanup of %s has succeeded, so there is nothing to retry", status.Sprint)
	case status.State == CleanupKept:
		return sprints.Refuse("%s was aborted, and no cleanup of it has failed: `scrum cleanup` without --key removes its worktrees", status.Sprint)
	}
	r.Request = &CleanupRequest{ID: len(status.Requests) + 1, Key: key, Targets: status.Worktrees}
	r.Created = true
	return jsonfile.Write(requestsPath(repo, status.Sprint), append(status.Requests, *r.Request))
}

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
	sprint, err := inspect.Status(ctx, repo, id)
	if err != nil {
		return CleanupStatus{}, err
	}
	status := CleanupStatus{Sprint: id, Worktrees: sprint.Worktrees}
	if status.Failure, err = session.CleanupFailure(repo, id); err != nil {
		return status, err
	}
	if err := jsonfile.Read(requestsPath(repo, id), &status.Requests); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return status, fmt.Errorf("%w: delete that file, and run `scrum cleanup`", err)
	}
	switch {
	case !sprint.Finished:
		status.State = CleanupNotDue
	case status.Failure != "":
		status.State = CleanupFailed
	case len(status.Worktrees) == 0 && !runner.OnFleet(repo, id):
		status.State = CleanupSucceeded
	case sprint.State.Closed():
		status.State = CleanupPending
	default:
		status.State = CleanupKept
	}
	return status, nil
}

// requestsPath is outside the journal, because it is about this machine's disk.
func requestsPath(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(journal.Dir(repo, id), "cleanup.json")
}

// Sweep removes the worktrees and logs that belong to no sprint, and that a killed
// command such as a rerun of a close tag left behind. It counts the worktrees.
func Sweep(ctx context.Context, repo *gitops.Repository) (removed int, err error) {
	// A configuration that cannot be read names no fleet, and the rest is swept all the same.
	config, _ := settings.Config(ctx, repo)
	return runner.Sweep(ctx, repo, config.Fleet)
}

// FreeSpares removes the installs that were kept for this repository's next sprint,
// and for repositories that are gone. It returns how many bytes of disk they took.
func FreeSpares(ctx context.Context, repo *gitops.Repository) (freed int64, err error) {
	// A configuration that cannot be read names no root, and the default one is searched.
	config, _ := settings.Config(ctx, repo)
	return pool.FreeSpares(ctx, repo, config.Workspace.Root)
}
