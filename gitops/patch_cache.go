package gitops

import (
	"fmt"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

// patchCacheSize is in bytes.
const patchCacheSize = 2 << 20

// patchCache holds recent patches, since many readers want the same one. It
// starts afresh when it is full.
type patchCache struct {
	mu      sync.Mutex
	patches map[string]patchStart
	size    int
}

// key leaves out the limit, since a longer start of a patch holds the shorter ones.
func (opts PatchOptions) key() string {
	opts.Limit = 0
	return fmt.Sprintf("%#v", opts)
}

func (c *patchCache) get(opts PatchOptions) (patchStart, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	patch, ok := c.patches[opts.key()]
	return patch, ok
}

func (c *patchCache) put(opts PatchOptions, patch patchStart) {
	key := opts.key()
	size := len(key) + len(patch.text)
	// Only what two ids name never changes.
	if size > patchCacheSize || !plumbing.IsHash(string(opts.From)) || !plumbing.IsHash(string(opts.To)) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.patches == nil || c.size+size > patchCacheSize {
		c.patches, c.size = map[string]patchStart{}, 0
	}
	c.patches[key], c.size = patch, c.size+size
}
