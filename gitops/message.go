package gitops

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/scrum-cli/scrum/internal/shell"
)

// MaxMessage is the size, in bytes, of the longest commit message that a hook is shown.
const MaxMessage = 64 << 10

const messageFile = "COMMIT_EDITMSG"

// MessageHookCommand returns a shell command that runs the commit-msg hook, if there is one, on
// the message that [Worktree.WriteMessage] has written. It puts HEAD on a branch, whose name hooks read.
func MessageHookCommand(branch string) string {
	return fmt.Sprintf(`git update-ref %s HEAD && git symbolic-ref HEAD %[1]s && git hook run --ignore-missing commit-msg -- "$(git rev-parse --git-path %s)"`,
		shell.Quote(string(BranchRef(branch))), messageFile)
}

// WriteMessage puts a commit message where `git commit` would, for a hook to read.
func (w *Worktree) WriteMessage(message string) error {
	return replaceFile(w.inGitDir(messageFile), []byte(message), 0o644)
}

// ReadMessage returns that message as the hook left it, up to MaxMessage. It
// follows no link out of the repository.
func (w *Worktree) ReadMessage() (string, error) {
	file, err := os.OpenInRoot(w.gitDir, messageFile)
	if err != nil {
		return "", fmt.Errorf("read the message that the commit-msg hook left: %w", err)
	}
	defer file.Close()
	message, err := io.ReadAll(io.LimitReader(file, MaxMessage))
	return string(message), err
}

// CommitTemplate returns the path in commit.template, or "". A relative one starts at the top of the checkout.
func (r *Repository) CommitTemplate(ctx context.Context) (string, error) {
	return r.git("config", "--type=path", "--default=", "--get", "commit.template").text(ctx)
}

// SignsOff reports whether format.signOff is set.
func (r *Repository) SignsOff(ctx context.Context) (bool, error) {
	return r.configBool(ctx, "format.signOff")
}

// SignOff adds the user's Signed-off-by line to a message that lacks it, if format.signOff is set.
func (r *Repository) SignOff(ctx context.Context, message string) (string, error) {
	if sign, err := r.SignsOff(ctx); err != nil || !sign {
		return message, err
	}
	identity, err := r.git("var", "GIT_COMMITTER_IDENT").text(ctx)
	if err != nil {
		return "", err
	}
	// The date follows the address.
	trailer := "Signed-off-by: " + identity[:strings.LastIndex(identity, ">")+1]
	cmd := r.git("interpret-trailers", "--no-divider", "--if-exists=addIfDifferent", "--trailer", trailer)
	cmd.stdin = strings.NewReader(strings.TrimSpace(message) + "\n")
	signed, err := cmd.text(ctx)
	return signed + "\n", err
}
