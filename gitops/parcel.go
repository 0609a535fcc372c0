package gitops

import (
	"context"
	"slices"
	"time"
)

// Parcel makes a commit that holds just the files and has the commits for its
// parents, so that one ref carries them all to another clone. It is unsigned,
// and has the present date, by which git works out what the other side lacks.
func (r *Repository) Parcel(ctx context.Context, message string, files []Edit, commits ...Hash) (Hash, error) {
	tree, err := r.EditTree(ctx, "", files)
	if err != nil {
		return "", err
	}
	parents := slices.DeleteFunc(slices.Clone(commits), func(commit Hash) bool { return commit == "" })
	return r.commitOwn(ctx, CommitOptions{Tree: tree, Parents: parents, Message: message + "\n"}, time.Now())
}
