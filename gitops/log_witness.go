package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"

	"github.com/scrum-cli/scrum/internal/filelock"
)

// witness is a log's last move by a legitimate writer. It is made durable before the
// ref moves, and settled afterwards. Until then the ref may legitimately be at
// either end; from then on, a ref at from has been rewound. The zero witness means
// that there is no file.
type witness struct {
	from, to Hash
	settled  bool
	// busy is set while the writer still has the file locked.
	busy bool
}

// Each move appends "<from> <to>\n" to the file, and later settledMark. The last
// complete one counts, and is within witnessTail bytes of the end.
const (
	settledMark = "moved\n"
	witnessTail = 256
)

var witnessFormat = regexp.MustCompile(`([0-9a-f]{40}) ([0-9a-f]{40})\n(` + settledMark + `)?`)

func (l *Log) witnessPath() string { return filepath.Join(l.dir, "witness") }

// Witnessed reports whether the log has been written in this clone.
func (l *Log) Witnessed() bool { return pathExists(l.witnessPath()) }

func (l *Log) readWitness() (witness, error) {
	tail, busy, err := readTail(l.witnessPath())
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(tail) == 0 {
		return witness{}, nil
	}
	if err != nil {
		return witness{}, fmt.Errorf("read the witness of %s: %w", l.ref, err)
	}
	moves := witnessFormat.FindAllStringSubmatch(string(tail), -1)
	if moves == nil {
		return witness{}, fmt.Errorf("the witness of %s is damaged: delete %s to continue from the ref's current position", l.ref, l.witnessPath())
	}
	last := moves[len(moves)-1]
	seen := witness{from: Hash(last[1]), to: Hash(last[2]), settled: last[3] != "", busy: busy}
	if seen.from == zeroHash {
		seen.from = ""
	}
	return seen, nil
}

// readTail returns the end of a witness, and whether a writer had it locked
// just before it was read.
func readTail(path string) (tail []byte, locked bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	locked = errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, false, err
	}
	tail, err = io.ReadAll(io.NewSectionReader(file, max(size-witnessTail, 0), min(size, witnessTail)))
	return tail, locked, err
}

// pendingMove is a move that has been added to the witness, which is locked until it is closed.
type pendingMove struct {
	file *os.File
	// before is the size that the file had.
	before int64
}

// beginMove adds a move to the witness. The ref may move once that is synced.
func (w *logWriter) beginMove(from, to Hash) (t pendingMove, err error) {
	if t.file, err = os.OpenFile(w.witnessPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return t, err
	}
	if t.before, err = t.file.Seek(0, io.SeekEnd); err != nil {
		return t, errors.Join(err, t.file.Close())
	}
	// The line is written before the file is locked, or a reader would mistake the
	// previous move for one that is in progress.
	_, err = fmt.Fprintf(t.file, "%s %s\n", cmp.Or(from, zeroHash), to)
	if err = errors.Join(err, syscall.Flock(int(t.file.Fd()), syscall.LOCK_EX)); err != nil {
		return t, errors.Join(err, t.retract(), t.file.Close())
	}
	return t, nil
}

// startSync begins to make the move durable. The function that it returns waits for that.
func (t pendingMove) startSync() (wait func() error) {
	done := make(chan error, 1)
	go func() {
		err := t.file.Sync()
		if t.before == 0 {
			syncDirs(filepath.Dir(t.file.Name()))
		}
		done <- err
	}()
	return sync.OnceValue(func() error { return <-done })
}

// settle marks the move as made. It is not synced, since an unsettled witness
// gives the same head.
func (t pendingMove) settle() { _, _ = t.file.WriteString(settledMark) }

// retract undoes a move that did not happen.
func (t pendingMove) retract() error {
	_ = syscall.Flock(int(t.file.Fd()), syscall.LOCK_UN)
	return errors.Join(t.file.Truncate(t.before), t.file.Sync())
}

func (t pendingMove) close() { filelock.Unlock(t.file) }
