package provenance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/manifest"
)

// maxNamed is how many files one fault names.
const maxNamed = 5

func (v *verifier) checkClose(context.Context) (Check, error) {
	if parents := v.commit.Parents; len(parents) == 0 || parents[0] != v.manifest.Parent || !v.allJudged(parents[1:]) {
		return failed("the tag is on %s, which is not the close commit: the parents of that are %s and the commits that were judged", v.commit.Hash.Short(), v.manifest.Parent.Short()), nil
	}
	return passedUnless(nil, "the tag is on the close commit"), nil
}

// allJudged reports whether each of the commits is the work of a merge that the manifest lists.
func (v *verifier) allJudged(commits []gitops.Hash) bool {
	return !slices.ContainsFunc(commits, func(commit gitops.Hash) bool {
		return !slices.ContainsFunc(v.manifest.Merges, func(merge manifest.Merge) bool { return merge.Work == commit })
	})
}

// checkHistory reads the parents that are stored in each commit, which no graft can change.
func (v *verifier) checkHistory(ctx context.Context) (Check, error) {
	for commit := v.commit; commit.Hash != v.manifest.Base; {
		if len(commit.Parents) == 0 {
			return failed("the base %s is not among the tag's first parents", v.manifest.Base.Short()), nil
		}
		v.chain = append(v.chain, commit)
		var err error
		if commit, err = v.repo.ReadCommit(ctx, commit.Parents[0]); err != nil {
			return Check{}, v.orShallow(ctx, err)
		}
	}
	slices.Reverse(v.chain)

	var faults []string
	last := -1
	for _, merge := range v.manifest.Merges {
		switch at := v.indexOf(merge.Commit); {
		case at < 0:
			faults = append(faults, merge.Name()+" is not among the first parents between the base and the tag")
		case at <= last:
			faults = append(faults, merge.Name()+" is out of order")
		case !v.brings(v.chain[at], merge):
			faults = append(faults, fmt.Sprintf("%s does not merge %s, the commit that was judged", merge.Name(), merge.Work.Short()))
		default:
			last = at
		}
	}
	return passedUnless(faults, "%s from the base %s, with every merge in order and of the commit that was judged",
		text.Count(len(v.chain), "commit"), v.manifest.Base.Short()), nil
}

// brings reports whether a commit has the parents of a merge of the judged commit,
// or of its squash.
func (v *verifier) brings(commit gitops.Commit, merge manifest.Merge) bool {
	others := commit.Parents[1:]
	if slices.Equal(others, []gitops.Hash{merge.Work}) {
		return true
	}
	var incoming []gitops.Hash
	if merge.Incoming != "" {
		incoming = append(incoming, merge.Incoming)
	}
	return merge.Kind != manifest.Adoption && v.manifest.Layout.Land == config.LandSquash && slices.Equal(others, incoming)
}

func (v *verifier) indexOf(hash gitops.Hash) int {
	return slices.IndexFunc(v.chain, func(commit gitops.Commit) bool { return commit.Hash == hash })
}

// orShallow replaces an error from reading history with a refusal, if the clone is shallow.
func (v *verifier) orShallow(ctx context.Context, cause error) error {
	if shallow, err := v.repo.Shallow(ctx); err == nil && shallow {
		return sprints.Refuse("this clone is shallow, and lacks history that the sprint builds on: %s", unshallow)
	}
	return cause
}

func (v *verifier) checkMerges(ctx context.Context) (Check, error) {
	var faults []string
	for _, merge := range v.manifest.Merges {
		fault, err := v.mergeFault(ctx, merge)
		if err != nil {
			return Check{}, v.orShallow(ctx, err)
		}
		if fault != "" {
			faults = append(faults, merge.Name()+" "+fault)
		}
	}
	return passedUnless(faults, "%s gave the same files when merged again", text.Count(len(v.manifest.Merges), "merge")), nil
}

