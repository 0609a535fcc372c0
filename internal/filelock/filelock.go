// Package filelock takes locks that a child process holds too when it is given
// the open file, so that they last as long as the child if this process dies.
package filelock

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/scrum-cli/scrum/internal/awake"
)

// Lock waits for an exclusive lock on a file, which it creates if need be.
func Lock(ctx context.Context, path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 10*time.Millisecond) {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(err, file.Close())
		}
		if err := awake.Sleep(ctx, pause); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
}

// Unlock ends the lock and closes the file. Closing alone would leave the lock
// with any child process that has a copy of the file.
func Unlock(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	_ = file.Close()
}
