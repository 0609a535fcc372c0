package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// witness is a log's last move by a legitimate writer. It is made durable
// before the ref moves, and settled afterwards. Until then the ref may honestly
// be at either end; from then on, a ref at from has been rewound. The zero
// witness stands for no file.
type witness struct {
	from, to Hash
	settled  bool
}

// The file is "<from> <to>\n", and settledMark is appended to it.
const settledMark = "moved\n"

var witnessFormat = regexp.MustCompile(`^([0-9a-f]{40}) ([0-9a-f]{40})\n(` + settledMark + `)?`)

func (l *Log) witnessPath() string { return filepath.Join(l.dir, "witness") }

func (l *Log) readWitness() (witness, error) {
	content, err := os.ReadFile(l.witnessPath())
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
	seen := witness{from: Hash(fields[1]), to: Hash(fields[2]), settled: fields[3] != ""}
	if seen.from == zeroHash {
		seen.from = ""
	}
	return seen, nil
}

// writeWitness replaces the witness in one durable step.
func (w *logWriter) writeWitness(next witness) error {
	if next == (witness{}) {
		return os.Remove(w.witnessPath())
	}
	content := fmt.Sprintf("%s %s\n", cmp.Or(next.from, zeroHash), next.to)
	if next.settled {
		content += settledMark
	}
	draft, err := os.Create(w.witnessPath() + ".new")
	if err != nil {
		return err
	}
	_, err = draft.WriteString(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), w.witnessPath()); err != nil {
		return err
	}
	syncFolders(w.dir)
	return nil
}

// settleWitness needs no sync and reports no failure: the entry is in the log
// by now, and an unsettled witness gives the same head.
func (w *logWriter) settleWitness() {
	if file, err := os.OpenFile(w.witnessPath(), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = file.WriteString(settledMark)
		_ = file.Close()
	}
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
