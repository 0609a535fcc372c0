package gitops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// pruneAttempts bounds how often work is repeated because of a prune.
const pruneAttempts = 20

// RetryOnPrune runs work, and retries it when git fails. A `git gc --prune=now`
// removes every object that is not on a ref yet, and git's messages for that cannot
// be told from its other failures. The work must be safe to repeat, and recreate all
// its objects.
func RetryOnPrune(work func() error) (err error) {
	for range pruneAttempts {
		if err = work(); !mayBePruned(err) {
			return err
		}
	}
	// The cause is flattened, or a RetryOnPrune further out would multiply the attempts.
	return errors.New(err.Error())
}

func mayBePruned(err error) bool {
	_, failed := errors.AsType[*Error](err)
	return failed || errors.Is(err, ErrNotFound)
}

// ProtectFromPrune protects a new commit from a prune that is under way. Call it once a
// ref reaches the commit. It fails if any object that the commit adds to its
// parents is gone already.
func (r *Repository) ProtectFromPrune(ctx context.Context, commit Hash) error {
	return r.protect(ctx, commit, string(commit)+"^!")
}

// protectTag is ProtectFromPrune for a new tag, which it deletes if its object is gone.
func (r *Repository) protectTag(ctx context.Context, opts TagOptions) error {
	ref := TagRef(opts.Name)
	tag, err := r.ReadRef(ctx, ref)
	if err != nil {
		return err
	}
	if err := r.protect(ctx, tag, string(tag), "^"+string(opts.Target)); err != nil {
		return errors.Join(err, r.UpdateRefs(ctx, RefUpdate{Ref: ref, Old: tag}))
	}
	return nil
}

func (r *Repository) protect(ctx context.Context, object Hash, revisions ...string) error {
	cmd := r.git("rev-list", "--objects", "--quiet", "--stdin")
	if r.collectingGarbage() {
		// That gc may have read the refs already, and keeps only packed objects.
		cmd = r.git("pack-objects", "--revs", "--quiet", filepath.Join(r.CommonDir, "objects", "pack", "pack"))
	}
	if err := cmd.withLines(revisions).run(ctx); err != nil {
		return fmt.Errorf("protect %s from a prune: %w", object.Short(), err)
	}
	return nil
}

// protectPack protects objects that have only just become reachable. A `git gc
// --prune=now` that looked at the refs a moment ago still deletes them, unless they
// are packed.
func (r *Repository) protectPack(ctx context.Context, pack objectPack) (err error) {
	gone := func(hash Hash) bool { return !pathExists(r.loosePath(hash)) }
	if !r.collectingGarbage() && !slices.ContainsFunc(slices.Collect(maps.Keys(pack)), gone) {
		return nil
	}
	for range storeAttempts {
		if err = r.storePacked(ctx, pack); err == nil {
			break
		}
	}
	return err
}

func (r *Repository) collectingGarbage() bool {
	owner, _, _ := strings.Cut(readTrimmed(filepath.Join(r.CommonDir, "gc.pid")), " ")
	pid, err := strconv.Atoi(owner)
	return err == nil && !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