func (v *verifier) mergeFault(ctx context.Context, merge manifest.Merge) (string, error) {
	from := v.chain[v.indexOf(merge.Commit)].Parents[0]
	if held, err := v.repo.IsAncestor(ctx, merge.Work, v.commit.Hash); ignoreMissing(err) != nil {
		return "", err
	} else if !held {
		return fmt.Sprintf("is of %s, a commit that the tag does not hold", merge.Work.Short()), v.orShallow(ctx, nil)
	}
	if _, err := v.repo.MergeBase(ctx, from, merge.Work); errors.Is(err, gitops.ErrNotFound) {
		return "joins histories that have nothing in common", v.orShallow(ctx, nil)
	} else if err != nil {
		return "", err
	}
	again, err := v.repo.Merge(ctx, from, merge.Work, v.manifest.Rules.Hidden...)
	if err != nil {
		return "", err
	}
	if len(again.Conflicts) > 0 {
		return "is not a clean merge: it conflicts in " + listPaths(again.Conflicts), nil
	}
	strays, err := v.changedOutside(ctx, again.Tree, merge.Commit)
	if err == nil && len(strays) > 0 && len(again.Settled) == 0 {
		// The first release left a list that is marked merge=union to git.
		strays, err = v.changedOutside(ctx, again.GitTree, merge.Commit)
	}
	if err != nil || len(strays) > 0 {
		return "is not the change that was judged: it differs in " + listPaths(strays), err
	}
	if merge.Kind == manifest.Adoption {
		return "", nil
	}
	if merge.Incoming != "" {
		if merged, err := v.repo.IsAncestor(ctx, merge.Incoming, merge.Work); err != nil || !merged {
			return fmt.Sprintf("brings in %s, which the judged commit lacks", merge.Incoming.Short()), ignoreMissing(err)
		}
	}
	for _, side := range []gitops.Hash{from, merge.Work} {
		if shared, err := v.repo.IsAncestor(ctx, merge.LaneBase, side); err != nil && !errors.Is(err, gitops.ErrNotFound) {
			return "", err
		} else if !shared {
			return fmt.Sprintf("states the lane base %s, which its parents do not share", merge.LaneBase.Short()), nil
		}
	}
	return "", nil
}

// checkCommits looks at the commits that the manifest does not list as merges.
func (v *verifier) checkCommits(ctx context.Context) (Check, error) {
	others := slices.DeleteFunc(slices.Clone(v.chain), func(commit gitops.Commit) bool {
		return slices.ContainsFunc(v.manifest.Merges, func(merge manifest.Merge) bool { return merge.Commit == commit.Hash })
	})
	var faults []string
	for _, commit := range others {
		switch strays, err := v.changedOutside(ctx, commit.Parents[0], commit.Hash); {
		case err != nil:
			return Check{}, err
		case len(strays) > 0:
			faults = append(faults, fmt.Sprintf("%s is not a recorded merge, and changes %s", commit.Hash.Short(), listPaths(strays)))
		case !v.allJudged(commit.Parents[1:]):
			faults = append(faults, commit.Hash.Short()+" is a merge that the manifest does not list")
		}
	}
	return passedUnless(faults, "the other %d change only the sprint's own documents", len(others)), nil
}

// changedOutside lists the files that differ, other than this sprint's documents in
// a commit that may have them.
func (v *verifier) changedOutside(ctx context.Context, from, to gitops.Hash) ([]string, error) {
	changes, err := v.repo.Changes(ctx, from, to)
	paths := immutable.Map(changes, func(change gitops.Change) string { return change.Path })
	if to != v.commit.Hash && v.manifest.Layout.Record != config.RecordOnBranch {
		return paths, err
	}
	return slices.DeleteFunc(paths, v.sprintWrites), err
}

// sprintWrites reports whether a sprint changes the file by itself. Outside
// its directory, only the first release did: to add lessons, whose digest the manifest states.
func (v *verifier) sprintWrites(name string) bool {
	return strings.HasPrefix(name, v.id.Dir()+"/") || slices.Contains(v.manifest.Rules.Hidden, name) && v.manifest.Shared[name] != ""
}

func listPaths(paths []string) string {
	return text.ListSome(paths, maxNamed)
}
