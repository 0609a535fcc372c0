package gitops

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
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
