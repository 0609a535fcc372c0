package process

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// drainTimeout bounds the wait for a process that holds a pipe and could not be killed.
const drainTimeout = 500 * time.Millisecond

// capture carries a program's output to its files through pipes. Given the files
// themselves, a script's "> /dev/stderr" would empty them, and a full disk would
// look like the program's own failure.
type capture struct {
	stdout, stderr *copier
}

// captureOutput calls stop if a file cannot be written, or has reached a fatal limit.
func captureOutput(j job, stop func(Ending)) (capture, error) {
	stdout, err := copyTo(StdoutPath(j.RunDir), j.Limit, j.Redaction, stop)
	if err != nil || j.MergeOutput {
		return capture{stdout, stdout}, err
	}
	stderr, err := copyTo(StderrPath(j.RunDir), DefaultLimit, j.Redaction, stop)
	return capture{stdout, stderr}, err
}

// drain returns when all that was written is in the files.
func (c capture) drain() error {
	if c.stderr == c.stdout {
		return c.stdout.drain()
	}
	return errors.Join(c.stdout.drain(), c.stderr.drain())
}

type copier struct {
	writeEnd, readEnd *os.File
	file              *limitedFile
	done              chan error
}

func copyTo(path string, limit OutputLimit, secrets redaction, stop func(Ending)) (*copier, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	c := &copier{file: &limitedFile{file: file, limit: limit}, done: make(chan error, 1)}
	if c.readEnd, c.writeEnd, err = os.Pipe(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	go func() {
		lines := secrets.writer(c.file)
		err := c.copy(lines, stop)
		if err != nil {
			stop(Interrupted)
		}
		c.done <- errors.Join(err, lines.Flush(), c.file.Close())
	}()
	return c, nil
}

// copy returns at the end of the output, or when the file cannot be written.
func (c *copier) copy(lines lineWriter, stop func(Ending)) error {
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(lines, c.readEnd)
		copied <- err
	}()
	for ticks := time.Tick(releaseInterval); ; {
		select {
		case err := <-copied:
			if errors.Is(err, os.ErrDeadlineExceeded) {
				return nil
			}
			return err
		case <-ticks:
		}
		if err := lines.Release(); err != nil {
			return err
		}
		full, err := c.file.release()
		if err != nil {
			return err
		}
		if full && c.file.limit.Fatal {
			stop(Flooded)
		}
	}
}

func (c *copier) drain() error {
	_ = c.writeEnd.Close()
	select {
	case err := <-c.done:
		return err
	case <-time.After(drainTimeout):
	}
	// A slow disk looks the same as a held pipe, and must lose nothing.
	if hasWriter(c.readEnd) {
		_ = c.readEnd.SetReadDeadline(time.Now())
	}
	return <-c.done
}

func hasWriter(pipe *os.File) bool {
	polled := []unix.PollFd{{Events: unix.POLLIN}}
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			polled[0].Fd = int32(fd)
			_, _ = unix.Poll(polled, 0)
		})
	}
	return polled[0].Revents&unix.POLLHUP == 0
}
