// Package events holds what the adapters share in reading a CLI's stream, which is
// one JSON object per line.
package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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

// searchInterval is the least time between two searches for logs. A CLI may keep thousands.
const searchInterval = time.Second

// Handler gets each whole line of one log, and must not keep it. It returns false if it wants no more.
type Handler func(line []byte) bool

// Tail follows the logs that a CLI keeps of a conversation, and reads each byte once.
type Tail struct {
	// Dir is where to search. Nothing is read if it is empty.
	Dir string
	// Open is called once for each log that is found, and returns nil for one that is not wanted.
	Open func(path string) Handler

	found    map[string]bool
	files    []*tailed
	searched time.Time
}

// Read handles what has been added to the files that match the patterns. A log that
// is missing or cannot be read is an empty one, since a user may turn it off.
func (t *Tail) Read(patterns ...string) {
	if t.Dir == "" {
		return
	}
	if time.Since(t.searched) >= searchInterval {
		for _, pattern := range patterns {
			t.search(pattern)
		}
		t.searched = time.Now()
	}
	for _, file := range t.files {
		file.readNew()
	}
}

func (t *Tail) search(pattern string) {
	if t.found == nil {
		t.found = map[string]bool{}
	}
	paths, _ := fs.Glob(os.DirFS(t.Dir), pattern)
	for _, path := range paths {
		if t.found[path] {
			continue
		}
		t.found[path] = true
		if handle := t.Open(path); handle != nil {
			file := &tailed{path: filepath.Join(t.Dir, path)}
			file.lines.Handle = func(line []byte) { file.done = file.done || !handle(line) }
			t.files = append(t.files, file)
		}
	}
}

// tailed is one log, and how far it has been read.
type tailed struct {
	path   string
	lines  Lines
	offset int64
	done   bool
}

func (f *tailed) readNew() {
	if f.done {
		return
	}
	info, err := os.Stat(f.path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == f.offset {
		return
	}
	if info.Size() < f.offset {
		// The CLI has rewritten the file.
		f.lines, f.offset = Lines{Handle: f.lines.Handle}, 0
	}
	file, err := os.Open(f.path)
	if err != nil {
		return
	}
	defer file.Close()
	read, _ := io.Copy(f, io.NewSectionReader(file, f.offset, info.Size()-f.offset))
	f.offset += read
}

func (f *tailed) Write(piece []byte) (int, error) {
	if f.done {
		return 0, fs.ErrClosed
	}
	return f.lines.Write(piece)
}
