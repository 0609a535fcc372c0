package gitops

import (
	"context"
	"strings"
)

// CommitsBeyond returns the commits that tip reaches and none of the others does,
// newest first. An other that this clone lacks is left out.
func (r *Repository) CommitsBeyond(ctx context.Context, tip Hash, others []Hash) ([]Hash, error) {
	// With --missing, a partial clone does not try to fetch what it lacks.
	cmd := r.git("rev-list", "--missing=allow-any", "--ignore-missing", "--stdin")
	cmd.stdin = strings.NewReader(strings.Join(revisions([]Hash{tip}, others), "\n") + "\n")
	out, err := cmd.text(ctx)
	return splitHashes(out), err
}
