package gitops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Mode is the kind of a tree's entry, numbered as git does.
type Mode uint32

// The kinds of entry. The zero Mode means that there is none.
const (
	File       Mode = 0o100644
	Executable Mode = 0o100755
	Symlink    Mode = 0o120000
	Submodule  Mode = 0o160000
	Directory  Mode = 0o040000
)

func (m Mode) regular() bool { return m == File || m == Executable }

// Entry is what a tree holds at a path. The zero Entry means that there is none.
type Entry struct {
	Mode Mode
	Hash Hash
}

// Entry returns what a commit or tree holds at a path, or ErrNotFound. It
// follows no symbolic link. The path "." is the tree itself.
func (r *Repository) Entry(ctx context.Context, treeish Hash, name string) (Entry, error) {
	entry, err := r.rootEntry(ctx, treeish)
	if err != nil || path.Clean(name) == "." {
		return entry, err
	}
	for part := range strings.SplitSeq(path.Clean(name), "/") {
		entries, err := r.children(ctx, entry)
		if err != nil {
			return Entry{}, err
		}
		entry = entries[part]
		if entry == (Entry{}) {
			return Entry{}, fmt.Errorf("%s in %s: %w", name, treeish.Short(), ErrNotFound)
		}
	}
	return entry, nil
}

// List returns the sorted paths of all files and symbolic links in a commit or
// tree. Submodules are left out.
func (r *Repository) List(ctx context.Context, treeish Hash) ([]string, error) {
	records, err := r.git("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", string(treeish)).listed(ctx)
	if err != nil {
		return nil, markNotFound(err)
	}
	var paths []string
	for _, record := range records {
		if about, name, _ := strings.Cut(record, "\t"); strings.Contains(about, " blob ") {
			paths = append(paths, name)
		}
	}
	return paths, nil
}

func (r *Repository) rootEntry(ctx context.Context, treeish Hash) (Entry, error) {
	tree, err := r.objects.get(ctx, queryInfo, string(treeish)+"^{tree}")
	if err != nil {
		return Entry{}, err
	}
	return Entry{Mode: Directory, Hash: tree.hash}, nil
}

// children returns a directory's entries by name. Anything else has none.
func (r *Repository) children(ctx context.Context, parent Entry) (map[string]Entry, error) {
	if parent.Mode != Directory {
		return map[string]Entry{}, nil
	}
	return decode(ctx, r.objects, parent.Hash, plumbing.TreeObject, parseTree)
}

// emptyTree is the tree without entries. Git can read it without storing it,
// but fsck wants it stored once a commit names it.
const emptyTree Hash = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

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
	before, err := r.rootEntry(ctx, cmp.Or(from, emptyTree))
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

// appendChanges adds what differs at and below one path, either side of which may be
// a directory.
func (r *Repository) appendChanges(ctx context.Context, changes []Change, at Change) ([]Change, error) {
	if at.Old == at.New {
		return changes, nil
	}
	if change := (Change{at.Path, unlessDir(at.Old), unlessDir(at.New)}); change.Old != change.New {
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

func unlessDir(entry Entry) Entry {
	if entry.Mode == Directory {
		return Entry{}
	}
	return entry
}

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
