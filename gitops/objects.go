package gitops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/memory"
)

// objectStore reads objects through a long-lived `git cat-file`. Unlike
// go-git's own storage, that follows a repack, alternates and promisor remotes.
type objectStore struct{ *processPool }

// rawObject is an object as git holds it. Content is nil if it was not asked for.
type rawObject struct {
	hash    Hash
	kind    string
	size    int64
	content []byte
}

// objectQuery is a command of `git cat-file --batch-command`.
type objectQuery string

const (
	queryInfo     objectQuery = "info"
	queryContents objectQuery = "contents"
)

func (r *Repository) newObjectStore() *objectStore {
	return &objectStore{r.processPool(r.git("cat-file", "--batch-command"), 0)}
}

// decode reads an object and parses it. An object of another kind is ErrNotFound.
func decode[T any](ctx context.Context, s *objectStore, hash Hash, kind plumbing.ObjectType, parse func(rawObject) (T, error)) (parsed T, err error) {
	raw, err := s.get(ctx, queryContents, string(hash))
	if err != nil {
		return parsed, err
	}
	if raw.kind != kind.String() {
		return parsed, fmt.Errorf("%s %s: %w", kind, hash, ErrNotFound)
	}
	if parsed, err = parse(raw); err != nil {
		return parsed, fmt.Errorf("decode %s %s: %w", raw.kind, raw.hash, err)
	}
	return parsed, nil
}

// has reports whether the object is in the repository.
func (s *objectStore) has(ctx context.Context, hash Hash) (bool, error) {
	_, err := s.get(ctx, queryInfo, string(hash))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// get looks up an object by any name that git understands.
func (s *objectStore) get(ctx context.Context, query objectQuery, name string) (raw rawObject, err error) {
	if !strings.ContainsAny(name, "\x00\r\n") {
		err = s.use(ctx, func(p *pooledProcess) (err error) {
			raw, err = readObject(p, query, name)
			return err
		})
	}
	if err == nil && raw.hash == "" {
		err = fmt.Errorf("object %s: %w", strings.Trim(strconv.Quote(name), `"`), ErrNotFound)
	}
	return raw, err
}

// readObject returns the zero object where there is none.
func readObject(p *pooledProcess, query objectQuery, name string) (raw rawObject, err error) {
	header, err := p.ask(string(query) + " " + name + "\n")
	if err != nil || strings.HasSuffix(header, " missing") || strings.HasSuffix(header, " ambiguous") || strings.HasSuffix(header, " submodule") {
		return raw, err
	}
	hash, rest, _ := strings.Cut(header, " ")
	kind, size, _ := strings.Cut(rest, " ")
	raw.hash, raw.kind = Hash(hash), kind
	if raw.size, err = strconv.ParseInt(size, 10, 64); err != nil {
		return raw, fmt.Errorf("read git's answer %q: %w", header, err)
	}
	if query == queryInfo {
		return raw, nil
	}
	withNewline := make([]byte, raw.size+1)
	_, err = io.ReadFull(p.answers, withNewline)
	raw.content = withNewline[:raw.size]
	return raw, err
}

func memoryObject(kind plumbing.ObjectType, content []byte) *plumbing.MemoryObject {
	obj := &plumbing.MemoryObject{}
	obj.SetType(kind)
	_, _ = obj.Write(content) // Writing to memory cannot fail.
	return obj
}

func hashOf(id plumbing.Hash) Hash { return Hash(id.String()) }

// maxLooseObjects is the most objects that are stored as loose files, with a sync
// each. Git's own fetch has the same limit.
const maxLooseObjects = 100

// store writes the objects to the repository.
func (r *Repository) store(ctx context.Context, pack objectPack) error {
	if len(pack) > maxLooseObjects {
		return r.storePacked(ctx, pack)
	}
	pack = maps.Clone(pack)
	maps.DeleteFunc(pack, func(hash Hash, _ *plumbing.MemoryObject) bool { return r.freshen(hash) })
	if len(pack) == 0 {
		return nil
	}
	if objects := slices.Collect(maps.Values(pack)); len(objects) == 1 && objects[0].Type() == plumbing.CommitObject {
		// A running git is quicker, but needs /dev/fd and room in the temporary directory.
		// If it fails, a new process is tried.
		if r.storeCommit(ctx, objects[0]) == nil {
			return nil
		}
	}
	cmd := r.git("unpack-objects", "-q")
	cmd.stdin = pack.encode()
	return cmd.run(ctx)
}

// freshen reports whether the object is already there as a loose file. If so it
// renews the file's time, as git would, so that gc does not treat it as old garbage.
func (r *Repository) freshen(hash Hash) bool {
	return os.Chtimes(r.loosePath(hash), time.Time{}, time.Now()) == nil
}

func (r *Repository) newCommitWriters() *processPool {
	writers := r.processPool(r.git("hash-object", "-w", "-t", "commit", "--no-filters", "--stdin-paths"), writerLifetime)
	writers.withFile = true
	return writers
}

func (r *Repository) storeCommit(ctx context.Context, commit *plumbing.MemoryObject) error {
	return r.commitWriters.use(ctx, func(p *pooledProcess) error {
		content, _ := commit.Reader()
		size, err := io.Copy(io.NewOffsetWriter(p.file, 0), content)
		// On macOS, git shares the descriptor, and leaves it at the end.
		_, seekErr := p.file.Seek(0, io.SeekStart)
		if err := errors.Join(err, seekErr, p.file.Truncate(size)); err != nil {
			return err
		}
		hash, err := p.ask("/dev/fd/3\n")
		if err == nil && hash != commit.Hash().String() {
			err = fmt.Errorf("git stored %s in place of the commit %s", hash, commit.Hash())
		}
		return err
	})
}

// storePacked writes the pack as one file, which `git prune` leaves alone.
func (r *Repository) storePacked(ctx context.Context, pack objectPack) error {
	cmd := r.git("index-pack", "--stdin")
	cmd.stdin = pack.encode()
	return cmd.run(ctx)
}

func (r *Repository) loosePath(hash Hash) string {
	return filepath.Join(r.CommonDir, "objects", string(hash[:2]), string(hash[2:]))
}

// objectPack gathers new objects, so that one git process can store any number
// of them, exactly as they are given.
type objectPack map[Hash]*plumbing.MemoryObject

// add returns the id that the object has once the pack is stored.
func (p objectPack) add(obj *plumbing.MemoryObject) Hash {
	hash := hashOf(obj.Hash())
	p[hash] = obj
	return hash
}

// encode returns the objects as a pack file without deltas. Reading and writing
// memory cannot fail.
func (p objectPack) encode() io.Reader {
	objects := &memory.ObjectStorage{Objects: map[plumbing.Hash]plumbing.EncodedObject{}}
	var ids []plumbing.Hash
	for _, hash := range slices.Sorted(maps.Keys(p)) {
		id := p[hash].Hash()
		objects.Objects[id] = p[hash]
		ids = append(ids, id)
	}
	var pack bytes.Buffer
	_, _ = packfile.NewEncoder(&pack, objects, false).Encode(ids, 0)
	return &pack
}
