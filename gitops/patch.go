package gitops

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
)

// PatchOptions says which diff to show.
type PatchOptions struct {
	// From and To are commits or trees. An empty From is the empty tree.
	From, To Hash
	// Paths are files or folders, never patterns. None means everything.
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
	if known, ok := r.patches.get(opts); ok {
		return known.text, known.truncated, nil
	}
	if text, truncated, err = r.patch(ctx, opts); err == nil {
		r.patches.put(opts, cachedPatch{text, truncated})
	}
	return text, truncated, err
}

func (r *Repository) patch(ctx context.Context, opts PatchOptions) (text string, truncated bool, err error) {
	format := []string{"--find-renames", "--patch"}
	if opts.Stat {
		format = []string{"--find-renames", "--stat=1000", "--stat-graph-width=20"}
	}
	cmd := r.diffTree(append(format, between(opts.From, opts.To, opts.Paths)...)...)
	cmd.config = append(cmd.config, "core.quotePath=false")
	var patch strings.Builder
	err = cmd.stream(ctx, func(out *bufio.Reader) error {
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
	text = patch.String()
	if !errors.Is(err, errPatchFull) {
		return text, false, markNotFound(err)
	}
	if end := strings.LastIndexByte(text, '\n'); end >= 0 {
		return text[:end+1], true, nil
	}
	return strings.ToValidUTF8(text, ""), true, nil
}
