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
func StdoutPath(folder string) string { return filepath.Join(folder, "stdout") }

// StderrPath is the file that holds a run's stderr. It is empty under MergeOutput.
func StderrPath(folder string) string { return filepath.Join(folder, "stderr") }

func stdinPath(folder string) string  { return filepath.Join(folder, "stdin") }
func recordPath(folder string) string { return filepath.Join(folder, "exit.json") }

// lockPatience is how long a folder's supervisor may take to go: its stop, and
// a flush of the output on a slow disk.
const lockPatience = 30 * time.Second

// lockFolder waits until no supervisor works in the folder. Should this process
// die, the lock lasts as long as the supervisor that was handed it.
func lockFolder(ctx context.Context, folder string) (*os.File, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, lockPatience, errors.New("an earlier run is still going"))
	defer cancel()
	lock, err := filelock.Lock(ctx, filepath.Join(folder, "lock"))
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("lock %s: %w", folder, context.Cause(ctx))
	}
	return lock, err
}

// resetFolder leaves the input, empty output files and no record.
func resetFolder(folder, stdin string) error {
	if err := os.RemoveAll(recordPath(folder)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(StdoutPath(folder), nil, 0o600),
		os.WriteFile(StderrPath(folder), nil, 0o600),
		os.WriteFile(stdinPath(folder), []byte(stdin), 0o600),
	)
}

// record is the supervisor's last word, from which Collect learns how a run ended.
type record struct {
	Exit
	Unstarted *StartError `json:"unstarted,omitempty"`
}

func (r record) write(folder string, durable bool) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if !durable {
		return os.WriteFile(recordPath(folder), data, 0o600)
	}
	// The output goes first, since the record vouches for it.
	if err := flush(StdoutPath(folder)); err != nil {
		return err
	}
	if err := os.WriteFile(recordPath(folder), data, 0o600); err != nil {
		return err
	}
	return errors.Join(flush(recordPath(folder)), flush(folder))
}

func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// Some file systems cannot flush a folder.
	if err := file.Sync(); !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// readRecord takes a missing or half-written record for an interrupted run.
func readRecord(folder string) (Exit, error) {
	data, err := os.ReadFile(recordPath(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Exit{}, err
	}
	var r record
	if json.Unmarshal(data, &r) != nil {
		return stopped(Interrupted, 0), nil
	}
	if r.Unstarted != nil {
		return r.Exit, r.Unstarted
	}
	return r.Exit, nil
}
