package gitops

import (
	"context"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
)

// DefaultBranch is the branch that work is merged into, as far as this clone knows.
type DefaultBranch struct {
	// Name is empty where there is none.
	Name string
	// Local is where this clone's own branch points, if it has one.
	Local Hash
	// Remote has what was last fetched of it, by names such as origin/main.
	Remote map[string]Hash
}

// DefaultBranch asks no remote. It takes the first that exists of: the branch that a remote's
// HEAD names, one with a usual name, and the only branch of a repository without remotes.
func (r *Repository) DefaultBranch(ctx context.Context) (DefaultBranch, error) {
	listing, err := r.git("for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes").text(ctx)
	if err != nil {
		return DefaultBranch{}, err
	}
	configured, err := r.git("config", "--default=main", "--get", "init.defaultBranch").text(ctx)
	if err != nil {
		return DefaultBranch{}, err
	}
	branches := map[string]DefaultBranch{}
	var names []string
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		remote, name := splitBranchRef(fields[0])
		if len(fields) > 2 {
			if _, target := splitBranchRef(fields[2]); name == "HEAD" && remote == "origin" {
				names = slices.Insert(names, 0, target)
			} else if name == "HEAD" {
				names = append(names, target)
			}
			continue
		}
		branches[name] = branches[name].with(remote, name, Hash(fields[1]))
	}
	for _, name := range append(names, configured, "main", "master", "trunk", "develop") {
		if branch, found := branches[name]; found {
			return branch, nil
		}
	}
	for _, branch := range branches {
		// A clone of one branch, as in CI, does not tell which is the default.
		if len(branches) == 1 && len(branch.Remote) == 0 {
			return branch, nil
		}
	}
	return DefaultBranch{}, nil
}

func (b DefaultBranch) with(remote, name string, commit Hash) DefaultBranch {
	b.Name = name
	if remote == "" {
		b.Local = commit
	} else {
		b.Remote = immutable.Set(b.Remote, remote+"/"+name, commit)
	}
	return b
}

// splitBranchRef returns no remote for a local branch.
func splitBranchRef(ref string) (remote, name string) {
	if name, local := strings.CutPrefix(ref, "refs/heads/"); local {
		return "", name
	}
	remote, name, _ = strings.Cut(strings.TrimPrefix(ref, "refs/remotes/"), "/")
	return remote, name
}
