package gitops

import (
	"errors"
	"fmt"
	"strings"
)

// ErrUnreachable means that a remote did not answer, and that trying again
// later may work. A push that ends so may still have arrived.
var ErrUnreachable = errors.New("the remote cannot be reached")

// explanation is a sentence for the user that matches a sentinel without
// quoting it.
type explanation struct {
	sentence string
	kind     error
}

func (e *explanation) Error() string { return e.sentence }
func (e *explanation) Unwrap() error { return e.kind }

func explained(kind error, format string, args ...any) error {
	return &explanation{sentence: fmt.Sprintf(format, args...), kind: kind}
}

func refusedLogin(err error) bool {
	return exited(err, 128) && complained(err, "Authentication failed", "could not read Username", "could not read Password",
		"Permission denied (", "Permission to ", "returned error: 401", "returned error: 403", "Repository not found")
}

// explain names the cause of a failed exchange, where git's words show it.
func (m *Remote) explain(err error) error {
	switch {
	case refusedLogin(err):
		return fmt.Errorf("%s refused git's credentials (%s): sign in as someone with access, "+
			"with `gh auth login` and `gh auth setup-git`, or load your key with `ssh-add`", m.Name, lastWords(complaint(err)))
	case complained(err, "Host key verification failed"):
		return fmt.Errorf("ssh does not trust the host of %s: run `git fetch %s` once in a terminal, and check the key that it shows", m.Name, m.Name)
	case complained(err, "does not appear to be a git repository", "' not found"):
		return fmt.Errorf("there is no repository at the address of %s: correct it with `git remote set-url %s <url>`", m.Name, m.Name)
	case complained(err, "unable to access", "Could not read from remote repository", "unable to connect", "RPC failed", "hung up unexpectedly"):
		return explained(ErrUnreachable, "%s cannot be reached (%s): check your network and the remote's address, then try again", m.Name, lastWords(complaint(err)))
	}
	return err
}

// lastWords puts the end of some output on one line of bounded length.
func lastWords(output string) string {
	const most = 600
	line := strings.Join(strings.Fields(output), " ")
	if len(line) <= most {
		return line
	}
	return "…" + strings.ToValidUTF8(line[len(line)-most:], "")
}
