package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/entries"
)

// Merged is the outcome of a merge.
type Merged struct {
	// Tree holds conflict markers if there are Conflicts.
	Tree Hash
	// Conflicts are sorted paths. The merge is clean if there are none.
	Conflicts []string
	// Settled are the lists, such as a changelog, in which git alone finds a conflict.
	// They are merged in Tree, and are not among the Conflicts.
	Settled []string
	// GitTree is the tree as git alone leaves it.
	GitTree Hash
}

// Merge merges two commits without a checkout, and moves no ref. It settles the
// conflicts that [entries.Merge] can. The .gitattributes files that apply are those
// of ours. The paths in union keep the lines of both sides and never conflict,
// unless an attribute says otherwise.
func (r *Repository) Merge(ctx context.Context, ours, theirs Hash, union ...string) (Merged, error) {
	merged, err := r.mergeTree(ctx, ours, theirs, union)
	if err != nil {
		return Merged{}, err
	}
	return r.settle(ctx, merged, entries.Merge, contentConflict)
}

// mergeTree is git's own merge. Git's union of a list can repeat a heading, and drop a
// line that two entries share, so it also finds the files in which that hides a conflict.
func (r *Repository) mergeTree(ctx context.Context, ours, theirs Hash, union []string) (treeMerge, error) {
	// Before 2.41, git reads attributes only from the directory that it runs in.
	dir, err := os.MkdirTemp("", "scrum-merge-")
	if err != nil {
		return treeMerge{}, fmt.Errorf("create a directory for the merge: %w", err)
	}
	defer os.RemoveAll(dir)
	if err := r.copyAttributes(ctx, dir, ours, theirs); err != nil {
		return treeMerge{}, fmt.Errorf("merge %s into %s: %w", theirs.Short(), ours.Short(), err)
	}
	attributes := filepath.Join(dir, ".scrum-attributes")
	rules := ""
	for _, name := range union {
		rules += "/" + name + " merge=union\n"
	}
	if err := os.WriteFile(attributes, []byte(rules), 0o600); err != nil {
		return treeMerge{}, err
	}
	cmd := r.gitIsolated(dir, "merge-tree", "--write-tree", "-z", "--end-of-options", string(ours), string(theirs))
	cmd.config = append(cmd.config, "core.attributesFile="+attributes)
	cmd.env = append(cmd.env, "GIT_ATTR_SOURCE="+string(ours))
	withoutUnion := cmd
	withoutUnion.config = append(slices.Clip(cmd.config), "merge.union.driver=false")
	strict, err := runMergeTree(ctx, withoutUnion)
	if err != nil || len(strict.conflicts) == 0 {
		return strict, err
	}
	merged, err := runMergeTree(ctx, cmd)
	merged.united = strict.conflicts
	for name := range merged.conflicts {
		delete(merged.united, name)
	}
	return merged, err
}

func runMergeTree(ctx context.Context, cmd command) (treeMerge, error) {
	out, err := cmd.text(ctx)
	tree, rest, _ := strings.Cut(out, "\x00")
	switch {
	case err == nil:
		return treeMerge{tree: Hash(tree)}, nil
	case exited(err, 1) && isID(tree): // A bad name exits 1 too.
		if conflicts := parseConflicts(strings.Split(rest, "\x00")); len(conflicts) > 0 {
			return treeMerge{tree: Hash(tree), conflicts: conflicts}, nil
		}
	}
	return treeMerge{}, err
}

// copyAttributes writes into dir those .gitattributes files of ours that can affect
// the merge: the ones above a path where the two sides differ.
func (r *Repository) copyAttributes(ctx context.Context, dir string, ours, theirs Hash) error {
	changes, err := r.Changes(ctx, ours, theirs)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	seen := map[string]bool{}
	for _, change := range changes {
		for parent := path.Dir(change.Path); !seen[parent]; parent = path.Dir(parent) {
			seen[parent] = true
			if err := r.copyFile(ctx, root, ours, path.Join(parent, ".gitattributes")); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyFile writes a file of a commit below root, if the commit has one there.
func (r *Repository) copyFile(ctx context.Context, root *os.Root, commit Hash, name string) error {
	entry, err := r.Entry(ctx, commit, name)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if !entry.Mode.regular() {
		return nil
	}
	blob, err := r.objects.get(ctx, queryContents, string(entry.Hash))
	if err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	return root.WriteFile(name, blob.content, 0o600)
}

// Revert undoes, on top of onto, what a commit changed against its first
// parent. It settles the conflicts that [entries.Revert] can, and moves no ref.
func (r *Repository) Revert(ctx context.Context, onto, merge Hash) (Merged, error) {
	undone, err := r.ReadCommit(ctx, merge)
	if err != nil {
		return Merged{}, err
	}
	if len(undone.Parents) == 0 {
		return Merged{}, fmt.Errorf("revert %s: the commit has no parent", merge.Short())
	}
	// Two children of the merge have it as their merge base, which merge-tree
	// cannot be told before 2.40.
	var sides [2]Hash
	for i, source := range []Hash{onto, undone.Parents[0]} {
		sides[i], err = r.CommitTree(ctx, CommitOptions{Tree: source, Parents: []Hash{merge}, Message: "Revert\n", Scratch: true})
		if err != nil {
			return Merged{}, err
		}
	}
	merged, err := r.mergeTree(ctx, sides[0], sides[1], nil)
	if err != nil {
		return Merged{}, err
	}
	return r.settle(ctx, merged, entries.Revert, contentConflict, deletionConflict)
}
