package gitops

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/scrum-cli/scrum/internal/filelock"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// ErrTampered means that something other than a Log moved or deleted the log's
// ref. Repair puts it back.
var ErrTampered = errors.New("the log's ref was moved by another program")

// Log is an append-only list of payloads, kept on a ref as a line of commits
// on the empty tree, one payload in each message. Any number of goroutines and
// processes may use the same log.
//
// Anyone with a shell can move a ref, so writers also keep a witness file, and
// the true head is the one that it names. Without a witness, as in a clone that
// fetched the log, the ref is trusted.
type Log struct {
	repo *Repository
	ref  Ref
	dir  string
	// ahead is what ReadAhead left for the next Read.
	ahead atomic.Pointer[logEntries]
}

// Log returns the log on ref. The writers' lock and the witness are kept in
// dir, which the first write makes. A relative dir is below CommonDir.
func (r *Repository) Log(ref Ref, dir string) *Log {
	return &Log{repo: r, ref: ref, dir: absolute(r.CommonDir, dir)}
}

// Read returns the payloads that follow the entry after, oldest first, and the
// true head. An empty after reads from the start, and an empty head means that
// there is no log. An after that is not in the log is ErrNotFound. Read takes
// no lock and writes nothing.
func (l *Log) Read(ctx context.Context, after Hash) (payloads [][]byte, head Hash, err error) {
	if head, err = l.head(ctx, l.repo.ReadRef); err != nil {
		return nil, "", err
	}
	ahead := l.ahead.Swap(nil)
	for at := head; at != after; {
		if at == "" {
			return nil, "", fmt.Errorf("entry %s of %s: %w", after.Short(), l.ref, ErrNotFound)
		}
		if ahead == nil && len(payloads) == bulkReadThreshold {
			ahead = l.repo.listEntries(ctx, []string{string(at), "^" + string(cmp.Or(after, zeroHash))})
		}
		entry, err := l.entry(ctx, ahead, at)
		if err != nil {
			return nil, "", l.explainMissingEntry(at, err)
		}
		payloads = append(payloads, entry.payload)
		at = entry.before
	}
	slices.Reverse(payloads)
	return payloads, head, nil
}

// Changed reports whether Read would return another head, or an error. It is
// meant for polling, and starts no process beyond the repository's one reader.
func (l *Log) Changed(head Hash) bool {
	now, err := l.head(context.Background(), func(ctx context.Context, ref Ref) (Hash, error) {
		found, err := l.repo.objects.get(ctx, queryInfo, string(ref))
		if errors.Is(err, ErrNotFound) {
			return "", nil
		}
		return found.hash, err
	})
	return err != nil || now != head
}

// head finds the true head without the writers' lock.
func (l *Log) head(ctx context.Context, readRef func(context.Context, Ref) (Hash, error)) (Hash, error) {
	seen, err := l.readWitness()
	for err == nil && !seen.settled {
		var at Hash
		if at, err = readRef(ctx, l.ref); err != nil {
			break
		}
		// The ref can be compared only with a witness that did not change during the read.
		before := seen
		if seen, err = l.readWitness(); err == nil && seen == before {
			return l.trueHead(ctx, seen, at)
		}
	}
	return seen.to, err
}

// trueHead returns the head according to the witness. If its last move is unsettled,
// the ref's position, at, tells whether the move happened.
func (l *Log) trueHead(ctx context.Context, seen witness, at Hash) (Hash, error) {
	switch {
	case seen == witness{}:
		return at, nil
	case seen.settled:
		return seen.to, nil
	case seen.busy:
		// A prune can still remove the new entry until its writer has finished.
		return seen.from, nil
	case at == seen.from:
		return seen.from, nil
	}
	// The ref has left the old head, so a reader may have seen the new one.
	if stored, err := l.repo.objects.has(ctx, seen.to); err != nil || !stored {
		return seen.from, err
	}
	return seen.to, nil
}

