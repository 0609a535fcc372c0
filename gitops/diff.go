package gitops

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
)

// literalPaths makes git take a path for a path, never for a pattern.
var literalPaths = []string{"GIT_LITERAL_PATHSPECS=1", "GIT_GLOB_PATHSPECS=0", "GIT_NOGLOB_PATHSPECS=0", "GIT_ICASE_PATHSPECS=0"}

// diffTree builds a diff that reads the same for every user. The plumbing
// command ignores most of their settings, and run apart from the checkout it
// finds no attribute that could hide a file.
func (r *Repository) diffTree(args ...string) command {
	cmd := r.gitApart(r.gitDir, append([]string{"diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=none"}, args...)...)
	cmd.config = []string{"core.quotePath=true", "core.attributesFile=" + os.DevNull, "diff.suppressBlankEmpty=false"}
	cmd.env = slices.Concat(cmd.env, literalPaths, []string{"GIT_DIFF_OPTS=", "GIT_ATTR_NOSYSTEM=1"})
	return cmd
}

// between ends the arguments of a diff of two commits or trees.
func between(from, to Hash, paths []string) []string {
	return append([]string{"--end-of-options", string(orEmptyTree(from)), string(to), "--"}, paths...)
}

// Hunk is a run of changed lines, each with its line ending. The starts count
// from 1; a side without lines starts at the line before the change, as in the
// header of a unified diff.
type Hunk struct {
	Path     string
	OldStart int
	Old      []string
	NewStart int
	New      []string
}

// Hunks returns the changes to text files between two commits or trees,
// without context or rename detection. Paths, if given, narrow it to those
// files or folders.
func (r *Repository) Hunks(ctx context.Context, from, to Hash, paths ...string) ([]Hunk, error) {
	var hunks []Hunk
	cmd := r.diffTree(append([]string{"--patch", "--unified=0", "--no-renames"}, between(from, to, paths)...)...)
	err := cmd.stream(ctx, func(out *bufio.Reader) error {
		return scanDiff(out, func(line diffLine) {
			if !line.mode.regular() {
				return
			}
			if line.first {
				hunks = append(hunks, Hunk{Path: line.path, OldStart: line.oldStart, NewStart: line.newStart})
			}
			if hunk := &hunks[len(hunks)-1]; line.added {
				hunk.New = append(hunk.New, line.text)
			} else {
				hunk.Old = append(hunk.Old, line.text)
			}
		})
	})
	return hunks, markNotFound(err)
}

// AddedLines visits each line that a commit of the range adds, oldest commit
// first, with its number in that commit and without its line ending. A merge
// adds only the lines that none of its parents had, and a rename only those
// that it changes. Every file is read as text, so that neither an attribute nor
// a NUL byte hides a line. It returns the commits of the range, in that order.
func (r *Repository) AddedLines(ctx context.Context, commits Range, visit func(commit Hash, path string, line int, text string)) ([]Hash, error) {
	lineages, err := r.lineages(ctx, commits)
	if err != nil || len(lineages) == 0 {
		return nil, err
	}
	// A combined diff ignores --text, so a merge is compared with each parent.
	var pairs strings.Builder
	parents := map[Hash]int{}
	hashes := make([]Hash, len(lineages))
	for i, lineage := range lineages {
		hashes[i], parents[lineage.commit] = lineage.commit, len(lineage.parents)
		if len(lineage.parents) == 0 {
			fmt.Fprintln(&pairs, lineage.commit)
		}
		for _, parent := range lineage.parents {
			fmt.Fprintln(&pairs, lineage.commit, parent)
		}
	}
	cmd := r.diffTree("--stdin", "--root", "--patch", "--unified=0", "--text", "--find-renames")
	cmd.stdin = strings.NewReader(pairs.String())
	var merged mergeTally
	return hashes, cmd.stream(ctx, func(out *bufio.Reader) error {
		return scanDiff(out, func(line diffLine) {
			if !line.added || line.mode == Submodule {
				return
			}
			if count := parents[line.commit]; count < 2 || merged.count(line) == count {
				visit(line.commit, line.path, line.number, strings.TrimSuffix(strings.TrimSuffix(line.text, "\n"), "\r"))
			}
		})
	})
}

// mergeTally counts, for one merge at a time, against how many of its parents
// each line is new.
type mergeTally struct {
	commit Hash
	lines  map[linePlace]int
}

type linePlace struct {
	path   string
	number int
}

func (t *mergeTally) count(line diffLine) int {
	if t.commit != line.commit {
		t.commit, t.lines = line.commit, map[linePlace]int{}
	}
	place := linePlace{line.path, line.number}
	t.lines[place]++
	return t.lines[place]
}
