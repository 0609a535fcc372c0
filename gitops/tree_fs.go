package gitops

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Files returns a commit or tree as a read-only file system, which is also an
// fs.ReadFileFS, ReadDirFS, StatFS and ReadLinkFS. Contents are as stored: no filter
// runs. Symbolic links are followed within the tree, and one that leads out of it is
// fs.ErrNotExist. A submodule is an empty directory.
func (r *Repository) Files(ctx context.Context, treeish Hash) fs.FS {
	return treeFS{ctx: ctx, repo: r, treeish: treeish}
}

type treeFS struct {
	ctx     context.Context
	repo    *Repository
	treeish Hash
}

// maxSymlinks is how many symbolic links one lookup follows, as on Linux.
const maxSymlinks = 40

// find returns the entry at a path, through the links on the way, and through
// a link at the end too if followLast is set.
func (t treeFS) find(name string, followLast bool) (Entry, error) {
	if !fs.ValidPath(name) {
		return Entry{}, fs.ErrInvalid
	}
	root, err := t.repo.rootEntry(t.ctx, t.treeish)
	if err != nil {
		return Entry{}, err
	}
	trail, rest := []Entry{root}, strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		part := rest[0]
		rest = rest[1:]
		if trail, err = t.step(trail, part); err != nil {
			return Entry{}, err
		}
		last := trail[len(trail)-1]
		if last.Mode != Symlink || len(rest) == 0 && !followLast {
			continue
		}
		links++
		if links > maxSymlinks {
			return Entry{}, syscall.ELOOP
		}
		target, err := t.content(last)
		if err != nil {
			return Entry{}, err
		}
		if path.IsAbs(string(target)) {
			return Entry{}, fs.ErrNotExist
		}
		trail, rest = trail[:len(trail)-1], append(strings.Split(string(target), "/"), rest...)
	}
	return trail[len(trail)-1], nil
}

// step moves by one part of a path. The trail leads from the root to the current entry.
func (t treeFS) step(trail []Entry, part string) ([]Entry, error) {
	switch {
	case part == "" || part == ".":
		return trail, nil
	case part == ".." && len(trail) > 1:
		return trail[:len(trail)-1], nil
	}
	entries, err := t.repo.children(t.ctx, trail[len(trail)-1])
	if err != nil {
		return nil, err
	}
	entry, ok := entries[part]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return append(trail, entry), nil
}

func (t treeFS) content(entry Entry) ([]byte, error) {
	if entry.Mode.fileMode().IsDir() {
		return nil, syscall.EISDIR
	}
	blob, err := t.repo.objects.get(t.ctx, queryContents, string(entry.Hash))
	return blob.content, err
}

// lookup finds a path and reads something from it, with errors as io/fs has them.
func lookup[T any](t treeFS, op, name string, followLast bool, read func(treeNode) (T, error)) (result T, err error) {
	entry, err := t.find(name, followLast)
	if err == nil {
		result, err = read(treeNode{tree: t, name: path.Base(name), entry: entry})
	}
	if err != nil {
		return result, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return result, nil
}

func (t treeFS) Open(name string) (fs.File, error) {
	return lookup(t, "open", name, true, treeNode.open)
}

func (t treeFS) ReadFile(name string) ([]byte, error) {
	return lookup(t, "read", name, true, func(n treeNode) ([]byte, error) { return t.content(n.entry) })
}

func (t treeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return lookup(t, "readdir", name, true, treeNode.list)
}

func (t treeFS) Stat(name string) (fs.FileInfo, error) {
	return lookup(t, "stat", name, true, treeNode.Info)
}

func (t treeFS) Lstat(name string) (fs.FileInfo, error) {
	return lookup(t, "lstat", name, false, treeNode.Info)
}

func (t treeFS) ReadLink(name string) (string, error) {
	return lookup(t, "readlink", name, false, func(n treeNode) (string, error) {
		if n.entry.Mode != Symlink {
			return "", fs.ErrInvalid
		}
		target, err := t.content(n.entry)
		return string(target), err
	})
}

func (m Mode) fileMode() fs.FileMode {
	switch m {
	case Directory, Submodule:
		return fs.ModeDir | 0o755
	case Symlink:
		return fs.ModeSymlink | 0o777
	}
	return fs.FileMode(m).Perm()
}

// treeNode is an fs.DirEntry, and an fs.FileInfo once Info has read its size.
// Until then it needs no blob, which a partial clone would have to fetch.
type treeNode struct {
	tree  treeFS
	name  string
	entry Entry
	size  int64
}

func (n treeNode) Name() string       { return n.name }
func (n treeNode) Size() int64        { return n.size }
func (n treeNode) Mode() fs.FileMode  { return n.entry.Mode.fileMode() }
func (n treeNode) Type() fs.FileMode  { return n.Mode().Type() }
func (n treeNode) IsDir() bool        { return n.Mode().IsDir() }
func (n treeNode) ModTime() time.Time { return time.Time{} }
func (n treeNode) Sys() any           { return nil }

func (n treeNode) Info() (fs.FileInfo, error) {
	if n.IsDir() {
		return n, nil
	}
	blob, err := n.tree.repo.objects.get(n.tree.ctx, queryInfo, string(n.entry.Hash))
	if err != nil {
		return nil, err
	}
	n.size = blob.size
	return n, nil
}

func (n treeNode) list() ([]fs.DirEntry, error) {
	if !n.IsDir() {
		return nil, syscall.ENOTDIR
	}
	entries, err := n.tree.repo.children(n.tree.ctx, n.entry)
	var list []fs.DirEntry
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		list = append(list, treeNode{tree: n.tree, name: name, entry: entries[name]})
	}
	return list, err
}

func (n treeNode) open() (fs.File, error) {
	if n.IsDir() {
		entries, err := n.list()
		if err != nil {
			return nil, err
		}
		return &openDir{node: n, unread: entries}, nil
	}
	content, err := n.tree.content(n.entry)
	if err != nil {
		return nil, err
	}
	return openBlob{Reader: bytes.NewReader(content), node: n}, nil
}

type openBlob struct {
	*bytes.Reader
	node treeNode
}

func (f openBlob) Stat() (fs.FileInfo, error) { return f.node.Info() }
func (f openBlob) Close() error               { return nil }

type openDir struct {
	node   treeNode
	unread []fs.DirEntry
}

func (f *openDir) Stat() (fs.FileInfo, error) { return f.node, nil }
func (f *openDir) Read([]byte) (int, error)   { return 0, syscall.EISDIR }
func (f *openDir) Close() error               { return nil }

func (f *openDir) ReadDir(count int) ([]fs.DirEntry, error) {
	if count > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(f.unread) {
		count = len(f.unread)
	}
	entries := f.unread[:count:count]
	f.unread = f.unread[count:]
	return entries, nil
}
