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

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/scrum-cli/scrum/cmd/internal/board"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/internal/text"
)

// console is the three streams. What is written to them cannot steer a terminal.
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
}

func newConsole(ctx context.Context, stdin, stdout, stderr *os.File) console {
	screen := &screen{ctx: ctx, in: stdin, out: stderr}
	capable := term.IsTerminal(int(stdout.Fd())) && cmp.Or(os.Getenv("TERM"), "dumb") != "dumb"
	c := console{
		stdin: bufio.NewReader(stdin), stdout: plain{results{stdout, screen}}, stderr: plain{screen}, screen: screen,
		interactive: inForeground(stdin) && term.IsTerminal(int(stderr.Fd())),
		drawable:    capable && os.Getenv("SCRUM_BOARD") != "off",
	}
	if capable && board.Colourful() {
		c.colours = stdout
	}
	return c
}

// inForeground is false for a job started with "&", which reading the terminal would suspend.
func inForeground(stdin *os.File) bool {
	group, err := unix.IoctlGetInt(int(stdin.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// plain drops the characters that could steer a terminal, which agents' text may hold.
type plain struct{ to io.Writer }

func (p plain) Write(text []byte) (int, error) {
	_, err := p.to.Write(bytes.Map(func(r rune) rune {
		if view.Steers(r) {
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
		if view.Steers(r) {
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
