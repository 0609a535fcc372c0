package gitops

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Grep returns those of the texts that occur in a file of the commit's tree.
// Each is one line, not empty, and taken literally. They reach git on its
// stdin, so no process list or error message shows them.
func (r *Repository) Grep(ctx context.Context, commit Hash, texts []string) ([]string, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	cmd := r.git("grep", "--fixed-strings", "--text", "--only-matching", "-h", "--no-color", "--no-line-number",
		"--no-column", "--no-recurse-submodules", "-f", "-", string(commit), "--")
	cmd.stdin = strings.NewReader(strings.Join(texts, "\n") + "\n")
	out, err := cmd.text(ctx)
	if err != nil && !exited(err, 1) {
		return nil, fmt.Errorf("search %s: %w", commit, err)
	}
	// Of two texts that match at one place, git prints only the longer.
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !strings.Contains(out, text) }), nil
}
