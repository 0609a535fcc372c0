package gitops

import (
	"context"
	"fmt"
	"strings"
)

// CommitsBeyond returns the commits that tip reaches and none of the others does,
// newest first. An other that this clone lacks is left out.
func (r *Repository) CommitsBeyond(ctx context.Context, tip Hash, others []Hash) ([]Hash, error) {
	var revisions strings.Builder
	fmt.Fprintln(&revisions, tip)
	for _, other := range others {
		fmt.Fprintln(&revisions, "^"+other)
	}
	// With --missing, a partial clone does not try to fetch what it lacks.
	cmd := r.git("rev-list", "--missing=allow-any", "--ignore-missing", "--stdin")
	cmd.stdin = strings.NewReader(revisions.String())
	out, err := cmd.text(ctx)
	return splitHashes(out), err
}
