package gitops

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// literalPaths makes git treat paths literally, never as patterns.
var literalPaths = []string{"GIT_LITERAL_PATHSPECS=1", "GIT_GLOB_PATHSPECS=0", "GIT_NOGLOB_PATHSPECS=0", "GIT_ICASE_PATHSPECS=0"}

// diffTree builds a diff that reads the same for every user. The plumbing command
// ignores most of their settings, and outside the checkout it finds no attribute
// that could hide a file.
func (r *Repository) diffTree(args ...string) command {
	cmd := r.gitIsolated(r.gitDir, append([]string{"diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=none"}, args...)...)
	cmd.config = []string{"core.quotePath=true", "core.attributesFile=" + os.DevNull, "diff.suppressBlankEmpty=false"}
	cmd.env = slices.Concat(cmd.env, literalPaths, []string{"GIT_DIFF_OPTS=", "GIT_ATTR_NOSYSTEM=1"})
	return cmd
}

// between returns the last arguments of a diff of two commits or trees.
func between(from, to Hash, paths []string) []string {
	return append([]string{"--end-of-options", string(cmp.Or(from, emptyTree)), string(to), "--"}, paths...)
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

// Hunks returns the changes to text files between two commits or trees, without
// context or rename detection. Paths, if given, narrow it to those files or
// directories.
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
	nodes, err := r.revList(ctx, commits)
	if err != nil || len(nodes) == 0 {
		return nil, err
	}
	// A combined diff ignores --text, so a merge is compared with each parent.
	var pairs strings.Builder
	parents := map[Hash]int{}
	hashes := make([]Hash, len(nodes))
	for i, node := range nodes {
		hashes[i] = node.commit
		parents[node.commit] = len(node.parents)
		if len(node.parents) == 0 {
			fmt.Fprintln(&pairs, node.commit)
		}
		for _, parent := range node.parents {
			fmt.Fprintln(&pairs, node.commit, parent)
		}
	}
	cmd := r.diffTree("--stdin", "--root", "--patch", "--unified=0", "--text", "--find-renames")
	cmd.stdin = strings.NewReader(pairs.String())
	var merged mergeLineCounts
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

// mergeLineCounts counts, for one merge at a time, against how many of its parents
// each line is new.
type mergeLineCounts struct {
	commit Hash
	lines  map[linePosition]int
}

type linePosition struct {
	path   string
	number int
}

func (c *mergeLineCounts) count(line diffLine) int {
	if c.commit != line.commit {
		c.commit, c.lines = line.commit, map[linePosition]int{}
	}
	place := linePosition{line.path, line.number}
	c.lines[place]++
	return c.lines[place]
}

// diffLine is a line that a diff adds or removes, and where it does so.
type diffLine struct {
	commit             Hash
	path               string
	mode               Mode
	oldStart, newStart int
	// first is set on the first line of a hunk.
	first bool
	added bool
	// number is the line number of an added line in the new file.
	number int
	text   string
}

var (
	hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)
	modeHeader = regexp.MustCompile(`^(?:index \S+|(?:new|new file|deleted file) mode) ([0-7]{6})$`)
)

// scanDiff visits the changed lines of a diff that has no context.
func scanDiff(diff *bufio.Reader, visit func(diffLine)) error {
	var at diffLine
	for {
		header, err := diff.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		header = strings.TrimSuffix(header, "\n")
		if hunk := hunkHeader.FindStringSubmatch(header); hunk != nil {
			at.oldStart, _ = strconv.Atoi(hunk[1])
			at.newStart, _ = strconv.Atoi(hunk[3])
			// The header leaves out a length of one line.
			removed, _ := strconv.Atoi(cmp.Or(hunk[2], "1"))
			added, _ := strconv.Atoi(cmp.Or(hunk[4], "1"))
			if err := scanHunk(diff, at, removed, added, visit); err != nil {
				return fmt.Errorf("read the diff of %s: %w", at.path, err)
			}
			continue
		}
		at.readHeader(header)
	}
}

func (at *diffLine) readHeader(header string) {
	if mode := modeHeader.FindStringSubmatch(header); mode != nil {
		number, _ := strconv.ParseUint(mode[1], 8, 32)
		at.mode = Mode(number)
	} else if isID(header) {
		at.commit = Hash(header)
	} else if (strings.HasPrefix(header, "--- ") || strings.HasPrefix(header, "+++ ")) && header[4:] != "/dev/null" {
		at.path = diffPath(header[4:])
	}
}

