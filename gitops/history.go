package gitops

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
)

// Range is the commits that To reaches and From does not. An empty From means
// all that To reaches.
type Range struct {
	From, To Hash
}

// IsAncestor reports whether descendant is or reaches ancestor. A commit that
// is not in the repository is ErrNotFound.
func (r *Repository) IsAncestor(ctx context.Context, ancestor, descendant Hash) (bool, error) {
	err := r.git("merge-base", "--is-ancestor", "--end-of-options", string(ancestor), string(descendant)).run(ctx)
	if exited(err, 1) {
		return false, nil
	}
	return err == nil, markNotFound(err)
}

// NotIn returns the set of those commits that tip neither is nor reaches. The
// commits are full ids, and one that is not in the repository is ErrNotFound.
// It starts one process, and none if there are no commits.
func (r *Repository) NotIn(ctx context.Context, tip Hash, commits ...Hash) (map[Hash]bool, error) {
	outside := map[Hash]bool{}
	if len(commits) == 0 {
		return outside, nil
	}
	for _, commit := range commits {
		if !isID(commit) {
			return nil, fmt.Errorf("commit %q: %w", commit, ErrNotFound)
		}
	}
	out, err := r.git("rev-list", "--stdin", "--end-of-options", "^"+string(tip), "--").withLines(revisions(commits, nil)).text(ctx)
	if err != nil {
		return nil, markNotFound(err)
	}
	for _, commit := range splitHashes(out) {
		if slices.Contains(commits, commit) {
			outside[commit] = true
		}
	}
	return outside, nil
}

// MergeBase returns the best common ancestor of two commits, or ErrNotFound if
// they are unrelated.
func (r *Repository) MergeBase(ctx context.Context, a, b Hash) (Hash, error) {
	base, err := r.git("merge-base", "--end-of-options", string(a), string(b)).text(ctx)
	if exited(err, 1) {
		return "", fmt.Errorf("common ancestor of %s and %s: %w", a.Short(), b.Short(), ErrNotFound)
	}
	return Hash(base), markNotFound(err)
}

// Commits returns the commits of a range, oldest first and each after its parents.
func (r *Repository) Commits(ctx context.Context, opts Range) ([]Commit, error) {
	if commits, ok := r.linearRange(ctx, opts); ok {
		return commits, nil
	}
	nodes, err := r.revList(ctx, opts)
	if err != nil {
		return nil, err
	}
	commits := make([]Commit, len(nodes))
	for i, node := range nodes {
		if commits[i], err = r.ReadCommit(ctx, node.commit); err != nil {
			return nil, err
		}
	}
	return commits, nil
}

// linearRange returns the range if it is a few commits without a merge, as most
// stories are. It starts no process.
func (r *Repository) linearRange(ctx context.Context, opts Range) (commits []Commit, ok bool) {
	const few = 16
	for at := opts.To; len(commits) < few; {
		commit, err := r.ReadCommit(ctx, at)
		if err != nil || len(commit.Parents) != 1 {
			break
		}
		commits = slices.Insert(commits, 0, commit)
		at = commit.Parents[0]
		if at == opts.From {
			return commits, true
		}
	}
	return nil, false
}

// commitNode is a commit and those of its parents that this clone has.
type commitNode struct {
	commit  Hash
	parents []Hash
}

func (r *Repository) revList(ctx context.Context, opts Range) ([]commitNode, error) {
	cmd := r.git("rev-list", "--parents", "--date-order", "--reverse", "--end-of-options", string(opts.To))
	if opts.From != "" {
		cmd.args = append(cmd.args, "^"+string(opts.From))
	}
	cmd.args = append(cmd.args, "--")
	out, err := cmd.text(ctx)
	if err != nil {
		return nil, markNotFound(err)
	}
	var nodes []commitNode
	for line := range strings.Lines(out) {
		hashes := splitHashes(line)
		nodes = append(nodes, commitNode{commit: hashes[0], parents: hashes[1:]})
	}
	return nodes, nil
}

// Touched returns the commits up to commit that changed a file, newest first,
// without merges, and following it back through renames.
func (r *Repository) Touched(ctx context.Context, commit Hash, path string) ([]Hash, error) {
	cmd := r.git("log", "--follow", "--no-merges", "--date-order", "--no-show-signature", "--format=%H", "--encoding=UTF-8",
		"--end-of-options", string(commit), "--", path)
	cmd.config = []string{"log.showRoot=true"}
	cmd.env = slices.Clone(literalPaths)
	out, err := cmd.text(ctx)
	return splitHashes(out), markNotFound(err)
}

func splitHashes(text string) []Hash {
	return immutable.Map(strings.Fields(text), func(id string) Hash { return Hash(id) })
}

// Shallow reports whether the clone's history is cut off.
func (r *Repository) Shallow(ctx context.Context) (bool, error) {
	answer, err := r.git("rev-parse", "--is-shallow-repository").text(ctx)
	return answer == "true", err
}

// CommitsBeyond returns the commits that tip reaches and none of the others does,
// newest first. Any of the others that this clone lacks is ignored.
func (r *Repository) CommitsBeyond(ctx context.Context, tip Hash, others []Hash) ([]Hash, error) {
	// With --missing, a partial clone does not try to fetch what it lacks.
	cmd := r.git("rev-list", "--missing=allow-any", "--ignore-missing", "--stdin")
	out, err := cmd.withLines(revisions([]Hash{tip}, others)).text(ctx)
	return splitHashes(out), err
}

// Origin is the commit that last changed a line, and the line's position in it.
type Origin struct {
	// Commit is empty for a line that is not committed.
	Commit Hash
	Path   string
	Line   int
}

// BlameCheckout traces a line, counted from 1, of a file as it is in the user's
// checkout, edits included. A file that git does not track, and a line past its
// end, are ErrNotFound.
func (r *Repository) BlameCheckout(ctx context.Context, path string, line int) (Origin, error) {
	out, err := r.blame(line, "--", path).text(ctx)
	if stderrHas(err, "Cannot lstat", "cannot stat", "unsupported file type") {
		err = ErrNotFound
	}
	if err != nil {
		return Origin{}, markNotFound(err)
	}
	var origin Origin
	if _, err := fmt.Sscan(out, &origin.Commit, &origin.Line); err != nil {
		return Origin{}, fmt.Errorf("read git's blame of %s: %w", path, err)
	}
	if origin.Commit == zeroHash {
		origin.Commit = ""
	}
	_, rest, _ := strings.Cut(out, "\nfilename ")
	origin.Path, _, _ = strings.Cut(rest, "\n")
	if strings.HasPrefix(origin.Path, `"`) {
		origin.Path, err = strconv.Unquote(origin.Path)
	}
	return origin, err
}

// Blame returns the commit that last changed a line, counted from 1, of a file
// as it is in commit. No such file or line is ErrNotFound.
func (r *Repository) Blame(ctx context.Context, commit Hash, path string, line int) (Hash, error) {
	// Blame has no --end-of-options.
	start, err := r.Resolve(ctx, string(commit))
	if err != nil {
		return "", err
	}
	if line < 1 {
		return "", fmt.Errorf("line %d of %s: %w", line, path, ErrNotFound)
	}
	out, err := r.blame(line, string(start), "--", path).text(ctx)
	hash, _, _ := strings.Cut(out, " ")
	return Hash(hash), markNotFound(err)
}

func (r *Repository) blame(line int, args ...string) command {
	return r.git(append([]string{"blame", "--porcelain", "--no-textconv", "--no-ignore-revs-file", fmt.Sprintf("-L%d,%d", line, line)}, args...)...)
}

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
