package gitops

import (
	"bufio"
	"context"
	"fmt"
	"math"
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
	// With --only-matching, git would leave out a text that overlaps another.
	cmd := r.git("grep", "--fixed-strings", "--text", "-h", "--no-color", "--no-line-number",
		"--no-column", "--no-recurse-submodules", "-f", "-", string(commit), "--")
	found := map[string]bool{}
	err := cmd.withLines(texts).stream(ctx, func(out *bufio.Reader) error {
		lines := bufio.NewScanner(out)
		lines.Buffer(nil, math.MaxInt)
		for lines.Scan() {
			line := lines.Text()
			for _, text := range texts {
				found[text] = found[text] || strings.Contains(line, text)
			}
		}
		return lines.Err()
	})
	if err != nil && !exited(err, 1) {
		return nil, fmt.Errorf("search %s: %w", commit, err)
	}
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !found[text] }), nil
}
