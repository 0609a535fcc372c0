package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// ErrDriven means that another process drives the sprint.
var ErrDriven = errors.New("another scrum process is driving it")

// lockPatience outlasts the instant for which Driven holds the lock.
const lockPatience = 500 * time.Millisecond

func lockPath(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(Folder(repo, id), "driver.lock")
}

// Lock makes this process the sprint's one driver, until it calls release or dies.
// Whatever starts, syncs or clears away work takes this lock, and a job is refused it.
func Lock(ctx context.Context, repo *gitops.Repository, id sprints.ID) (release func(), err error) {
	if err := jobmark.RequireUser(repo); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(Folder(repo, id), 0o755); err != nil {
		return nil, err
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockPatience)
	defer cancel()
	lock := flock.New(lockPath(repo, id))
	locked, err := lock.TryLockContext(patience, 20*time.Millisecond)
	switch {
	case locked:
		return func() { _ = lock.Close() }, nil
	case errors.Is(err, context.DeadlineExceeded):
		return nil, ErrDriven
	default:
		return nil, fmt.Errorf("lock %s: %w", id, err)
	}
}

// Driven reports whether a driver is alive. It creates nothing.
func Driven(repo *gitops.Repository, id sprints.ID) bool {
	lock := flock.New(lockPath(repo, id), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
