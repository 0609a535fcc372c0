package events

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// searchInterval is the least time between two searches for a log. A CLI may keep thousands.
const searchInterval = time.Second

// Tail follows the log that a CLI keeps of a conversation, and reads each byte once.
type Tail struct {
	// Dir is where to search. Nothing is read if it is empty.
	Dir string
	// Handle gets each whole line, and must not keep it.
	Handle func(line []byte)

	paths    []string
	files    map[string]*tailed
	searched time.Time
}

type tailed struct {
	Lines
	offset int64
}

// Read hands over what has been added to the files that match the pattern. A log
// that is missing or cannot be read is an empty one, since a user may turn it off.
func (t *Tail) Read(pattern string) {
	if t.Dir == "" {
		return
	}
	if time.Since(t.searched) >= searchInterval {
		t.search(pattern)
	}
	for _, path := range t.paths {
		t.files[path].readOn(filepath.Join(t.Dir, path))
	}
}

func (t *Tail) search(pattern string) {
	if t.files == nil {
		t.files = map[string]*tailed{}
	}
	t.paths, _ = fs.Glob(os.DirFS(t.Dir), pattern)
	for _, path := range t.paths {
		if t.files[path] == nil {
			t.files[path] = &tailed{Lines: Lines{Handle: t.Handle}}
		}
	}
	t.searched = time.Now()
}

func (f *tailed) readOn(path string) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == f.offset {
		return
	}
	if info.Size() < f.offset {
		// The CLI has written the file anew.
		*f = tailed{Lines: Lines{Handle: f.Handle}}
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	read, _ := io.Copy(f, io.NewSectionReader(file, f.offset, info.Size()-f.offset))
	f.offset += read
}
