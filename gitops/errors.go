package gitops

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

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
