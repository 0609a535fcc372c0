package events

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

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
