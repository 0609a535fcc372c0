package gitops

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
)

// processPool holds long-lived processes of one git command, which answer request
// after request on their stdin, since starting git costs more than most of what it
// is asked.
type processPool struct {
	command command
	// commonDir is the repository's, and lifetime, if set, how long a process is reused.
	commonDir string
	lifetime  time.Duration
	// withFile gives each process an unlinked temporary file, as its descriptor 3.
	withFile bool

	// slots has an element for each process that is in use.
	slots chan struct{}

	mu     sync.Mutex
	idle   []*pooledProcess
	closed bool
}

// writerLifetime limits a writing git to one burst of work, since it reads its
// settings, and the time that it puts in a reflog, only once.
const writerLifetime = time.Second

// maxProcesses bounds the processes of one command. Further requests wait.
const maxProcesses = 4

func (r *Repository) processPool(cmd command, lifetime time.Duration) *processPool {
	return &processPool{command: cmd, commonDir: r.CommonDir, lifetime: lifetime, slots: make(chan struct{}, maxProcesses)}
}

// use calls exchange with a process, which it starts if needed. An error from
// exchange ends the process, and git's own error, if any, is returned instead.
func (pool *processPool) use(ctx context.Context, exchange func(*pooledProcess) error) error {
	select {
	case pool.slots <- struct{}{}:
		defer func() { <-pool.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for ctx.Err() == nil {
		p, err := pool.take()
		if err != nil {
			return err
		}
		p.answered = false
		p.stderr.forget()
		cancelKill := context.AfterFunc(ctx, p.kill)
		if err = exchange(p); cancelKill() && err == nil {
			pool.put(p)
			return nil
		}
		died := p.end()
		// A reused process that gave no answer may have died while it was idle.
		if again := p.used && !p.answered || pool.stale(p); err == nil || !again {
			return cmp.Or(ctx.Err(), died, err)
		}
	}
	return ctx.Err()
}

func (pool *processPool) take() (p *pooledProcess, err error) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if pool.closed {
		return nil, errors.New("the repository is closed")
	}
	packTimes := pool.packTimes()
	for len(pool.idle) > 0 {
		p, pool.idle = pool.idle[len(pool.idle)-1], pool.idle[:len(pool.idle)-1]
		if p.packTimes == packTimes && (pool.lifetime == 0 || time.Since(p.started) < pool.lifetime) {
			return p, nil
		}
		_ = p.end()
	}
	if p, err = pool.start(); err != nil {
		return nil, fmt.Errorf("start git %s: %w", pool.command.args[0], err)
	}
	p.packTimes = packTimes
	return p, nil
}

// packTimes is when refs and objects were last packed. A git that keeps running
// through a repack assumes that the objects of deleted packs exist, and misses a new
// packed-refs of the same size and second.
type packTimes struct{ refs, objects time.Time }

func (pool *processPool) packTimes() packTimes {
	return packTimes{changeTime(filepath.Join(pool.commonDir, "packed-refs")), changeTime(filepath.Join(pool.commonDir, "objects", "pack"))}
}

// stale reports whether the process may have answered from an outdated cache.
func (pool *processPool) stale(p *pooledProcess) bool {
	return p.used && p.packTimes != pool.packTimes()
}

func (pool *processPool) put(p *pooledProcess) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if pool.closed {
		_ = p.end()
		return
	}
	p.used = true
	pool.idle = append(pool.idle, p)
}

// close ends the idle processes now, and the others when they have answered.
func (pool *processPool) close() {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for _, p := range pool.idle {
		_ = p.end()
	}
	pool.idle, pool.closed = nil, true
}

// pooledProcess is a running git. It ends when its stdin closes, so it cannot
// outlive this program.
type pooledProcess struct {
	command   command
	cmd       *exec.Cmd
	kill      context.CancelFunc
	started   time.Time
	packTimes packTimes
	// used means that it has been used before.
	used bool
	file *os.File

	stdin    io.WriteCloser
	stdout   io.ReadCloser
	answers  *bufio.Reader
	answered bool
	stderr   stderrBuffer
}

func (pool *processPool) start() (_ *pooledProcess, err error) {
	ctx, kill := context.WithCancel(context.Background())
	p := &pooledProcess{command: pool.command, cmd: pool.command.build(ctx), kill: kill, started: time.Now()}
	p.cmd.Stderr = &p.stderr
	defer func() {
		if err != nil {
			kill()
			_ = p.file.Close()
		}
	}()
	if pool.withFile {
		if p.file, err = os.CreateTemp("", "scrum-"); err != nil {
			return nil, err
		}
		_ = os.Remove(p.file.Name())
		p.cmd.ExtraFiles = []*os.File{p.file}
	}
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if p.stdout, err = p.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	p.answers = bufio.NewReaderSize(p.stdout, 64<<10)
	return p, p.cmd.Start()
}

// ask sends a request, and returns the first line of the answer.
func (p *pooledProcess) ask(request string) (string, error) {
	if _, err := io.WriteString(p.stdin, request); err != nil {
		return "", err
	}
	line, err := p.answers.ReadString('\n')
	if err != nil {
		return "", err
	}
	p.answered = true
	return line[:len(line)-1], nil
}

// end closes the pipes, waits for the process and returns why it failed, if it did.
func (p *pooledProcess) end() error {
	defer p.kill()
	_, _, _ = p.stdin.Close(), p.stdout.Close(), p.file.Close()
	return p.command.wrapError(context.Background(), p.cmd.Wait(), &p.stderr.text)
}

// stderrBuffer is a process's stderr since its last request.
type stderrBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *stderrBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *stderrBuffer) forget() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text.Reset()
}
