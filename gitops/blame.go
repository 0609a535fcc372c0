package gitops

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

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
