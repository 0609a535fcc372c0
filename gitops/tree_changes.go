package gitops

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// Change is a file, symbolic link or submodule that differs between two trees.
type Change struct {
	Path     string
	Old, New Entry
}

// Added reports whether the path is new.
func (c Change) Added() bool { return c.Old == Entry{} }

// Deleted reports whether the path is gone.
func (c Change) Deleted() bool { return c.New == Entry{} }

// Changes compares two commits or trees, and returns what differs, sorted by
// path. A rename is a deletion and an addition. An empty from is the empty tree.
func (r *Repository) Changes(ctx context.Context, from, to Hash) ([]Change, error) {
	before, err := r.rootEntry(ctx, orEmptyTree(from))
	if err != nil {
		return nil, err
	}
	after, err := r.rootEntry(ctx, to)
	if err != nil {
		return nil, err
	}
	changes, err := r.appendChanges(ctx, nil, Change{Old: before, New: after})
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, err
}

// appendChanges adds what differs at and below one path, either side of which
// may be a folder.
func (r *Repository) appendChanges(ctx context.Context, changes []Change, at Change) ([]Change, error) {
	if at.Old == at.New {
		return changes, nil
	}
	if change := (Change{at.Path, unlessFolder(at.Old), unlessFolder(at.New)}); change.Old != change.New {
		changes = append(changes, change)
	}
	before, err := r.children(ctx, at.Old)
	if err != nil {
		return nil, err
	}
	after, err := r.children(ctx, at.New)
	if err != nil {
		return nil, err
	}
	either := maps.Clone(before)
	maps.Copy(either, after)
	for name := range either {
		below := Change{Path: strings.TrimPrefix(at.Path+"/"+name, "/"), Old: before[name], New: after[name]}
		if changes, err = r.appendChanges(ctx, changes, below); err != nil {
			return nil, err
		}
	}
	return changes, nil
}

func unlessFolder(entry Entry) Entry {
	if entry.Mode == Folder {
		return Entry{}
	}
	return entry
}
