package process

import (
	"bytes"
	"io"
	"os"
	"time"

	"github.com/scrum-cli/scrum/internal/redact"
)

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
