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
	"syscall"
)

// witness is a log's last move by a legitimate writer. It is made durable
// before the ref moves, and settled afterwards. Until then the ref may honestly
// be at either end; from then on, a ref at from has been rewound. The zero
// witness stands for no file.
type witness struct {
	from, to Hash
	settled  bool
	// busy is set while the writer still has the file locked.
	busy bool
}

// The file is "<from> <to>\n", and settledMark is appended to it.
const settledMark = "moved\n"

var witnessFormat = regexp.MustCompile(`^([0-9a-f]{40}) ([0-9a-f]{40})\n(` + settledMark + `)?`)

func (l *Log) witnessPath() string { return filepath.Join(l.dir, "witness") }

func (l *Log) readWitness() (witness, error) {
	content, busy, err := readLocked(l.witnessPath())
	if errors.Is(err, fs.ErrNotExist) {
		return witness{}, nil
	}
	if err != nil {
		return witness{}, fmt.Errorf("read the witness of %s: %w", l.ref, err)
	}
	fields := witnessFormat.FindStringSubmatch(string(content))
	if fields == nil {
		return witness{}, fmt.Errorf("the witness of %s is damaged: delete %s to go on from wherever the ref is now", l.ref, l.witnessPath())
	}
	seen := witness{from: Hash(fields[1]), to: Hash(fields[2]), settled: fields[3] != "", busy: busy}
	if seen.from == zeroHash {
		seen.from = ""
	}
	return seen, nil
}

// readLocked returns a file's content, and whether a writer had it locked just
// before it was read.
func readLocked(path string) (content []byte, locked bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer unlockFile(file)
	locked = errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	content, err = io.ReadAll(file)
	return content, locked, err
}

// writeWitness replaces the witness in one durable step, and returns the open
// file, which is locked if the witness is busy.
func (w *logWriter) writeWitness(next witness) (*os.File, error) {
	content := fmt.Sprintf("%s %s\n", cmp.Or(next.from, zeroHash), next.to)
	if next.settled {
		content += settledMark
	}
	file, err := os.Create(w.witnessPath() + ".new")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(content)
	if next.busy {
		err = errors.Join(err, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	}
	if err = errors.Join(err, file.Sync()); err == nil {
		err = os.Rename(file.Name(), w.witnessPath())
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	syncFolders(w.dir)
	return file, nil
}

// restoreWitness takes back a move that did not happen.
func (w *logWriter) restoreWitness() error {
	if w.seen == (witness{}) {
		return os.Remove(w.witnessPath())
	}
	file, err := w.writeWitness(w.seen)
	if err != nil {
		return err
	}
	return file.Close()
}

// syncFolders makes renames durable where it can. Some file systems cannot sync
// a folder, and git may have packed a folder away.
func syncFolders(folders ...string) {
	for _, folder := range folders {
		if file, err := os.Open(folder); err == nil {
			_ = file.Sync()
			_ = file.Close()
		}
	}
}
