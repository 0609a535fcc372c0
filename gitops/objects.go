package gitops

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// objectStore reads objects through one long-lived `git cat-file`. Unlike
// go-git's own storage, that follows a repack, alternates and promisor remotes.
type objectStore struct {
	dir string
	// turn is a mutex that a waiter can give up on. It guards the fields below.
	turn    chan struct{}
	process *catFile
	closed  bool
}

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

func newObjectStore(dir string) *objectStore {
	return &objectStore{dir: dir, turn: make(chan struct{}, 1)}
}

// decode reads the named object into one of go-git's types. An object of
// another type is ErrNotFound.
func (s *objectStore) decode(ctx context.Context, name string, into object.Object) error {
	raw, err := s.get(ctx, queryContents, name)
	if err != nil {
		return err
	}
	if raw.kind != into.Type().String() {
		return fmt.Errorf("%s %s: %w", into.Type(), name, ErrNotFound)
	}
	if err := into.Decode(memoryObject(into.Type(), raw.content)); err != nil {
		return fmt.Errorf("decode %s %s: %w", raw.kind, raw.hash, err)
	}
	return nil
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
func (s *objectStore) get(ctx context.Context, query objectQuery, name string) (rawObject, error) {
	if strings.ContainsAny(name, "\x00\r\n") {
		return rawObject{}, fmt.Errorf("object %q: %w", name, ErrNotFound)
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return rawObject{}, ctx.Err()
	}
	if s.closed {
		return rawObject{}, errors.New("read from a repository that is closed")
	}
	raw, err := s.ask(ctx, query, name)
	if err != nil && s.process == nil {
		// The process may have been dead since long before this query.
		return s.ask(ctx, query, name)
	}
	return raw, err
}

// ask puts one query to the process, which it starts if need be and drops if
// it breaks.
func (s *objectStore) ask(ctx context.Context, query objectQuery, name string) (raw rawObject, err error) {
	if ctx.Err() != nil {
		return raw, ctx.Err()
	}
	if s.process == nil {
		if s.process, err = startCatFile(s.dir); err != nil {
			return raw, fmt.Errorf("start git cat-file: %w", err)
		}
	}
	spare := context.AfterFunc(ctx, s.process.kill)
	raw, err = s.process.exchange(query, name)
	if spare() && (err == nil || errors.Is(err, ErrNotFound)) {
		return raw, err
	}
	died := s.process.end()
	s.process = nil
	return rawObject{}, cmp.Or(ctx.Err(), died, err)
}

func (s *objectStore) close() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.process != nil {
		_ = s.process.end()
	}
	s.process, s.closed = nil, true
}

// catFile is a running `git cat-file`. It ends when its stdin closes, so it
// cannot outlive this program.
type catFile struct {
	command command
	cmd     *exec.Cmd
	kill    context.CancelFunc
	stdin   io.WriteCloser
	stdout  io.ReadCloser
	answers *bufio.Reader
	stderr  bytes.Buffer
}

func startCatFile(dir string) (_ *catFile, err error) {
	ctx, kill := context.WithCancel(context.Background())
	p := &catFile{command: git(dir, "cat-file", "--batch-command"), kill: kill}
	p.cmd = p.command.build(ctx)
	p.cmd.Stderr = &p.stderr
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if p.stdout, err = p.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	p.answers = bufio.NewReaderSize(p.stdout, 64<<10)
	return p, nil
}

func (p *catFile) exchange(query objectQuery, name string) (raw rawObject, err error) {
	if _, err := fmt.Fprintf(p.stdin, "%s %s\n", query, name); err != nil {
		return raw, err
	}
	header, err := p.answers.ReadString('\n')
	if err != nil {
		return raw, err
	}
	if strings.HasSuffix(header, " missing\n") || strings.HasSuffix(header, " ambiguous\n") || strings.HasSuffix(header, " submodule\n") {
		return raw, fmt.Errorf("object %s: %w", name, ErrNotFound)
	}
	if _, err := fmt.Sscan(header, &raw.hash, &raw.kind, &raw.size); err != nil {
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

// end closes the pipes, waits for the process and returns why it failed, if it did.
func (p *catFile) end() error {
	defer p.kill()
	_ = p.stdin.Close()
	_ = p.stdout.Close()
	return p.command.outcome(context.Background(), p.cmd.Wait(), &p.stderr)
}

func memoryObject(kind plumbing.ObjectType, content []byte) *plumbing.MemoryObject {
	obj := &plumbing.MemoryObject{}
	obj.SetType(kind)
	_, _ = obj.Write(content) // Writing to memory cannot fail.
	return obj
}

func hashOf(id plumbing.Hash) Hash { return Hash(id.String()) }
