package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/internal/text"
)

// OutputLimit bounds the file that holds one stream of a run. Its sizes are in bytes.
//
// Past Head, output is held back and added to the file twice a second, so that those
// who follow the file miss nothing. If a burst is longer than Tail, only its end is
// added, after a note of how much is left out. Past Total, nothing is added until
// the program has ended, and then the last Tail bytes.
type OutputLimit struct {
	Head, Tail, Total int
	// Fatal ends the program at Total, because it must not run unmonitored.
	Fatal bool
}

// DefaultLimit is for stderr, and for a Spec that gives no other.
var DefaultLimit = OutputLimit{Head: 2 << 20, Tail: 2 << 20, Total: 4 << 20}

const releaseInterval = 500 * time.Millisecond

// limitedFile applies an OutputLimit to a file that is open for appending.
type limitedFile struct {
	file  *os.File
	limit OutputLimit

	mu      sync.Mutex
	written int
	// holding means that the head is complete.
	holding bool
	held    []byte
	// dropped counts the bytes that came before held and are in no file, and cut counts
	// all the bytes that were ever dropped.
	dropped, cut int64
	// active means that output has come since the last call of release.
	active  bool
	midLine bool
}

func (f *limitedFile) Write(output []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.holding && f.written+len(output) <= f.limit.Head {
		return len(output), f.add(output)
	}
	rest := output
	if !f.holding {
		// The head ends with a whole line if it can, as half of a secret would not be recognised.
		end := bytes.IndexByte(output, '\n') + 1
		if err := f.add(output[:end]); err != nil {
			return 0, err
		}
		f.holding = true
		rest = output[end:]
	}
	f.active = true
	f.held = append(f.held, rest...)
	// Waiting for twice the size copies each byte at most once.
	if len(f.held) > 2*f.limit.Tail {
		f.dropAllButTail()
	}
	return len(output), nil
}

func (f *limitedFile) dropAllButTail() {
	if extra := len(f.held) - f.limit.Tail; extra > 0 {
		f.held = append(f.held[:0], f.held[extra:]...)
		f.dropped += int64(extra)
	}
}

// release adds what is held, unless a burst is still going on. It reports
// whether the file has no room for it.
func (f *limitedFile) release() (full bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	active := f.active
	f.active = false
	f.dropAllButTail()
	full = f.written+len(f.held) > f.limit.Total
	switch {
	case len(f.held) == 0:
		return false, nil
	case !full && (f.dropped == 0 || !active):
		return false, f.addHeld()
	case active:
		// The driver uses the file's time to see that the program is not idle.
		_ = os.Chtimes(f.file.Name(), time.Time{}, time.Now())
	}
	return full, nil
}

// Close adds the end of the output.
func (f *limitedFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dropAllButTail()
	return errors.Join(f.addHeld(), f.file.Close())
}

func (f *limitedFile) addHeld() error {
	tail := f.held
	f.held = f.held[:0]
	if f.dropped > 0 {
		whole := dropFirstPartialLine(tail)
		gap := f.dropped + int64(len(tail)-len(whole))
		note := fmt.Sprintf(gapNote, gap)
		if f.midLine {
			note = "\n" + note
		}
		if err := f.add([]byte(note)); err != nil {
			return err
		}
		tail = whole
		f.dropped = 0
		f.cut += gap
	}
	return f.add(tail)
}

func (f *limitedFile) add(output []byte) error {
	if len(output) == 0 {
		return nil
	}
	n, err := f.file.Write(output)
	f.written += n
	f.midLine = output[len(output)-1] != '\n'
	return err
}

// Shrink cuts the output of a run that has ended down to DefaultLimit. It is for
// output that had a higher limit, and has been read.
func Shrink(path string) error {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	if info, err := source.Stat(); err != nil || info.Size() <= int64(DefaultLimit.Total) {
		return err
	}
	target, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	limited := &limitedFile{file: target, limit: DefaultLimit}
	_, err = io.Copy(limited, source)
	if err := errors.Join(err, limited.Close()); err != nil {
		return err
	}
	return os.Rename(target.Name(), path)
}

const gapNote = "[... %d bytes left out ...]\n"

// Excerpt returns a file of any size as plain text of at most limit bytes. For a
// longer file it returns the head and a larger tail, cut at line ends, with a note
// between them of how much is left out. The note is included even if it exceeds the
// limit.
func Excerpt(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	return ExcerptOf(io.NewSectionReader(file, 0, info.Size()), limit)
}

// Text is output that can be read at any offset, such as a *strings.Reader.
type Text interface {
	io.ReaderAt
	Size() int64
}

// ExcerptOf is Excerpt for text that is not a file of its own.
func ExcerptOf(source Text, limit int) (string, error) {
	size := source.Size()
	if size <= int64(limit) {
		whole, err := section(source, 0, size)
		return text.Plain(string(whole)), err
	}
	room := int64(max(limit-len(fmt.Sprintf(gapNote, size))-len("\n"), 0))
	head, err := section(source, 0, room/5)
	if err != nil {
		return "", err
	}
	tailSize := room - room/5
	tail, err := section(source, size-tailSize, tailSize)
	if err != nil {
		return "", err
	}
	head, tail = dropLastPartialLine(head), dropFirstPartialLine(tail)
	gap := fmt.Sprintf(gapNote, size-int64(len(head)+len(tail)))
	if len(head) > 0 && !bytes.HasSuffix(head, []byte("\n")) {
		gap = "\n" + gap
	}
	return text.Plain(string(head)) + gap + text.Plain(string(tail)), nil
}

// section reads size bytes, or fewer if the text has shrunk.
func section(source Text, offset, size int64) ([]byte, error) {
	part := make([]byte, size)
	n, err := source.ReadAt(part, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return part[:n], err
}

func dropLastPartialLine(head []byte) []byte {
	if end := bytes.LastIndexByte(head, '\n'); end >= 0 {
		return head[:end+1]
	}
	return head
}

// dropFirstPartialLine keeps the end of a long line where nothing else would be left.
func dropFirstPartialLine(tail []byte) []byte {
	if _, rest, _ := bytes.Cut(tail, []byte("\n")); len(bytes.TrimSpace(rest)) > 0 {
		return rest
	}
	return tail
}
