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
	start, known := r.patches.get(opts)
	if !known || !start.fills(opts.Limit) {
		if start, err = r.readPatch(ctx, opts); err != nil {
			return "", false, err
		}
		r.patches.put(opts, start)
	}
	text, truncated = start.within(opts.Limit)
	return text, truncated, nil
}

// patchStart is as much of a patch as was read.
type patchStart struct {
	text string
	more bool
}

func (p patchStart) fills(limit int) bool { return !p.more || 0 < limit && limit <= len(p.text) }

func (p patchStart) within(limit int) (text string, truncated bool) {
	if limit <= 0 || !p.more && len(p.text) <= limit {
		return p.text, false
	}
	text = p.text[:limit]
	if end := strings.LastIndexByte(text, '\n'); end >= 0 {
		return text[:end+1], true
	}
	return strings.ToValidUTF8(text, ""), true
}

func (r *Repository) readPatch(ctx context.Context, opts PatchOptions) (patchStart, error) {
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
		return patchStart{text: patch.String(), more: true}, nil
	}
	return patchStart{text: patch.String()}, markNotFound(err)
}
