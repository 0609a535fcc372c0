package check

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Change is what is checked.
type Change struct {
	// Name is the revision that the user gave, or else the checkout's branch, or HEAD.
	Name string `json:"name"`
	// Commit is on no ref if the change is Uncommitted.
	Commit      gitops.Hash `json:"commit"`
	Uncommitted bool        `json:"uncommitted"`
	// Base is what the change is compared with, and BaseName the branch or the revision that it comes from.
	Base     gitops.Hash `json:"base"`
	BaseName string      `json:"base_name"`

	// head is the change's last real commit, if it has one.
	head gitops.Hash
	// untracked and strays are as in a snapshot.
	untracked, strays []string
}

// What a change is compared with, where that is no branch.
const (
	parentBase = "its parent"
	emptyBase  = "an empty tree"
)

const fetchHistory = "run `git fetch --unshallow`, or in GitHub Actions give actions/checkout `fetch-depth: 0`"

// findChange finds the commit and its base.
func findChange(ctx context.Context, repo *gitops.Repository, opts Options, cfg config.Config) (c Change, err error) {
	if opts.Rev == "" {
		c, err = checkoutChange(ctx, repo, cfg)
	} else {
		c.Name = opts.Rev
		c.Commit, err = resolve(ctx, repo, "revision", opts.Rev)
		c.head = c.Commit
	}
	switch {
	case err != nil:
		return c, err
	case opts.Base != "":
		tip, err := resolve(ctx, repo, "base", opts.Base)
		if err != nil {
			return c, err
		}
		return c.against(ctx, repo, map[string]gitops.Hash{opts.Base: tip})
	case c.head == "":
		return c.againstNothing(ctx, repo)
	default:
		return c.againstDefault(ctx, repo, opts.Rev != "")
	}
}

func resolve(ctx context.Context, repo *gitops.Repository, what, rev string) (gitops.Hash, error) {
	commit, err := repo.Resolve(ctx, rev)
	if errors.Is(err, gitops.ErrNotFound) {
		return "", advice.Errorf("unknown %s %q", what, rev).WithFix("give a branch, a tag or a commit that this clone has, or fetch it first")
	}
	return commit, err
}

// checkoutChange is HEAD, or with uncommitted work the commit that `git add -A` and `git commit` would make.
func checkoutChange(ctx context.Context, repo *gitops.Repository, cfg config.Config) (c Change, err error) {
	branch, err := repo.CurrentBranch(ctx)
	if err != nil {
		return c, err
	}
	c.Name = cmp.Or(branch, "HEAD")
	checkout, err := takeSnapshot(ctx, repo, cfg)
	if errors.Is(err, gitops.ErrConflicts) {
		return c, advice.Errorf("%w", err).WithFix("resolve them and `git add` the files, or check what is committed with `scrum check HEAD`")
	} else if err != nil {
		return c, advice.Errorf("read the checkout: %w", err).WithFix("have git ignore what it cannot read, or check what is committed with `scrum check HEAD`")
	}
	c.untracked, c.strays = checkout.untracked, checkout.strays
	parents := repo.Merging()
	if c.head, err = repo.Resolve(ctx, "HEAD"); err == nil {
		head, err := repo.ReadCommit(ctx, c.head)
		if err != nil || head.Tree == checkout.tree && len(parents) == 0 {
			c.Commit = c.head
			return c, err
		}
		parents = slices.Insert(parents, 0, c.head)
	} else if !errors.Is(err, gitops.ErrNotFound) {
		return c, err
	}
	c.Uncommitted = true
	c.Commit, err = repo.CommitTree(ctx, gitops.CommitOptions{Tree: checkout.tree, Parents: parents, Message: "Uncommitted changes\n", Scratch: true})
	return c, err
}

// againstDefault compares a change with the default branch. Named means that the user gave a revision.
func (c Change) againstDefault(ctx context.Context, repo *gitops.Repository, named bool) (Change, error) {
	branch, err := repo.DefaultBranch(ctx)
	if err != nil {
		return c, err
	}
	if branch.Name == "" {
		return c, advice.Errorf("no default branch was found to compare with").
			WithFix("name one with --base; a clone of one branch has to fetch it first, which in GitHub Actions is `fetch-depth: 0` for actions/checkout")
	}
	tips := map[string]gitops.Hash{}
	maps.Copy(tips, branch.Remote)
	// On the default branch itself, the work is what no remote has yet.
	itself := c.Name == branch.Name || named && c.Commit == branch.Local
	if branch.Local != "" && (!itself || len(tips) == 0) {
		tips[branch.Name] = branch.Local
	}
	if c, err = c.against(ctx, repo, tips); err != nil || !named || c.Base != c.Commit {
		return c, err
	}
	return c.againstParent(ctx, repo)
}

// against takes the latest of the change's merge bases with the tips, which are by name.
func (c Change) against(ctx context.Context, repo *gitops.Repository, tips map[string]gitops.Hash) (Change, error) {
	names := slices.Sorted(maps.Keys(tips))
	for _, name := range names {
		base, err := repo.MergeBase(ctx, c.Commit, tips[name])
		if errors.Is(err, gitops.ErrNotFound) || err == nil && base == c.Base {
			continue
		}
		later := c.Base == ""
		if err == nil && !later {
			later, err = repo.IsAncestor(ctx, c.Base, base)
		}
		if err != nil {
			return c, err
		} else if later {
			c.Base, c.BaseName = base, name
		}
	}
	if c.Base != "" {
		return c, nil
	}
	shallow, err := repo.Shallow(ctx)
	switch {
	case err != nil:
		return c, err
	case shallow:
		return c, advice.Errorf("this shallow clone lacks the commit where %s leaves %s", c.Name, names[0]).WithFix(fetchHistory)
	default:
		return c, advice.Errorf("%s shares no history with %s", c.Name, names[0]).WithFix("name what to compare it with in --base")
	}
}

func (c Change) againstParent(ctx context.Context, repo *gitops.Repository) (Change, error) {
	commit, err := repo.ReadCommit(ctx, c.Commit)
	if err != nil {
		return c, err
	}
	if len(commit.Parents) == 0 {
		return c.againstNothing(ctx, repo)
	}
	c.BaseName = parentBase
	if c.Base, err = repo.Resolve(ctx, string(commit.Parents[0])); errors.Is(err, gitops.ErrNotFound) {
		err = advice.Errorf("this shallow clone lacks the parent of %s", c.Name).WithFix(fetchHistory)
	}
	return c, err
}

// againstNothing is for a project's first commit.
func (c Change) againstNothing(ctx context.Context, repo *gitops.Repository) (Change, error) {
	empty, err := repo.EditTree(ctx, "", nil)
	if err != nil {
		return c, err
	}
	c.BaseName = emptyBase
	c.Base, err = repo.CommitTree(ctx, gitops.CommitOptions{Tree: empty, Message: "An empty tree\n", Scratch: true})
	return c, err
}
