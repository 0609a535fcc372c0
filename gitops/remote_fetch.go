package gitops

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Refspec says what to fetch and where to keep it. Both sides may hold one "*".
type Refspec struct {
	// From is a full ref on the remote, or the id of a commit.
	From string
	// To is overwritten, so it may not be a branch or a tag.
	To Ref
}

func (s Refspec) valid() bool {
	pattern := func(name string) bool { return Ref(strings.Replace(name, "*", "x", 1)).valid() }
	folder, _, wild := strings.Cut(string(s.To), "*")
	for _, users := range []string{"refs/heads/", "refs/tags/"} {
		if s.To.hasPrefix(users) || wild && strings.HasPrefix(users, folder) {
			return false
		}
	}
	return (plumbing.IsHash(s.From) || pattern(s.From)) && pattern(string(s.To))
}

// Fetch writes the given refs and nothing else: no tag, no remote-tracking
// branch and no FETCH_HEAD. It returns ErrNotFound, and writes no ref, if the
// remote lacks a From. A pattern that matches nothing is no error.
func (m *Remote) Fetch(ctx context.Context, specs ...Refspec) error {
	if len(specs) == 0 {
		return nil
	}
	args := []string{"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=", "--", m.Name}
	for _, spec := range specs {
		if !spec.valid() {
			return fmt.Errorf("%q cannot be fetched into %q", spec.From, spec.To)
		}
		args = append(args, fmt.Sprintf("+%s:%s", spec.From, spec.To))
	}
	_, err := m.exchange(ctx, args...)
	if complained(err, "couldn't find remote ref", "not our ref", "unadvertised object") {
		return fmt.Errorf("fetch from %s: %w (%s)", m.Name, ErrNotFound, complaint(err))
	}
	return m.explain(err)
}
