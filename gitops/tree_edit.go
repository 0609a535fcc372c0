package gitops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Edit is one change to a tree.
type Edit struct {
	Path string
	// Content becomes a plain file, unless Entry or Remove is set.
	Content []byte
	// Entry puts an object that exists already at the path.
	Entry Entry
	// Remove takes away a file or a whole directory, if there is one.
	Remove bool
}

// EditTree applies the edits, in order, to a commit's tree or a tree, and returns
// the new tree. An empty treeish is the empty tree. A file is replaced where an edit
// needs a directory, and the reverse. A directory that is left empty is removed. No
// filter or attribute applies. It reads only the directories on the edits' paths,
// and starts at most one process.
func (r *Repository) EditTree(ctx context.Context, treeish Hash, edits []Edit) (Hash, error) {
	entry, err := r.rootEntry(ctx, cmp.Or(treeish, emptyTree))
	if err != nil {
		return "", err
	}
	root := &editNode{entry: entry}
	for _, edit := range edits {
		if err := edit.validate(); err != nil {
			return "", err
		}
		if err := r.applyEdit(ctx, root, strings.Split(edit.Path, "/"), edit); err != nil {
			return "", fmt.Errorf("edit %s: %w", edit.Path, err)
		}
	}
	pack := objectPack{}
	entry = root.write(pack)
	if entry.Hash == emptyTree {
		pack.add(memoryObject(plumbing.TreeObject, nil))
	}
	if err := r.store(ctx, pack); err != nil {
		return "", err
	}
	return entry.Hash, nil
}

func (e Edit) validate() error {
	for part := range strings.SplitSeq(e.Path, "/") {
		if part == "" || part == "." || part == ".." || strings.ContainsRune(part, 0) || namesGitDir(part) {
			return fmt.Errorf("invalid path %q: it must be relative, without .., .git or NUL", e.Path)
		}
	}
	known := slices.Contains([]Mode{File, Executable, Symlink, Submodule, Directory}, e.Entry.Mode)
	if e.Entry != (Entry{}) && (!known || !isID(e.Entry.Hash)) {
		return fmt.Errorf("edit %s: invalid tree entry with mode %o and object %q", e.Path, e.Entry.Mode, e.Entry.Hash)
	}
	return nil
}

// namesGitDir also knows the other spellings that git refuses to check out.
func namesGitDir(name string) bool {
	name = strings.ToLower(strings.TrimRight(name, ". "))
	return name == ".git" || name == "git~1"
}

// editNode is a path in a tree that is being edited.
type editNode struct {
	// entry is what is stored there, which is out of date once either of the
	// other fields is set.
	entry    Entry
	blob     *plumbing.MemoryObject
	children map[string]*editNode
}

// applyEdit makes the edit at the path given by parts, relative to node.
func (r *Repository) applyEdit(ctx context.Context, node *editNode, parts []string, edit Edit) error {
	if node.children == nil {
		if edit.Remove && node.entry.Mode != Directory {
			return nil
		}
		entries, err := r.children(ctx, node.entry)
		if err != nil {
			return err
		}
		node.blob = nil
		node.children = make(map[string]*editNode, len(entries))
		for name, entry := range entries {
			node.children[name] = &editNode{entry: entry}
		}
	}
	name := parts[0]
	switch {
	case len(parts) > 1:
		if node.children[name] == nil {
			node.children[name] = &editNode{}
		}
		return r.applyEdit(ctx, node.children[name], parts[1:], edit)
	case edit.Remove:
		delete(node.children, name)
	case edit.Entry != Entry{}:
		node.children[name] = &editNode{entry: edit.Entry}
	default:
		node.children[name] = &editNode{blob: memoryObject(plumbing.BlobObject, edit.Content)}
	}
	return nil
}

// write adds what is new at and below the node to the pack, and returns its entry.
func (n *editNode) write(pack objectPack) Entry {
	if n.blob != nil {
		return Entry{Mode: File, Hash: pack.add(n.blob)}
	}
	if n.children == nil {
		return n.entry
	}
	entries := map[string]Entry{}
	for name, child := range n.children {
		if entry := child.write(pack); entry != (Entry{}) && entry.Hash != emptyTree {
			entries[name] = entry
		}
	}
	tree := encodeTree(entries)
	entry := Entry{Mode: Directory, Hash: hashOf(tree.Hash())}
	if entry != n.entry && entry.Hash != emptyTree {
		pack.add(tree)
	}
	return entry
}
