package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/scrum-cli/scrum/cmd/internal/board"
	"github.com/scrum-cli/scrum/sprints"
)

// boardDelay spares a driver that stops at once the flash of a board.
const boardDelay = 300 * time.Millisecond

// screen shares a terminal between the board and plain lines. It is stderr: it
// holds lines back while the board is up, so the scrollback ends as it would without one.
type screen struct {
	// ctx ends the board, which outlives the calls that show it.
	ctx     context.Context
	in, out *os.File

	mu   sync.Mutex
	up   *showing
	held bytes.Buffer
	// reserved and declined keep the board down: for questions, and for good.
	reserved int
	declined bool
}

type showing struct {
	sprint  sprints.ID
	dismiss context.CancelFunc
	done    chan struct{}
}

func (s *screen) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.up != nil {
		return s.held.Write(text)
	}
	return s.out.Write(text)
}

// show puts a sprint's board up, unless it is, and returns at once.
func (s *screen) show(id sprints.ID, run func(context.Context, board.Options) (board.Exit, error)) {
	if up := s.showing(); up != nil && up.sprint != id {
		s.hide()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.up != nil || s.reserved > 0 || s.declined || s.ctx.Err() != nil || !inForeground(s.in) {
		return
	}
	wanted, dismiss := context.WithCancel(s.ctx)
	s.up = &showing{sprint: id, dismiss: dismiss, done: make(chan struct{})}
	go func() {
		defer dismiss()
		select {
		case <-wanted.Done():
		case <-time.After(boardDelay):
		}
		// Taking the keyboard would suspend a job that was meanwhile sent to the background.
		if wanted.Err() != nil || !inForeground(s.in) {
			s.release(board.Dismissed, nil)
			return
		}
		s.release(run(s.ctx, board.Options{In: s.in, Out: s.out, Driving: true, Dismiss: wanted.Done()}))
	}()
}

// release gives the terminal back to plain lines.
func (s *screen) release(exit board.Exit, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.held.WriteTo(s.out)
	close(s.up.done)
	s.up, s.declined = nil, exit == board.Quit || exit == board.Interrupted || err != nil
	switch {
	case s.ctx.Err() != nil:
	case err != nil:
		fmt.Fprintf(plain{s.out}, "The board failed, and the sprint goes on without it: %v\n", err)
	case exit == board.Quit:
		fmt.Fprintln(s.out, "The sprint goes on. Ctrl-C stops it, and `scrum watch` in another terminal shows the board.")
	case exit == board.Interrupted:
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
	case exit == board.Suspended:
		_ = syscall.Kill(0, syscall.SIGTSTP)
	}
}

func (s *screen) showing() *showing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.up
}

// hide returns when the board is down. The next event may put it up again.
func (s *screen) hide() {
	if up := s.showing(); up != nil {
		up.dismiss()
		<-up.done
	}
}

// reserve keeps the board down until the function that it returns is called.
func (s *screen) reserve() (free func()) {
	count := func(by int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reserved += by
	}
	count(+1)
	s.hide()
	return func() { count(-1) }
}

// results is stdout, which the board makes way for.
type results struct {
	to     io.Writer
	screen *screen
}

func (r results) Write(text []byte) (int, error) {
	r.screen.hide()
	return r.to.Write(text)
}
