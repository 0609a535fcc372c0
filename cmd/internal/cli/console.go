package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/scrum-cli/scrum/cmd/internal/board"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
)

// console is the three streams. What is written to them cannot control a terminal.
type console struct {
	stdin          *bufio.Reader
	stdout, stderr io.Writer
	// interactive means that a person can be asked.
	interactive bool
	// drawable means that the board may be shown, if the user is there to steer it.
	drawable bool
	screen   *screen
	// colours is stdout if that is a terminal to colour, and otherwise nil.
	colours io.Writer
	// binary is stdout, unfiltered, if that is a pipe or a file, and otherwise nil.
	binary io.Writer
}

func newConsole(ctx context.Context, stdin, stdout, stderr *os.File) console {
	screen := &screen{ctx: ctx, in: stdin, out: stderr}
	capable := term.IsTerminal(int(stdout.Fd())) && cmp.Or(os.Getenv("TERM"), "dumb") != "dumb"
	c := console{
		stdin: bufio.NewReader(stdin), stdout: plain{results{stdout, screen}}, stderr: plain{screen}, screen: screen,
		interactive: inForeground(stdin) && term.IsTerminal(int(stderr.Fd())),
		drawable:    capable && os.Getenv("SCRUM_BOARD") != "off",
	}
	if capable && board.UseColor() {
		c.colours = stdout
	}
	if !term.IsTerminal(int(stdout.Fd())) {
		c.binary = stdout
	}
	return c
}

// inForeground is false for a job started with "&", which reading the terminal would suspend.
func inForeground(stdin *os.File) bool {
	group, err := unix.IoctlGetInt(int(stdin.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// plain drops the characters that could control a terminal, which agents' text may contain.
type plain struct{ to io.Writer }

func (p plain) Write(text []byte) (int, error) {
	_, err := p.to.Write(bytes.Map(func(r rune) rune {
		if view.IsControl(r) {
			return -1
		}
		return r
	}, text))
	return len(text), err
}

func (c console) printJSON(value any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return c.printEncoded(encoded.String())
}

// printEncoded prints JSON, whose encoder escapes only ASCII's control characters.
func (c console) printEncoded(encoded string) error {
	var safe strings.Builder
	for _, r := range encoded {
		if view.IsControl(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(c.stdout, safe.String())
	return err
}

// printLines prints a transcript or a diff, in colour at a terminal.
func (c console) printLines(lines []view.Line) error {
	var text strings.Builder
	for _, line := range lines {
		if c.colours != nil {
			line.Text = board.Paint(line)
		}
		text.WriteString(line.Text + "\n")
	}
	_, err := io.WriteString(cmp.Or(c.colours, c.stdout), text.String())
	return err
}

// ask returns the line that the user types, or "" at the end of input or on a signal.
func (c console) ask(ctx context.Context, prompt string) string {
	defer c.screen.reserve()()
	fmt.Fprint(c.stderr, prompt)
	typed := make(chan string, 1)
	go func() {
		line, _ := c.stdin.ReadString('\n')
		typed <- line
	}()
	select {
	case line := <-typed:
		return strings.TrimSpace(line)
	case <-ctx.Done():
		fmt.Fprintln(c.stderr)
		return ""
	}
}

// readInput reads a file, or stdin for "-", up to one byte past the limit.
func (c console) readInput(name string, limit int64) ([]byte, error) {
	var input io.Reader = c.stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	return io.ReadAll(io.LimitReader(input, limit+1))
}

// readText is readInput for text as people save it, and refuses more than the limit.
func (c console) readText(name string, limit int64) (string, error) {
	data, err := c.readInput(name, limit)
	if int64(len(data)) > limit {
		return "", fmt.Errorf("%s is too long, at over %d bytes: shorten it", name, limit)
	}
	return text.Normalize(data), err
}

func (c console) printJSONLine(value any) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.printEncoded(string(line) + "\n")
}

// boardDelay keeps the board from flashing up for a driver that stops at once.
const boardDelay = 300 * time.Millisecond

// screen shares a terminal between the board and plain lines. It is stderr: it
// holds lines back while the board is up, so the scrollback ends as it would without one.
type screen struct {
	// ctx ends the board, which outlives the calls that show it.
	ctx     context.Context
	in, out *os.File

	mu       sync.Mutex
	up       *showing
	buffered bytes.Buffer
	// reserved and disabled keep the board hidden: during questions, and permanently.
	reserved int
	disabled bool
}

type showing struct {
	sprint  sprints.ID
	dismiss context.CancelFunc
	done    chan struct{}
}

func (s *screen) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.up != nil {
		return s.buffered.Write(text)
	}
	return s.out.Write(text)
}

// show puts a sprint's board up, unless it is, and returns at once.
func (s *screen) show(id sprints.ID, run func(context.Context, board.Options) (board.Exit, error)) {
	if up := s.showing(); up != nil && up.sprint != id {
		s.hide()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.up != nil || s.reserved > 0 || s.disabled || s.ctx.Err() != nil || !inForeground(s.in) {
		return
	}
	wanted, dismiss := context.WithCancel(s.ctx)
	s.up = &showing{sprint: id, dismiss: dismiss, done: make(chan struct{})}
	go func() {
		defer dismiss()
		select {
		case <-wanted.Done():
		case <-time.After(boardDelay):
		}
		// Taking the keyboard would suspend a job that was meanwhile sent to the background.
		if wanted.Err() != nil || !inForeground(s.in) {
			s.release(board.Dismissed, nil)
			return
		}
		s.release(run(s.ctx, board.Options{In: s.in, Out: s.out, Driving: true, Dismiss: wanted.Done()}))
	}()
}

// release gives the terminal back to plain lines.
func (s *screen) release(exit board.Exit, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.buffered.WriteTo(s.out)
	close(s.up.done)
	s.up = nil
	s.disabled = exit == board.Quit || exit == board.Interrupted || err != nil
	switch {
	case s.ctx.Err() != nil:
	case err != nil:
		fmt.Fprintf(plain{s.out}, "The board failed, and the sprint goes on without it: %v\n", err)
	case exit == board.Quit:
		fmt.Fprintln(s.out, "The sprint goes on. Ctrl-C stops it, and `scrum watch` in another terminal shows the board.")
	case exit == board.Interrupted:
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
	case exit == board.Suspended:
		_ = syscall.Kill(0, syscall.SIGTSTP)
	}
}

func (s *screen) showing() *showing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.up
}

// hide returns when the board is down. The next event may put it up again.
func (s *screen) hide() {
	if up := s.showing(); up != nil {
		up.dismiss()
		<-up.done
	}
}

// reserve keeps the board down until the function that it returns is called.
func (s *screen) reserve() (free func()) {
	count := func(by int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reserved += by
	}
	count(+1)
	s.hide()
	return func() { count(-1) }
}

// results is stdout. A write to it hides the board first.
type results struct {
	to     io.Writer
	screen *screen
}

func (r results) Write(text []byte) (int, error) {
	r.screen.hide()
	return r.to.Write(text)
}