// explainMissingEntry adds next steps if err is an entry that no longer exists. The
// result is not ErrNotFound, which callers may mistake for an absent log.
func (l *Log) explainMissingEntry(entry Hash, err error) error {
	if !errors.Is(err, ErrNotFound) {
		return err
	}
	return fmt.Errorf("entry %s of %s is gone from the repository: fetch it from a clone that has it, "+
		"or delete %s to continue from the ref's current position", entry.Short(), l.ref, l.witnessPath())
}

// bulkReadThreshold is the number of entries after which Read starts a git that
// lists the rest: asking for that many one by one takes about as long as the start.
const bulkReadThreshold = 200

type logEntry struct {
	before  Hash
	payload []byte
}

// logEntries are entries that were read in bulk. They only save time: a missing
// entry is read on its own.
type logEntries map[Hash]logEntry

// ReadAhead has one git list the entries of many logs, for the next Read of each.
func (r *Repository) ReadAhead(ctx context.Context, logs []*Log) {
	refs := immutable.Map(logs, func(log *Log) string { return string(log.ref) })
	entries := r.listEntries(ctx, refs)
	for _, log := range logs {
		log.ahead.Store(entries)
	}
}

func (r *Repository) listEntries(ctx context.Context, revisions []string) *logEntries {
	cmd := r.git("rev-list", "--first-parent", "--encoding=none", "--no-commit-header", "--format=%H %P%n%B%x00", "--ignore-missing", "--stdin")
	cmd.env = []string{"GIT_GRAFT_FILE=" + os.DevNull, "GIT_FLUSH=0"}
	entries := logEntries{}
	_ = cmd.withLines(revisions).stream(ctx, func(out *bufio.Reader) error {
		for {
			record, err := out.ReadBytes(0)
			if err != nil {
				return err
			}
			header, payload, _ := bytes.Cut(bytes.TrimPrefix(record[:len(record)-1], []byte("\n")), []byte("\n"))
			// One without a parent may be only the edge of a shallow clone.
			if hashes := splitHashes(string(header)); len(hashes) > 1 {
				entries[hashes[0]] = logEntry{before: hashes[1], payload: payload}
			}
		}
	})
	return &entries
}

func (l *Log) entry(ctx context.Context, ahead *logEntries, at Hash) (logEntry, error) {
	if ahead != nil {
		if entry, ok := (*ahead)[at]; ok {
			return entry, nil
		}
	}
	commit, err := l.repo.ReadCommit(ctx, at)
	entry := logEntry{payload: []byte(commit.Message)}
	if len(commit.Parents) > 0 {
		entry.before = commit.Parents[0]
	}
	return entry, err
}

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
func (w *logWriter) beginMove(from, to Hash) (move pendingMove, err error) {
	if move.file, err = os.OpenFile(w.witnessPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return move, err
	}
	if move.before, err = move.file.Seek(0, io.SeekEnd); err != nil {
		return move, errors.Join(err, move.file.Close())
	}
	// The line is written before the file is locked, or a reader would mistake the
	// previous move for one that is in progress.
	_, err = fmt.Fprintf(move.file, "%s %s\n", cmp.Or(from, zeroHash), to)
	if err = errors.Join(err, syscall.Flock(int(move.file.Fd()), syscall.LOCK_EX)); err != nil {
		return move, errors.Join(err, move.retract(), move.file.Close())
	}
	return move, nil
}

// startSync begins to make the move durable. The function that it returns waits for that.
func (m pendingMove) startSync() (wait func() error) {
	done := make(chan error, 1)
	go func() {
		err := m.file.Sync()
		if m.before == 0 {
			syncDirs(filepath.Dir(m.file.Name()))
		}
		done <- err
	}()
	return sync.OnceValue(func() error { return <-done })
}

// settle marks the move as made. It is not synced, since an unsettled witness
// gives the same head.
func (m pendingMove) settle() { _, _ = m.file.WriteString(settledMark) }

// retract undoes a move that did not happen.
func (m pendingMove) retract() error {
	_ = syscall.Flock(int(m.file.Fd()), syscall.LOCK_UN)
	return errors.Join(m.file.Truncate(m.before), m.file.Sync())
}

func (m pendingMove) close() { filelock.Unlock(m.file) }
