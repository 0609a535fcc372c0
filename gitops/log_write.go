package gitops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/scrum-cli/scrum/internal/filelock"
)

// ErrPinMoved means that one of the refs in Append.With was not at its Old.
// It is not ErrRefMoved, since reading the log and trying again cannot help.
var ErrPinMoved = errors.New("a ref that moves with the log is not where it was expected")

// Append describes one new entry of a log.
type Append struct {
	// After is the head that the entry follows. Empty starts a log, also where
	// an earlier one's ref was deleted.
	After Hash
	// Payload comes back byte for byte. It cannot hold a NUL.
	Payload []byte
	// With are refs that move in the same transaction, before the log's own.
	With []RefUpdate
}

// storeAttempts bounds how often an entry is written again because a `git gc
// --prune=now` removed it before the ref had moved.
const storeAttempts = 5

// Append adds an entry, durably, and returns the new head. It returns
// ErrRefMoved if the true head is not After, ErrTampered if the ref is not at
// the true head, and ErrPinMoved; then nothing has changed.
func (l *Log) Append(ctx context.Context, entry Append) (Hash, error) {
	pack, head := packEntry(entry.After, entry.Payload)
	return l.move(ctx, entry, pack, head)
}

// Replace is Append for an entry that follows onto, the head of a fetched log,
// in place of this log's entries. With no payload, onto becomes the head. A
// crash leaves the old log or the whole new one.
func (l *Log) Replace(ctx context.Context, onto Hash, entry Append) (Hash, error) {
	if len(entry.Payload) == 0 {
		return l.move(ctx, entry, nil, onto)
	}
	pack, head := packEntry(onto, entry.Payload)
	return l.move(ctx, entry, pack, head)
}

// move stores the pack, and moves the log from entry.After to head.
func (l *Log) move(ctx context.Context, entry Append, pack objectPack, head Hash) (Hash, error) {
	if bytes.IndexByte(entry.Payload, 0) >= 0 {
		return "", fmt.Errorf("append to %s: the payload contains a NUL byte", l.ref)
	}
	w, err := l.lock(ctx)
	if err != nil {
		return "", err
	}
	defer filelock.Unlock(w.lock)
	switch {
	case entry.After == "" && w.at == "":
	case entry.After != w.head:
		return "", fmt.Errorf("append to %s: %w", l.ref, ErrRefMoved)
	case w.at != w.head:
		return "", fmt.Errorf("append to %s: %w", l.ref, ErrTampered)
	}
	if err := w.append(ctx, entry, pack, head); err != nil {
		return "", fmt.Errorf("append to %s: %w", l.ref, err)
	}
	return head, nil
}

// logWriter is a log whose lock is held, and its state when that was taken.
type logWriter struct {
	*Log
	lock *os.File
	seen witness
	// at is where the ref is, and head is where it should be.
	at, head Hash
}

func (l *Log) lock(ctx context.Context) (*logWriter, error) {
	if !l.ref.valid() {
		return nil, fmt.Errorf("invalid ref name %q", l.ref)
	}
	if err := os.MkdirAll(l.dir, 0o777); err != nil {
		return nil, fmt.Errorf("lock %s: %w", l.ref, err)
	}
	file, err := filelock.Lock(ctx, filepath.Join(l.dir, "writers.lock"))
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", l.ref, err)
	}
	w := &logWriter{Log: l, lock: file}
	if err := w.load(ctx); err != nil {
		filelock.Unlock(w.lock)
		return nil, err
	}
	return w, nil
}

func (w *logWriter) load(ctx context.Context) (err error) {
	// This also waits for the git of a killed writer to finish its move.
	if err := clearStaleLock(w.repo.refPath(w.ref)+".lock", lockGrace); err != nil {
		return err
	}
	if w.seen, err = w.readWitness(); err != nil {
		return err
	}
	if w.at, err = w.repo.ReadRef(ctx, w.ref); err != nil {
		return err
	}
	w.head, err = w.trueHead(ctx, w.seen, w.at)
	return err
}

