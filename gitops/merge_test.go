package gitops_test

import (
	"testing"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestMerge(t *testing.T) {
	t.Parallel()
	repo, ctx := gittest.New(t, gittest.Files{"a": "1\n2\n3\n", "d/é b": "base\n"}), t.Context()
	base := revParse(repo, "HEAD")
	ours := commitOn(repo, base, gittest.Files{"a": "one\n2\n3\n", "d/é b": "ours\n"})

	clean := got(repo.Merge(ctx, ours, commitOn(repo, base, gittest.Files{"a": "1\n2\nthree\n"})))
	wantEqual(t, "conflicts", clean.Conflicts, nil)
	wantEqual(t, "files", treeFiles(t, repo, clean.Tree), gittest.Files{"a": "one\n2\nthree\n", "d/é b": "ours\n"})

	clash := got(repo.Merge(ctx, ours, commitOn(repo, base, gittest.Files{"a": "1\n2\nthree\n", "d/é b": "theirs\n"})))
	wantEqual(t, "conflicts", clash.Conflicts, []string{"d/é b"})
	wantMessage(t, errorOf(repo.Merge(ctx, ours, gitops.Hash(repo.Git("commit-tree", "-m", "Root", "HEAD^{tree}")))), "unrelated")
}

func TestMergeReportsAConflictThatBelongsToNoFile(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"d/a": "a\n", "d/b": "b\n"})
	theirs := commitOn(repo, revParse(repo, "main"), gittest.Files{"d/c": "c\n"})
	repo.Git("checkout", "--quiet", "main")
	repo.Git("rm", "--quiet", "-r", "d")
	ours := repo.Commit("Split", gittest.Files{"x/a": "a\n", "y/b": "b\n"})
	wantEqual(t, "conflicts", got(repo.Merge(t.Context(), ours, theirs)).Conflicts, []string{"d"})
}

func TestMergeTakesTheAttributesOfOurs(t *testing.T) {
	t.Parallel()
	repo, ctx := gittest.New(t, gittest.Files{"docs/deep/log": "base\n"}), t.Context()
	base := revParse(repo, "HEAD")
	plain := commitOn(repo, base, gittest.Files{"docs/deep/log": "base\nplain\n"})
	union := commitOn(repo, base, gittest.Files{"docs/deep/log": "base\nunion\n", "docs/.gitattributes": "log merge=union\n"})

	wantEqual(t, "set by theirs and the checkout", got(repo.Merge(ctx, plain, union)).Conflicts, []string{"docs/deep/log"})
	commitOn(repo, base, gittest.Files{"docs/deep/.gitattributes": "log merge=binary\n"})
	merged := got(repo.Merge(ctx, union, plain))
	wantEqual(t, "set by ours", treeFiles(t, repo, merged.Tree)["docs/deep/log"], "base\nunion\nplain\n")
}

func TestRevert(t *testing.T) {
	t.Parallel()
	repo, ctx := gittest.New(t, gittest.Files{"a": "1\n2\n3\n"}), t.Context()
	base := revParse(repo, "HEAD")
	story := commitOn(repo, base, gittest.Files{"a": "one\n2\n3\n", "story": ""})
	commitOn(repo, base, gittest.Files{"before": "b"})
	repo.Git("merge", "--quiet", "--no-edit", string(story))
	merge := revParse(repo, "HEAD")

	reverted := got(repo.Revert(ctx, commitOn(repo, merge, gittest.Files{"a": "one\n2\nthree\n"}), merge))
	wantEqual(t, "conflicts", reverted.Conflicts, nil)
	wantEqual(t, "files", treeFiles(t, repo, reverted.Tree), gittest.Files{"a": "1\n2\nthree\n", "before": "b"})
	wantEqual(t, "built upon", got(repo.Revert(ctx, commitOn(repo, merge, gittest.Files{"a": "uno\n2\n3\n"}), merge)).Conflicts, []string{"a"})
	wantMessage(t, errorOf(repo.Revert(ctx, merge, base)), "no parent")
}

