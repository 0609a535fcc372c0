package process

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/scrum-cli/scrum/internal/filelock"
)

// StdoutPath is the file that holds a run's stdout.
func StdoutPath(dir string) string { return filepath.Join(dir, "stdout") }

// StderrPath is the file that holds a run's stderr. It is empty under MergeOutput.
func StderrPath(dir string) string { return filepath.Join(dir, "stderr") }

func stdinPath(dir string) string  { return filepath.Join(dir, "stdin") }
func recordPath(dir string) string { return filepath.Join(dir, "exit.json") }

// lockTimeout is how long a directory's supervisor may take to exit: its stop, and a
// flush of the output on a slow disk.
const lockTimeout = 30 * time.Second

// lockRunDir waits until no supervisor works in the directory. If this process dies,
// the lock lasts as long as the supervisor that was handed it.
func lockRunDir(ctx context.Context, dir string) (*os.File, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, lockTimeout, errors.New("an earlier run is still going"))
	defer cancel()
	lock, err := filelock.Lock(ctx, filepath.Join(dir, "lock"))
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("lock %s: %w", dir, context.Cause(ctx))
	}
	return lock, err
}

// resetRunDir leaves the input, empty output files and no record.
func resetRunDir(dir, stdin string) error {
	if err := os.RemoveAll(recordPath(dir)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(StdoutPath(dir), nil, 0o600),
		os.WriteFile(StderrPath(dir), nil, 0o600),
		os.WriteFile(stdinPath(dir), []byte(stdin), 0o600),
	)
}

// exitRecord is what the supervisor writes last. It tells Collect how a run ended.
type exitRecord struct {
	Exit
	StartErr *StartError `json:"unstarted,omitempty"`
}

func (r exitRecord) write(dir string, durable bool) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if !durable {
		return os.WriteFile(recordPath(dir), data, 0o600)
	}
	// The output goes first, since the record implies that it is complete.
	if err := flush(StdoutPath(dir)); err != nil {
		return err
	}
	if err := os.WriteFile(recordPath(dir), data, 0o600); err != nil {
		return err
	}
	return errors.Join(flush(recordPath(dir)), flush(dir))
}

func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// Some file systems cannot flush a directory.
	if err := file.Sync(); !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// readRecord treats a missing or half-written record as an interrupted run.
func readRecord(dir string) (Exit, error) {
	data, err := os.ReadFile(recordPath(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Exit{}, err
	}
	var r exitRecord
	if json.Unmarshal(data, &r) != nil {
		return stopped(Interrupted, 0), nil
	}
	if r.StartErr != nil {
		return r.Exit, r.StartErr
	}
	return r.Exit, nil
}
