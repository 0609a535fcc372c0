package gitops

import (
	"context"
	"fmt"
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

// deleteBatch keeps a command line short, and a push within what hosts accept.
const deleteBatch = 500

// Delete removes refs that are no part of the project from the remote. It runs no hook.
func (m *Remote) Delete(ctx context.Context, refs ...Ref) error {
	for batch := range slices.Chunk(refs, deleteBatch) {
		args := []string{"push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--", m.Name}
		for _, ref := range batch {
			if !ref.valid() || ref.hasPrefix("refs/heads/") || ref.hasPrefix("refs/tags/") {
				return fmt.Errorf("%q may not be deleted from %s", ref, m.Name)
			}
			args = append(args, ":"+string(ref))
		}
		if _, err := m.exchange(ctx, args...); err != nil {
			return m.explain(err)
		}
	}
	return nil
}
