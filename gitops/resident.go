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

// residents are runs of one git command that answer request after request on
// their stdin, since starting git costs more than most of what it is asked.
type residents struct {
	command command
	// commonDir is the repository's, and lifetime, if set, how long a process serves.
	commonDir string
	lifetime  time.Duration
	// withFile gives each process a nameless file, as its descriptor 3.
	withFile bool

	// seats has an element for each process that is in use.
	seats chan struct{}

	mu     sync.Mutex
	idle   []*resident
	closed bool
}

// writerLifetime keeps a git that writes to one burst of work, since it reads
// its settings, and the time that it puts in a reflog, only once.
const writerLifetime = time.Second

// mostResidents bounds the processes of one command. Further requests wait.
const mostResidents = 4

func (r *Repository) residents(cmd command, lifetime time.Duration) *residents {
	return &residents{command: cmd, commonDir: r.CommonDir, lifetime: lifetime, seats: make(chan struct{}, mostResidents)}
}

// use lends talk a process, which it starts if need be. An error from talk
// ends the process, and git's own reason for failing then takes its place.
func (r *residents) use(ctx context.Context, talk func(*resident) error) error {
	select {
	case r.seats <- struct{}{}:
		defer func() { <-r.seats }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for ctx.Err() == nil {
		p, err := r.take()
		if err != nil {
			return err
		}
		p.answered = false
		p.stderr.forget()
		callOffKill := context.AfterFunc(ctx, p.kill)
		if err = talk(p); callOffKill() && err == nil {
			r.put(p)
			return nil
		}
		died := p.end()
		// A reused process that said nothing may have died while it was idle.
		if again := p.used && !p.answered || r.stale(p); err == nil || !again {
			return cmp.Or(ctx.Err(), died, err)
		}
	}
	return ctx.Err()
}

func (r *residents) take() (p *resident, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, errors.New("the repository is closed")
	}
	packing := r.packing()
	for len(r.idle) > 0 {
		p, r.idle = r.idle[len(r.idle)-1], r.idle[:len(r.idle)-1]
		if p.packing == packing && (r.lifetime == 0 || time.Since(p.began) < r.lifetime) {
			return p, nil
		}
		_ = p.end()
	}
	if p, err = r.start(); err != nil {
		return nil, fmt.Errorf("start git %s: %w", r.command.args[0], err)
	}
	p.packing = packing
	return p, nil
}

// packing is when refs and objects were last packed. A git that runs across
// that takes for granted the objects of packs that are gone, and misses a new
// packed-refs of the same size and second.
type packing struct{ refs, objects time.Time }

func (r *residents) packing() packing {
	return packing{changeTime(filepath.Join(r.commonDir, "packed-refs")), changeTime(filepath.Join(r.commonDir, "objects", "pack"))}
}

// stale reports whether the process may have answered from what it remembers.
func (r *residents) stale(p *resident) bool { return p.used && p.packing != r.packing() }

func (r *residents) put(p *resident) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		_ = p.end()
		return
	}
	p.used, r.idle = true, append(r.idle, p)
}

// close ends the idle processes now, and the others when they have answered.
func (r *residents) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.idle {
		_ = p.end()
	}
	r.idle, r.closed = nil, true
}

// resident is a running git. It ends when its stdin closes, so it cannot
// outlive this program.
type resident struct {
	command command
	cmd     *exec.Cmd
	kill    context.CancelFunc
	began   time.Time
	packing packing
	// used means that it has served before.
	used bool
	file *os.File

	stdin    io.WriteCloser
	stdout   io.ReadCloser
	answers  *bufio.Reader
	answered bool
	stderr   complaints
}

func (r *residents) start() (_ *resident, err error) {
	ctx, kill := context.WithCancel(context.Background())
	p := &resident{command: r.command, cmd: r.command.build(ctx), kill: kill, began: time.Now()}
	p.cmd.Stderr = &p.stderr
	defer func() {
		if err != nil {
			kill()
			_ = p.file.Close()
		}
	}()
	if r.withFile {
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
func (p *resident) ask(request string) (string, error) {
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
func (p *resident) end() error {
	defer p.kill()
	_, _, _ = p.stdin.Close(), p.stdout.Close(), p.file.Close()
	return p.command.outcome(context.Background(), p.cmd.Wait(), &p.stderr.text)
}

// complaints is a process's stderr since its last request.
type complaints struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (c *complaints) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.text.Write(p)
}

func (c *complaints) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text.Reset()
}