func TestMergeSettlesLists(t *testing.T) {
	t.Parallel()
	files := func(added string) gittest.Files {
		return gittest.Files{"NEWS": "old\n" + added, "main.go": "old\n" + added, "fixed/NEWS": "old\n" + added, "AUTHORS": "by " + added}
	}
	repo, ctx := gittest.New(t, files("")), t.Context()
	base := commitOn(repo, revParse(repo, "HEAD"), gittest.Files{"fixed/.gitattributes": "NEWS -merge\n"})
	side := func(name string) gitops.Hash {
		return commitOn(repo, commitOn(repo, base, files(name+"\n")), gittest.Files{"docs/CHANGELOG.md": "# Log\n- " + name + "\n"})
	}
	merged := got(repo.Merge(ctx, side("a"), side("b")))
	wantEqual(t, "settled", merged.Settled, []string{"NEWS", "docs/CHANGELOG.md"})
	wantEqual(t, "conflicts", merged.Conflicts, []string{"AUTHORS", "fixed/NEWS", "main.go"})
	wantEqual(t, "added to", treeFiles(t, repo, merged.Tree)["NEWS"], "old\na\nb\n")
	wantEqual(t, "created", treeFiles(t, repo, merged.Tree)["docs/CHANGELOG.md"], "# Log\n- a\n- b\n")
}

func TestSettledListHidesNoOtherConflict(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"d/a": "a\n", "d/b": "b\n", "NEWS": "old\n", "AUTHORS": "old\n"})
	base := revParse(repo, "main")
	theirs := commitOn(repo, base, gittest.Files{"d/c": "c\n", "NEWS": "old\nb\n"})
	added := commitOn(repo, base, gittest.Files{"AUTHORS": "old\nb\n"})
	repo.Git("checkout", "--quiet", "main")
	repo.Git("rm", "--quiet", "-r", "d", "AUTHORS")
	ours := repo.Commit("Split", gittest.Files{"x/a": "a\n", "y/b": "b\n", "NEWS": "old\na\n"})
	wantEqual(t, "a split directory", got(repo.Merge(t.Context(), ours, theirs)).Conflicts, []string{"d"})
	wantEqual(t, "a deleted list", got(repo.Merge(t.Context(), added, ours)).Conflicts, []string{"AUTHORS"})
}

func TestRevertSettlesLists(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"NEWS": "old\n"})
	story := commitOn(repo, revParse(repo, "HEAD"), gittest.Files{"NEWS": "old\na\n", "CHANGES": "# Log\n- a\n"})
	later := commitOn(repo, story, gittest.Files{"NEWS": "old\na\nb\n", "CHANGES": "# Log\n- a\n- b\n"})
	reverted := got(repo.Revert(t.Context(), later, story))
	wantEqual(t, "conflicts", reverted.Conflicts, nil)
	wantEqual(t, "files", treeFiles(t, repo, reverted.Tree), gittest.Files{"NEWS": "old\nb\n", "CHANGES": "# Log\n- b\n"})
}

func TestUnionKeepsTheEntriesOfAListWhole(t *testing.T) {
	t.Parallel()
	repo, ctx := gittest.New(t, gittest.Files{".gitattributes": "* merge=union\n", "NEWS": "", "AUTHORS": "old\n", "other": ""}), t.Context()
	side := func(name string) gitops.Hash {
		return commitOn(repo, revParse(repo, "main"), gittest.Files{"NEWS": "- " + name + "\n  more\n", "AUTHORS": name + "\n", "other": name + "\n"})
	}
	merged := got(repo.Merge(ctx, side("a"), side("b")))
	wantEqual(t, "conflicts", append(merged.Conflicts, merged.Settled...), nil)
	wantEqual(t, "files", treeFiles(t, repo, merged.Tree),
		gittest.Files{".gitattributes": "* merge=union\n", "NEWS": "- a\n  more\n- b\n  more\n", "AUTHORS": "a\nb\n", "other": "a\nb\n"})
	wantEqual(t, "by git alone", treeFiles(t, repo, merged.GitTree)["NEWS"], "- a\n- b\n  more\n")

	story := side("a")
	reverted := got(repo.Revert(ctx, commitOn(repo, story, gittest.Files{"NEWS": "- a\n  more\n- b\n"}), story))
	wantEqual(t, "reverted", treeFiles(t, repo, reverted.Tree)["NEWS"], "- b\n")
}
