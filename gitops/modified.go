package gitops

import (
	"context"

	"github.com/scrum-cli/scrum/internal/immutable"
)

// Modified lists the tracked files that differ between the user's checkout and its HEAD.
func (r *Repository) Modified(ctx context.Context) ([]string, error) {
	entries, err := r.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no").listed(ctx)
	return immutable.Map(entries, func(entry string) string { return entry[len("XY "):] }), err
}
