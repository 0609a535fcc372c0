package process

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/scrum-cli/scrum/internal/awake"
)

// Watcher understands a program's output. It receives stdout as it grows, in pieces
// of any size, and is asked for its State a few times a second, all from Run's
// goroutine. It may miss the end, which is in the file.
type Watcher interface {
	io.Writer
	State() State
}

// State is what the output so far says about a program.
type State struct {
	// Busy means working without output, as while a tool runs. It counts as activity.
	Busy bool
	// HeldUntil is the end of a wait that is not the program's fault, such as
	// a rate limit. Until then neither Timeout nor Idle runs.
	HeldUntil time.Time
	// Finished means that the result is complete. The program is ended after
	// Linger of silence, or sooner by Timeout or Idle, and has then Lingered.
	Finished bool
	Linger   time.Duration
}

const (
	pollInterval = 200 * time.Millisecond
	// maxFeed keeps a flood of output from delaying a stop.
	maxFeed = 64 << 20
)

// watch returns Exited once done is closed, or before that why the program must end.
func watch(ctx context.Context, spec Spec, done <-chan struct{}) (Ending, error) {
	out, err := follow(spec)
	if err != nil {
		return Interrupted, err
	}
	defer out.close()
	clock := clock{timeout: spec.Timeout, idle: spec.Idle}
	last := awake.Now()
	ticks := time.Tick(pollInterval)
	for {
		select {
		case <-done:
			return Exited, nil
		case <-ctx.Done():
			return Interrupted, nil
		case <-ticks:
		}
		grew, state, err := out.poll()
		if err != nil {
			return Interrupted, err
		}
		now := awake.Now()
		if ending, over := clock.advance(time.Now(), now.Sub(last), grew, state); over {
			return ending, nil
		}
		last = now
	}
}

// clock decides when a program's time is up.
type clock struct {
	timeout, idle time.Duration
	spent, silent time.Duration
}

// advance takes the time for which the process has been awake since the last call.
func (c *clock) advance(now time.Time, step time.Duration, output bool, state State) (ending Ending, over bool) {
	if now.Before(state.HeldUntil) {
		step = 0
	}
	c.spent += step
	c.silent += step
	if output || state.Busy {
		c.silent = 0
	}
	late := c.timeout > 0 && c.spent >= c.timeout
	idle := c.idle > 0 && c.silent >= c.idle
	switch {
	case state.Finished:
		return Lingered, late || idle || c.silent >= state.Linger
	case late:
		return TimedOut, true
	default:
		return WentIdle, idle
	}
}

// follower notices new output, and feeds it to the Watcher.
type follower struct {
	stdout, stderr *os.File
	watcher        Watcher
	size, fed      int64
	// touched are the files' times, which change even while output is held back.
	touched [2]int64
}

func follow(spec Spec) (*follower, error) {
	stdout, err := os.Open(StdoutPath(spec.RunDir))
	if err != nil {
		return nil, err
	}
	stderr, err := os.Open(StderrPath(spec.RunDir))
	if err != nil {
		_ = stdout.Close()
		return nil, err
	}
	return &follower{stdout: stdout, stderr: stderr, watcher: spec.Watch}, nil
}

func (f *follower) close() {
	_ = f.stdout.Close()
	_ = f.stderr.Close()
}

func (f *follower) poll() (grew bool, state State, err error) {
	stdout, outErr := f.stdout.Stat()
	stderr, errErr := f.stderr.Stat()
	if err := errors.Join(outErr, errErr); err != nil {
		return false, State{}, err
	}
	size := stdout.Size() + stderr.Size()
	touched := [2]int64{stdout.ModTime().UnixNano(), stderr.ModTime().UnixNano()}
	grew = size != f.size || f.touched != [2]int64{} && touched != f.touched
	f.size, f.touched = size, touched
	if f.watcher == nil {
		return grew, State{}, nil
	}
	if unread := stdout.Size() - f.fed; unread > 0 {
		n, err := io.CopyN(f.watcher, f.stdout, min(unread, maxFeed))
		if err != nil {
			return false, State{}, err
		}
		grew = true
		f.fed += n
	}
	return grew, f.watcher.State(), nil
}
