// Package events holds what the adapters share in reading a CLI's stream, which is
// one JSON object per line.
package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"github.com/scrum-cli/scrum/agents/process"
)

const (
	// maxLine bounds memory. Only a tool's output is ever longer, and a line
	// over it is skipped.
	maxLine = 8 << 20
	// Linger is how long a CLI may take to exit after its result.
	Linger = 5 * time.Second
	// MaxCostUSD is above any real cost. A figure over it is ignored, which keeps sums finite.
	MaxCostUSD = 1e9
)

// Lines is a writer that hands each whole line to Handle, which must not keep it.
type Lines struct {
	Handle func(line []byte)

	line    []byte
	tooLong bool
}

// Of returns Lines that apply each event of a stream.
func Of[E any](apply func(E)) Lines {
	return Lines{Handle: func(line []byte) {
		if event, ok := Decode[E](line); ok {
			apply(event)
		}
	}}
}

// Decode reads one line. Event types reuse a field name with different types, so a
// type mismatch is not an error.
func Decode[E any](line []byte) (event E, ok bool) {
	err := json.Unmarshal(line, &event)
	_, mismatch := errors.AsType[*json.UnmarshalTypeError](err)
	return event, err == nil || mismatch
}

func (l *Lines) Write(output []byte) (int, error) {
	for piece := range bytes.Lines(output) {
		l.tooLong = l.tooLong || len(l.line)+len(piece) > maxLine
		if !l.tooLong {
			l.line = append(l.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			l.Flush()
		}
	}
	return len(output), nil
}

// Size returns the length of the line that is being handled.
func (l *Lines) Size() int { return len(l.line) }

// Flush handles what was written since the last newline as a line.
func (l *Lines) Flush() {
	if !l.tooLong && len(l.line) > 0 {
		l.Handle(l.line)
	}
	l.line, l.tooLong = l.line[:0], false
}

// Replay handles all the lines of a file.
func (l *Lines) Replay(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(l, file)
	l.Flush()
	return err
}

// State is that of a CLI whose stream has a last event, and shows each tool while it runs.
func State(ended bool, runningTools int) process.State {
	if ended {
		return process.State{Finished: true, Linger: Linger}
	}
	return process.State{Busy: runningTools > 0}
}