func (w *logWriter) append(ctx context.Context, entry Append, pack objectPack, head Hash) error {
	move, err := w.beginMove(entry.After, head)
	if err != nil {
		return err
	}
	defer move.close()
	err = w.publish(ctx, move, pack, append(slices.Clip(entry.With), RefUpdate{Ref: w.ref, Old: entry.After, New: head}))
	// Once the ref may have moved, cancellation must not stop the remaining steps.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		at, readErr := w.repo.ReadRef(ctx, w.ref)
		if readErr != nil {
			return errors.Join(err, readErr)
		}
		if at != head {
			return errors.Join(explainUpdateError(err, at != entry.After), move.retract())
		}
	}
	if err := w.repo.protectPack(ctx, pack); err != nil {
		return err
	}
	// Git syncs the files that it writes, but not the directories that name them.
	syncDirs(filepath.Dir(w.repo.loosePath(head)), filepath.Dir(w.repo.refPath(w.ref)))
	move.settle()
	return nil
}

func packEntry(after Hash, payload []byte) (objectPack, Hash) {
	pack := objectPack{}
	var parents []Hash
	if after == "" {
		pack.add(memoryObject(plumbing.TreeObject, nil))
	} else {
		parents = []Hash{after}
	}
	head := pack.add(scrumCommit(emptyTree, parents, time.Now(), payload))
	return pack, head
}

// publish stores the entry while the witness is synced, and moves the refs once
// both are durable. Either alone is harmless, since no ref leads to it.
func (w *logWriter) publish(ctx context.Context, move pendingMove, pack objectPack, updates []RefUpdate) (err error) {
	synced := move.startSync()
	for range storeAttempts {
		err = w.repo.store(ctx, pack)
		if err := synced(); err != nil {
			return err
		}
		// A prune also removes the temporary file that git is writing.
		if err != nil {
			continue
		}
		if err = w.repo.UpdateRefs(ctx, updates...); !errors.Is(err, ErrNotFound) {
			break
		}
	}
	return err
}

// explainUpdateError says which ref failed its compare-and-swap, if one did.
func explainUpdateError(err error, logMoved bool) error {
	switch {
	case !errors.Is(err, ErrRefMoved):
		return err
	case logMoved:
		return ErrTampered
	}
	return fmt.Errorf("%w (%s)", ErrPinMoved, errorText(err))
}

// Tampering is what Repair found.
type Tampering struct {
	// Found is set if the ref was not at the true head.
	Found bool
	// Kept is the ref that now holds the foreign commits, if there were any.
	Kept Ref
}

// Repair moves a tampered ref back to the true head. Foreign commits are kept
// on a ref beside it, foreign/<hash>.
func (l *Log) Repair(ctx context.Context) (Tampering, error) {
	if seen, err := l.readWitness(); err != nil || seen == (witness{}) {
		return Tampering{}, err
	}
	w, err := l.lock(ctx)
	if err != nil {
		return Tampering{}, err
	}
	defer filelock.Unlock(w.lock)
	if w.at == w.head {
		return Tampering{}, nil
	}
	found := Tampering{Found: true}
	var updates []RefUpdate
	if foreign, err := w.atForeignObject(ctx); err != nil {
		return Tampering{}, l.explainMissingEntry(w.head, err)
	} else if foreign {
		found.Kept = Ref(path.Join(path.Dir(string(l.ref)), "foreign", string(w.at)))
		updates = append(updates, RefUpdate{Ref: found.Kept, New: w.at, Force: true})
	}
	updates = append(updates, RefUpdate{Ref: l.ref, Old: w.at, New: w.head, Force: w.at == ""})
	if err := l.repo.UpdateRefs(ctx, updates...); err != nil {
		return Tampering{}, l.explainMissingEntry(w.head, err)
	}
	return found, nil
}

// atForeignObject reports whether the ref is at an object that is not part of the log.
func (w *logWriter) atForeignObject(ctx context.Context) (bool, error) {
	if stored, err := w.repo.objects.has(ctx, w.at); err != nil || !stored {
		return false, err
	}
	if _, err := w.repo.ReadCommit(ctx, w.at); errors.Is(err, ErrNotFound) || w.head == "" {
		return true, nil
	}
	rewound, err := w.repo.IsAncestor(ctx, w.at, w.head)
	return !rewound, err
}
