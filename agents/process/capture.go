package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/scrum-cli/scrum/internal/redact"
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

// redaction is what the supervisor keeps out of a run's directory. It gets the
// secrets through its pipe, and goes on redacting when the driver has died.
type redaction struct {
	On      bool
	Values  []redact.Match
	Written []string
}

func redactionOf(spec Spec) redaction {
	if spec.Secrets == nil {
		return redaction{}
	}
	return redaction{On: true, Values: spec.Secrets.Values(), Written: spec.Written}
}

func (r redaction) set() *redact.Set {
	var set redact.Set
	set.Add(r.Values...)
	return &set
}

// withSecretInputPiped redacts Stdin, which is stored. If that changes it, the
// program gets the original through a pipe.
func withSecretInputPiped(spec Spec) Spec {
	if spec.Secrets == nil {
		return spec
	}
	input := spec.Stdin
	spec.Stdin = spec.Secrets.Redact(input)
	if spec.Stdin != input && spec.Converse == nil {
		spec.Converse = func(stdin io.Writer, _ io.Reader) {
			_, _ = io.WriteString(stdin, input) // a program need not read its input
		}
	}
	return spec
}

// lineWriter is a writer that may hold back a line until it ends.
type lineWriter interface {
	io.Writer
	Release() error
	Flush() error
}

// writer returns the writer that carries a program's output to a file.
func (r redaction) writer(file *limitedFile) lineWriter {
	if !r.On {
		return unredacted{file}
	}
	return redacted{r.set().Writer(file), file.file.Name()}
}

type unredacted struct{ io.Writer }

func (unredacted) Release() error { return nil }
func (unredacted) Flush() error   { return nil }

type redacted struct {
	*redact.Writer
	path string
}

func (r redacted) Write(output []byte) (int, error) {
	// The driver uses the file's time to see that the program is not idle.
	if bytes.IndexByte(output, '\n') < 0 {
		_ = os.Chtimes(r.path, time.Time{}, time.Now())
	}
	return r.Writer.Write(output)
}

func (r redaction) redactWritten() {
	for _, path := range r.Written {
		_ = r.set().RedactFile(path) // the file's reader reports one that the program has corrupted
	}
}
