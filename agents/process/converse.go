package process

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/scrum-cli/scrum/internal/awake"
)

// inputDescriptor follows the lock among exec.Cmd's ExtraFiles.
const inputDescriptor = lockDescriptor + 1

// replyPoll is how often a Conversation polls for new output.
const replyPoll = 20 * time.Millisecond

// Conversation talks to a running program. The program's stdin is closed when
// it returns. Once the program has ended, writing fails and stdout ends.
type Conversation func(stdin io.Writer, stdout io.Reader)

// converse starts the Spec's Conversation, if it has one. It returns the
// program's stdin, and a function that ends the conversation and waits for that.
func converse(spec Spec) (stdin *os.File, endConversation func(), err error) {
	if spec.Converse == nil {
		return nil, func() {}, nil
	}
	// It reads what the supervisor has written to disk, and so nothing that a crash could lose.
	stdout, err := os.Open(StdoutPath(spec.RunDir))
	if err != nil {
		return nil, nil, err
	}
	stdin, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, stdout.Close())
	}
	running, ended := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer writeEnd.Close()
		spec.Converse(writeEnd, tailReader{running, stdout})
	}()
	return stdin, func() {
		ended()
		_, _ = stdin.Close(), writeEnd.Close()
		<-done
		_ = stdout.Close()
	}, nil
}

// tailReader reads a file that has no end for as long as its writer is running.
type tailReader struct {
	running context.Context
	file    *os.File
}

func (r tailReader) Read(p []byte) (int, error) {
	for {
		last := r.running.Err() != nil
		if n, err := r.file.Read(p); last || !errors.Is(err, io.EOF) {
			return n, err
		}
		_ = awake.Sleep(r.running, replyPoll) // If the writer has ended, the next read is the last.
	}
}

func (j job) openStdin() (*os.File, error) {
	if j.Conversing {
		syscall.CloseOnExec(inputDescriptor)
		return os.NewFile(inputDescriptor, "stdin"), nil
	}
	return os.Open(stdinPath(j.RunDir))
}
