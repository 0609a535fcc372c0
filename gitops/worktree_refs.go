package gitops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// pinRoot holds, in the user's repository, the commits that each worktree borrows,
// so that `git gc` there cannot remove them while a job uses them.
const pinRoot = "refs/scrum/_worktrees/"

// pins returns the ref at the commit that was checked out, and the one at a
// commit whose parents are the tips of the shared branches.
func (w *Worktree) pins() (head, branches Ref) {
	return Ref(pinRoot + w.key() + "/head"), Ref(pinRoot + w.key() + "/branches")
}

// ShareOptions say what a worktree gets besides the user's branches, tags and remote-tracking refs.
type ShareOptions struct {
	// Commit is the one that was checked out.
	Commit Hash
	// Prefixes select more of the user's refs.
	Prefixes []Ref
	// Branches take the place of the user's branches of those names.
	Branches map[string]Hash
}

// ShareRefs gives the worktree copies of the user's refs as they are now. Call it after Checkout.
func (w *Worktree) ShareRefs(ctx context.Context, opts ShareOptions) (err error) {
	// A prune can remove the pin's commit before it is on its ref. If it removed the
	// checked-out commit, only the caller can recreate it, so the error is wrapped.
	for range storeAttempts {
		if err = w.shareRefs(ctx, opts); !mayBePruned(err) {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("copy the refs to %s: %w", w.Dir, err)
	}
	return nil
}

func (w *Worktree) shareRefs(ctx context.Context, opts ShareOptions) error {
	list := w.repo.git("for-each-ref", "--format=%(refname) %(objectname) %(symref)", "--", "refs/heads", "refs/tags", "refs/remotes", "refs/notes", "refs/replace")
	for _, prefix := range opts.Prefixes {
		list.args = append(list.args, string(prefix))
	}
	listing, err := list.text(ctx)
	if err != nil {
		return err
	}
	refs := map[Ref]Hash{}
	for line := range strings.Lines(listing) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		if name, hash, target := fields[0], fields[1], fields[2]; target == "" {
			refs[Ref(name)] = Hash(hash)
		} else if err := replaceFile(w.inGitDir(name), []byte("ref: "+target+"\n"), 0o644); err != nil {
			return err
		}
	}
	for name, tip := range opts.Branches {
		refs[BranchRef(name)] = tip
	}

	packed := []byte("# pack-refs with: sorted \n")
	var tips []Hash
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		packed = fmt.Appendf(packed, "%s %s\n", refs[ref], ref)
		if ref.hasPrefix("refs/heads/") {
			tips = append(tips, refs[ref])
		}
	}
	if err := w.pin(ctx, opts.Commit, slices.Compact(slices.Sorted(slices.Values(tips)))); err != nil {
		return err
	}
	return replaceFile(w.inGitDir("packed-refs"), packed, 0o644)
}

// pin moves only the refs that changed, which is usually none.
func (w *Worktree) pin(ctx context.Context, commit Hash, tips []Hash) error {
	head, branches := w.pins()
	before, err := w.pinned(ctx)
	if err != nil {
		return err
	}
	var updates []RefUpdate
	if before.head != commit {
		updates = append(updates, RefUpdate{Ref: head, New: commit, Force: true})
	}
	if len(tips) > 0 && !slices.Equal(before.tips, tips) {
		all, err := w.repo.CommitTree(ctx, CommitOptions{Tree: tips[0], Parents: tips, Message: "The branches that a job borrows\n", Scratch: true})
		if err != nil {
			return err
		}
		updates = append(updates, RefUpdate{Ref: branches, New: all, Force: true})
	}
	if err := w.repo.clearLocksOn(head, branches); err != nil {
		return err
	}
	if err := w.repo.UpdateRefs(ctx, updates...); err != nil || !w.repo.collectingGarbage() {
		return err
	}
	for _, update := range updates {
		if err := w.repo.ProtectFromPrune(ctx, update.New); err != nil {
			return errors.Join(err, w.unpin(ctx))
		}
	}
	return nil
}

// pinnedCommits are the user's commits that a worktree borrows.
type pinnedCommits struct {
	head Hash
	tips []Hash
}

func (p pinnedCommits) all() []Hash {
	if p.head == "" {
		return p.tips
	}
	return append([]Hash{p.head}, p.tips...)
}

func (w *Worktree) pinned(ctx context.Context) (commits pinnedCommits, err error) {
	head, branches := w.pins()
	if commits.head, err = w.repo.ReadRef(ctx, head); err != nil {
		return commits, err
	}
	all, err := w.repo.ReadRef(ctx, branches)
	if err != nil || all == "" {
		return commits, err
	}
	commit, err := w.repo.ReadCommit(ctx, all)
	if errors.Is(err, ErrNotFound) {
		return commits, nil
	}
	commits.tips = commit.Parents
	return commits, err
}

func (w *Worktree) unpin(ctx context.Context) error {
	head, branches := w.pins()
	if err := w.repo.clearLocksOn(head, branches); err != nil {
		return err
	}
	return w.repo.UpdateRefs(ctx, RefUpdate{Ref: head, Force: true}, RefUpdate{Ref: branches, Force: true})
}

// clearLocksOn is ClearLocks for single refs, which avoids the search.
func (r *Repository) clearLocksOn(refs ...Ref) (err error) {
	for _, ref := range refs {
		err = errors.Join(err, clearStaleLock(r.refPath(ref)+".lock", lockGrace))
	}
	return err
}
