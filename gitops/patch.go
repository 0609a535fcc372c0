package gitops

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
)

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
	c.size = c.size + size
}
