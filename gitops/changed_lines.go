package gitops

import (
	"bufio"
	"context"

	"github.com/scrum-cli/scrum/internal/immutable"
)

// ChangedLine is a line, with its ending, that a commit adds to a text file or removes from it.
type ChangedLine struct {
	Path, Text string
	Added      bool
}

// maxPathspecs keeps a command line short.
const maxPathspecs = 500

// ChangedLines visits the lines that the commits of a range change, other than its
// merges. It covers at least the given files, and detects no renames.
func (r *Repository) ChangedLines(ctx context.Context, commits Range, paths []string, visit func(ChangedLine)) error {
	nodes, err := r.revList(ctx, commits)
	if err != nil || len(nodes) == 0 {
		return err
	}
	args := []string{"--stdin", "--root", "--patch", "--unified=0", "--no-renames", "--"}
	if len(paths) <= maxPathspecs {
		args = append(args, paths...)
	}
	hashes := immutable.Map(nodes, func(node commitNode) string { return string(node.commit) })
	return r.diffTree(args...).withLines(hashes).stream(ctx, func(out *bufio.Reader) error {
		return scanDiff(out, func(line diffLine) {
			if line.mode.regular() {
				visit(ChangedLine{Path: line.path, Text: line.text, Added: line.added})
			}
		})
	})
}
