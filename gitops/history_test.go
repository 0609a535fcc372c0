package gitops_test

import (
	"testing"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestReachability(t *testing.T) {
	t.Parallel()
	repo, ctx := gittest.New(t, nil), t.Context()
	base := revParse(repo, "HEAD")
	side := commitOn(repo, base, gittest.Files{"side": ""})
	main := commitOn(repo, base, gittest.Files{"main": ""})
	repo.Git("merge", "--quiet", "--no-edit", string(side))
	merge := revParse(repo, "HEAD")
	unrelated := gitops.Hash(repo.Git("commit-tree", "-m", "Root", "HEAD^{tree}"))

	wantEqual(t, "side in merge", got(repo.IsAncestor(ctx, side, merge)), true)
	wantEqual(t, "side in itself", got(repo.IsAncestor(ctx, side, side)), true)
	wantEqual(t, "side in main", got(repo.IsAncestor(ctx, side, main)), false)
	wantEqual(t, "merge base", got(repo.MergeBase(ctx, side, main)), base)
	wantErrorIs(t, errorOf(repo.MergeBase(ctx, side, unrelated)), gitops.ErrNotFound)

	hashes := func(opts gitops.Range) (hashes []gitops.Hash) {
		for _, commit := range got(repo.Commits(ctx, opts)) {
			hashes = append(hashes, commit.Hash)
		}
		return hashes
	}
	wantEqual(t, "main..merge", hashes(gitops.Range{From: main, To: merge}), []gitops.Hash{side, merge})
	wantEqual(t, "all of main", hashes(gitops.Range{To: main}), []gitops.Hash{base, main})
	wantEqual(t, "merge..main", hashes(gitops.Range{From: merge, To: main}), nil)
}

func TestAHashIsNeverAnOption(t *testing.T) {
	t.Parallel()
	repo, ctx := gittest.New(t, gittest.Files{"a": "a\n"}), t.Context()
	head := revParse(repo, "HEAD")
	for _, bad := range []gitops.Hash{unknownHash, "--output=written", "--all", ""} {
		_, _, patchErr := repo.Patch(ctx, gitops.PatchOptions{From: head, To: bad})
		for name, err := range map[string]error{
			"IsAncestor": errorOf(repo.IsAncestor(ctx, bad, head)), "MergeBase": errorOf(repo.MergeBase(ctx, bad, head)),
			"Commits": errorOf(repo.Commits(ctx, gitops.Range{To: bad})), "ReadCommit": errorOf(repo.ReadCommit(ctx, bad)),
			"Blame": errorOf(repo.Blame(ctx, bad, "a", 1)), "Touched": errorOf(repo.Touched(ctx, bad, "a")),
			"List": errorOf(repo.List(ctx, bad)), "Entry": errorOf(repo.Entry(ctx, bad, "a")),
			"Changes": errorOf(repo.Changes(ctx, head, bad)), "Hunks": errorOf(repo.Hunks(ctx, head, bad)), "Patch": patchErr,
			"Merge": errorOf(repo.Merge(ctx, head, bad)), "Revert": errorOf(repo.Revert(ctx, head, bad)),
			"CommitTree": errorOf(repo.CommitTree(ctx, gitops.CommitOptions{Tree: bad})),
		} {
			t.Run(name+" "+string(bad), func(t *testing.T) { wantErrorIs(t, err, gitops.ErrNotFound) })
		}
	}
}

func TestBlameAndTouched(t *testing.T) {
	t.Parallel()
	repo, ctx := gittest.New(t, gittest.Files{"old.txt": "1\n2\n3\n4\n"}), t.Context()
	first := revParse(repo, "HEAD")
	repo.Git("mv", "old.txt", "[n]ew é.txt")
	renamed := repo.Commit("Rename", nil)
	edited := commitOn(repo, renamed, gittest.Files{"[n]ew é.txt": "1\ntwo\n3\n4\n"})
	commitOn(repo, renamed, gittest.Files{"new é.txt": "matches the name as a pattern"})
	repo.Git("merge", "--quiet", "--no-edit", string(edited))
	head := revParse(repo, "HEAD")
	repo.Git("config", "blame.ignoreRevsFile", "absent")
	repo.Git("config", "i18n.logOutputEncoding", "UTF-16")
	repo.Git("config", "log.showRoot", "false")

	wantEqual(t, "line 1", got(repo.Blame(ctx, head, "[n]ew é.txt", 1)), first)
	wantEqual(t, "line 2", got(repo.Blame(ctx, head, "[n]ew é.txt", 2)), edited)
	wantErrorIs(t, errorOf(repo.Blame(ctx, head, "[n]ew é.txt", 0)), gitops.ErrNotFound)
	wantErrorIs(t, errorOf(repo.Blame(ctx, head, "[n]ew é.txt", 5)), gitops.ErrNotFound)
	wantErrorIs(t, errorOf(repo.Blame(ctx, head, "old.txt", 1)), gitops.ErrNotFound)
	wantEqual(t, "touched", got(repo.Touched(ctx, head, "[n]ew é.txt")), []gitops.Hash{edited, renamed, first})
	wantEqual(t, "never touched", got(repo.Touched(ctx, head, "absent")), nil)
}

func TestNotIn(t *testing.T) {
	ctx, repo := t.Context(), gittest.New(t, nil)
	start := revParse(repo, "HEAD")
	tip := commitOn(repo, start, gittest.Files{"a": "1"})
	side := commitOn(repo, commitOn(repo, start, gittest.Files{"b": "1"}), gittest.Files{"b": "2"})
	later := commitOn(repo, tip, gittest.Files{"a": "2"})

	wantEqual(t, "outside", got(repo.NotIn(ctx, tip, start, tip, side, later)), map[gitops.Hash]bool{side: true, later: true})
	for _, bad := range []gitops.Hash{unknownHash, "--all", ""} {
		wantErrorIs(t, errorOf(repo.NotIn(ctx, tip, side, bad)), gitops.ErrNotFound)
		wantErrorIs(t, errorOf(repo.NotIn(ctx, bad, side)), gitops.ErrNotFound)
	}
	started := countGit(t)
	wantEqual(t, "of no commits", got(repo.NotIn(ctx, tip)), nil)
	wantEqual(t, "processes", started(), 0)
}
