package gitops

import (
	"context"
	"errors"
	"path"
)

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
	defer unlockFile(w.lock)
	if w.at == w.head {
		return Tampering{}, nil
	}
	found := Tampering{Found: true}
	var updates []RefUpdate
	if foreign, err := w.holdsForeign(ctx); err != nil {
		return Tampering{}, l.explainLoss(w.head, err)
	} else if foreign {
		found.Kept = Ref(path.Join(path.Dir(string(l.ref)), "foreign", string(w.at)))
		updates = append(updates, RefUpdate{Ref: found.Kept, New: w.at, Force: true})
	}
	updates = append(updates, RefUpdate{Ref: l.ref, Old: w.at, New: w.head, Force: w.at == ""})
	if err := l.repo.UpdateRefs(ctx, updates...); err != nil {
		return Tampering{}, l.explainLoss(w.head, err)
	}
	return found, nil
}

// holdsForeign reports whether the ref is at an object that is not of the log.
func (w *logWriter) holdsForeign(ctx context.Context) (bool, error) {
	if stored, err := w.repo.objects.has(ctx, w.at); err != nil || !stored {
		return false, err
	}
	if _, err := w.repo.ReadCommit(ctx, w.at); errors.Is(err, ErrNotFound) || w.head == "" {
		return true, nil
	}
	rewound, err := w.repo.IsAncestor(ctx, w.at, w.head)
	return !rewound, err
}
