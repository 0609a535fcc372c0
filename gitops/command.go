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
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/scrum-cli/scrum/internal/credentials"
)

// baseConfig applies to every command: writes are durable, and nothing is left
// running in the background.
var baseConfig = []string{"core.fsync=objects,reference", "gc.auto=0", "maintenance.auto=false", "core.fsmonitor=false"}

var baseEnv = []string{"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1"}

// locationVariables point git at one particular checkout. They are set when
// scrum is started from a hook or an alias.
var locationVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE",
}

// Environ returns the process's environment without the variables that would lead
// git from a worktree back to the user's checkout, and without the named ones.
func Environ(without ...string) []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(locationVariables, name) || slices.Contains(without, name)
	})
}

// command is one run of git. Every git process is built here.
type command struct {
	dir    string
	args   []string
	config []string
	env    []string
	stdin  io.Reader
	// hold is a locked file that git keeps open, so that the lock lasts while
	// git runs, even if this program is killed.
	hold *os.File
	// unset are the variables to take out of the environment.
	unset []string
}

func git(dir string, args ...string) command {
	return command{dir: dir, args: args}
}

// withLines returns the command with the lines as its stdin.
func (c command) withLines(lines []string) command {
	c.stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	return c
}

func (c command) build(ctx context.Context) *exec.Cmd {
	c = c.separateHooksFromCredentials()
	var args []string
	for _, setting := range slices.Concat(baseConfig, c.config) {
		args = append(args, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(args, c.args...)...)
	cmd.Dir = c.dir
	cmd.Env = slices.Concat(Environ(c.unset...), baseEnv, c.env)
	cmd.Stdin = c.stdin
	if c.hold != nil {
		cmd.ExtraFiles = []*os.File{c.hold}
	}
	// A session of its own keeps the terminal's Ctrl-C from git in mid-write,
	// and TERM lets it remove its lock files.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// bytes runs the command and returns its stdout, also when it fails.
func (c command) bytes(ctx context.Context) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := c.build(ctx)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := c.wrapError(ctx, cmd.Run(), &stderr)
	return stdout.Bytes(), err
}

// stream runs the command and hands its stdout to read, which either reads to
// the end or returns an error. That error ends git, and is returned.
func (c command) stream(ctx context.Context, read func(*bufio.Reader) error) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	var stderr bytes.Buffer
	cmd := c.build(running)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return c.wrapError(ctx, err, &stderr)
	}
	if err := read(bufio.NewReader(stdout)); err != nil {
		stop()
		_ = cmd.Wait()
		return cmp.Or(ctx.Err(), err)
	}
	return c.wrapError(ctx, cmd.Wait(), &stderr)
}

// wrapError converts the process's exit status to the caller's error.
func (c command) wrapError(ctx context.Context, err error, stderr *bytes.Buffer) error {
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &Error{Args: c.args, Exit: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	}
	return fmt.Errorf("git %s: %w", c.args[0], err)
}

// text runs the command and returns its stdout without the last newline.
func (c command) text(ctx context.Context) (string, error) {
	out, err := c.bytes(ctx)
	return strings.TrimSuffix(string(out), "\n"), err
}

// runForWarning runs the command, and reports whether it succeeded with a warning.
func (c command) runForWarning(ctx context.Context) (bool, error) {
	var stderr bytes.Buffer
	cmd := c.build(ctx)
	cmd.Stderr = &stderr
	err := c.wrapError(ctx, cmd.Run(), &stderr)
	return err == nil && stderr.Len() > 0, err
}

func (c command) run(ctx context.Context) error {
	_, err := c.bytes(ctx)
	return err
}

// listed runs a command that prints entries which end in NUL.
func (c command) listed(ctx context.Context) ([]string, error) {
	out, err := c.bytes(ctx)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

// networkCommands may have to log in: the first four to a remote, and the
// others to fetch an object that a partial clone lacks.
var networkCommands = []string{
	"fetch", "push", "ls-remote", "lfs",
	"blame", "cat-file", "diff", "diff-tree", "grep", "log", "ls-tree", "merge-tree", "pack-objects", "rev-list",
}

// noConfiguredHooks turns off the hooks that a newer git finds in its
// configuration, which noHooks does not reach.
var noConfiguredHooks = []string{
	"hook.reference-transaction.enabled=false", "hook.post-checkout.enabled=false", "hook.post-index-change.enabled=false",
}

// separateHooksFromCredentials returns the command with its hooks off, or else without the credentials.
// A credential helper may read them, and a hook must not: hooks are
// often the project's own code.
func (c command) separateHooksFromCredentials() command {
	if slices.Contains(c.config, noHooks) || slices.Contains(networkCommands, c.args[0]) {
		c.config = slices.Concat(c.config, []string{noHooks}, noConfiguredHooks)
	} else {
		c.unset = credentials.Variables()
	}
	return c
}

func hasCredentials() bool {
	return slices.ContainsFunc(credentials.Variables(), func(name string) bool { return os.Getenv(name) != "" })
}

// ErrNotFound means that the repository has no such object, revision or path.
var ErrNotFound = errors.New("not found")

// Error is a git command that exited with a failure.
type Error struct {
	Args   []string
	Exit   int
	Stderr string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: exit %d", e.Args[0], e.Exit)
	}
	return fmt.Sprintf("git %s: %s", e.Args[0], e.Stderr)
}

// exited reports whether err is git ending with that code.
func exited(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Exit == code
}

// stderrHas reports whether err is git failing with one of the phrases. Every
// command runs in the C locale, so they are never translated.
func stderrHas(err error, phrases ...string) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && containsAny(failure.Stderr, phrases...)
}

// errorText returns git's stderr on one line, for quoting in a message.
func errorText(err error) string {
	if failure, ok := errors.AsType[*Error](err); ok && failure.Stderr != "" {
		return strings.Join(strings.Fields(failure.Stderr), " ")
	}
	return err.Error()
}

// markNotFound maps git's various "not found" messages to ErrNotFound.
func markNotFound(err error) error {
	if stderrHas(err, "Not a valid", "not a valid", "bad object", "bad revision", "not a tree object", "no such path", "has only") {
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	return err
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