// diffPath undoes the "a/" or "b/" before a name, the tab after one that has a
// space, and the C quoting of one with special characters.
func diffPath(name string) string {
	name = strings.TrimSuffix(name, "\t")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	_, name, _ = strings.Cut(name, "/")
	return name
}

// scanHunk relies on the header's counts, since a changed line can look like any header.
func scanHunk(diff *bufio.Reader, line diffLine, removed, added int, visit func(diffLine)) error {
	for i := range removed + added {
		text, err := diff.ReadString('\n')
		if err != nil {
			return err
		}
		// "\ No newline at end of file"
		if next, _ := diff.Peek(1); string(next) == `\` {
			text = strings.TrimSuffix(text, "\n")
			if _, err := diff.ReadString('\n'); err != nil {
				return err
			}
		}
		line.first = i == 0
		line.added = i >= removed
		line.number = line.newStart + i - removed
		line.text = text[1:]
		visit(line)
	}
	return nil
}

// PatchOptions says which diff to show.
type PatchOptions struct {
	// From and To are commits or trees. An empty From is the empty tree.
	From, To Hash
	// Paths are files or directories, never patterns. None means everything.
	Paths []string
	// Stat asks for one line per file instead of the changed lines.
	Stat bool
	// Limit is the most bytes to return. Zero means no limit.
	Limit int
}

var errPatchFull = errors.New("the patch reached its limit")

// Patch returns a diff for people and prompts, with renames detected. One that
// is over the limit is cut, after a whole line if one fits.
func (r *Repository) Patch(ctx context.Context, opts PatchOptions) (text string, truncated bool, err error) {
	start, known := r.patches.get(opts)
	if !known || !start.satisfies(opts.Limit) {
		if start, err = r.readPatch(ctx, opts); err != nil {
			return "", false, err
		}
		r.patches.put(opts, start)
	}
	text, truncated = start.truncate(opts.Limit)
	return text, truncated, nil
}

// patchPrefix is as much of a patch as was read.
type patchPrefix struct {
	text string
	more bool
}

func (p patchPrefix) satisfies(limit int) bool { return !p.more || 0 < limit && limit <= len(p.text) }

func (p patchPrefix) truncate(limit int) (text string, truncated bool) {
	if limit <= 0 || !p.more && len(p.text) <= limit {
		return p.text, false
	}
	text = p.text[:limit]
	if end := strings.LastIndexByte(text, '\n'); end >= 0 {
		return text[:end+1], true
	}
	return strings.ToValidUTF8(text, ""), true
}

func (r *Repository) readPatch(ctx context.Context, opts PatchOptions) (patchPrefix, error) {
	format := []string{"--find-renames", "--patch"}
	if opts.Stat {
		format = []string{"--find-renames", "--stat=1000", "--stat-graph-width=20"}
	}
	cmd := r.diffTree(append(format, between(opts.From, opts.To, opts.Paths)...)...)
	cmd.config = append(cmd.config, "core.quotePath=false")
	var patch strings.Builder
	err := cmd.stream(ctx, func(out *bufio.Reader) error {
		if opts.Limit <= 0 {
			_, err := io.Copy(&patch, out)
			return err
		}
		if _, err := io.Copy(&patch, io.LimitReader(out, int64(opts.Limit))); err != nil {
			return err
		}
		if more, _ := out.Peek(1); len(more) > 0 {
			return errPatchFull
		}
		return nil
	})
	if errors.Is(err, errPatchFull) {
		return patchPrefix{text: patch.String(), more: true}, nil
	}
	return patchPrefix{text: patch.String()}, markNotFound(err)
}

// patchCacheSize is in bytes.
const patchCacheSize = 2 << 20

// patchCache holds recent patches, since many readers want the same one. It is
// cleared when it is full.
type patchCache struct {
	mu      sync.Mutex
	patches map[string]patchPrefix
	size    int
}

// key leaves out the limit, since a longer prefix of a patch contains the shorter ones.
func (opts PatchOptions) key() string {
	opts.Limit = 0
	return fmt.Sprintf("%#v", opts)
}

func (c *patchCache) get(opts PatchOptions) (patchPrefix, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	patch, ok := c.patches[opts.key()]
	return patch, ok
}

func (c *patchCache) put(opts PatchOptions, patch patchPrefix) {
	key := opts.key()
	size := len(key) + len(patch.text)
	// Only a diff between two object ids is immutable.
	if size > patchCacheSize || !isID(opts.From) || !isID(opts.To) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.patches == nil || c.size+size > patchCacheSize {
		c.patches, c.size = map[string]patchPrefix{}, 0
	}
	c.patches[key] = patch
	c.size += size
}
