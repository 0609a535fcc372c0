package gitops_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func patchOf(t *testing.T, repo *gittest.Repo, opts gitops.PatchOptions) (string, bool) {
	t.Helper()
	text, truncated, err := repo.Patch(t.Context(), opts)
	wantNoError(t, err)
	return text, truncated
}

func addedLines(t *testing.T, repo *gittest.Repo, commits gitops.Range) map[gitops.Hash][]string {
	t.Helper()
	lines := map[gitops.Hash][]string{}
	got(repo.AddedLines(t.Context(), commits, func(commit gitops.Hash, path string, line int, text string) {
		lines[commit] = append(lines[commit], fmt.Sprintf("%s:%d:%s", path, line, text))
	}))
	return lines
}

func TestDiffsIgnoreTheUsersSettings(t *testing.T) {
	repo := gittest.New(t, gittest.Files{"é*.txt": "1\n\n3\n", "éa.txt": "a\n"})
	from, to := revParse(repo, "HEAD"), repo.Commit("Edit", gittest.Files{"é*.txt": "1\n\nthree\n", "éa.txt": "b\n", ".gitattributes": "*.txt -diff\n"})
	gittest.Write(t, repo.CommonDir, gittest.Files{"hide": "* -diff\n", "info/attributes": "*.md diff=odd\n"})
	for key, value := range map[string]string{
		"diff.external": "false", "diff.default.textconv": "false", "color.ui": "always", "diff.noprefix": "true", "diff.context": "0",
		"diff.suppressBlankEmpty": "true", "diff.orderFile": "absent", "core.attributesFile": filepath.Join(repo.CommonDir, "hide"),
	} {
		repo.Git("config", key, value)
	}
	t.Setenv("GIT_DIFF_OPTS", "--unified=1")
	t.Setenv("GIT_GLOB_PATHSPECS", "1")

	text, _ := patchOf(t, repo, gitops.PatchOptions{From: from, To: to, Paths: []string{"é*.txt"}})
	_, text, _ = strings.Cut(text, "100644\n")
	wantEqual(t, "patch", text, "--- a/é*.txt\n+++ b/é*.txt\n@@ -1,3 +1,3 @@\n 1\n \n-3\n+three\n")
	wantEqual(t, "hunks", got(repo.Hunks(t.Context(), from, to, "é*.txt")),
		[]gitops.Hunk{{Path: "é*.txt", OldStart: 3, Old: []string{"3\n"}, NewStart: 3, New: []string{"three\n"}}})
}

func TestPatchStatAndLimit(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("folder/", 20) + "big.txt"
	repo := gittest.New(t, gittest.Files{long: strings.Repeat("a line\n", 100_000)})
	opts := gitops.PatchOptions{To: revParse(repo, "HEAD")}
	whole, _ := patchOf(t, repo, opts)
	for limit, want := range map[int]string{len(whole): whole, len(whole) - 1: strings.TrimSuffix(whole, "+a line\n"), 4: "diff"} {
		opts.Limit = limit
		text, truncated := patchOf(t, repo, opts)
		wantEqual(t, "text", text, want)
		wantEqual(t, "truncated", truncated, want != whole)
	}
	stat, _ := patchOf(t, repo, gitops.PatchOptions{To: opts.To, Stat: true})
	wantEqual(t, "stat", stat, " "+long+" | 100000 ++++++++++++++++++++\n 1 file changed, 100000 insertions(+)\n")
}

func TestOneDiffServesEveryLimitThatItCan(t *testing.T) {
	repo := gittest.New(t, gittest.Files{"a": strings.Repeat("a line\n", 100)})
	fresh := gittest.Open(t, repo.Root)
	opts := gitops.PatchOptions{From: revParse(repo, "HEAD"), To: repo.Commit("Empty it", gittest.Files{"a": ""})}
	whole, _ := patchOf(t, repo, opts)
	started := countGit(t)
	for _, step := range []struct{ limit, processes int }{{300, 1}, {200, 1}, {300, 1}, {400, 2}, {5000, 3}, {0, 3}, {200, 3}, {len(whole), 3}} {
		opts.Limit = step.limit
		text, truncated, err := fresh.Patch(t.Context(), opts)
		wantNoError(t, err)
		want := whole
		if 0 < step.limit && step.limit < len(whole) {
			want = whole[:strings.LastIndex(whole[:step.limit], "\n")+1]
		}
		wantEqual(t, fmt.Sprint("within ", step.limit), []any{text, truncated, started()}, []any{want, want != whole, step.processes})
	}
}

func TestHunks(t *testing.T) {
	t.Parallel()
	odd := "odd \"é\"\t.txt"
	repo := gittest.New(t, gittest.Files{"a b": "1\n-- a/x\n3\n4\n5", "binary": "\x001\n", "gone": "x\n", odd: "dos\r\n"})
	from := revParse(repo, "HEAD")
	repo.Git("rm", "--quiet", "gone")
	gittest.Write(t, repo.Root, gittest.Files{"a b": "1\n++ b/y\n@@ -1 +1 @@\n3\n5", "binary": "\x002\n", odd: "dos\r\nend", "empty": ""})
	to := commitLinks(t, repo, map[string]string{"link": "a b"})
	wantEqual(t, "hunks", got(repo.Hunks(t.Context(), from, to)), []gitops.Hunk{
		{Path: "a b", OldStart: 2, Old: []string{"-- a/x\n"}, NewStart: 2, New: []string{"++ b/y\n", "@@ -1 +1 @@\n"}},
		{Path: "a b", OldStart: 4, Old: []string{"4\n"}, NewStart: 4},
		{Path: "gone", OldStart: 1, Old: []string{"x\n"}, NewStart: 0},
		{Path: odd, OldStart: 1, NewStart: 2, New: []string{"end"}},
	})
}

func TestAddedLines(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"a": "1\n2\n3\n", "old": "moved\n"})
	gittest.Write(t, repo.CommonDir, gittest.Files{"info/attributes": "* -diff\n"})
	root := revParse(repo, "HEAD")
	long := strings.Repeat("x", 1<<20)
	added := commitOn(repo, root, gittest.Files{"key": "secret\r\n\x00binary\n" + long})
	repo.Git("rm", "--quiet", "key")
	repo.Git("mv", "old", "new")
	repo.Commit("Hide it", nil)
	side := repo.Commit("Side", gittest.Files{"a": "1\n2\n3\nside\n"})
	main := commitOn(repo, root, gittest.Files{"a": "main\n1\n2\n3\n"})
	repo.Git("merge", "--quiet", "--no-commit", string(side))
	merge := repo.Commit("Merge", gittest.Files{"a": "main\n1\nslipped in\n2\n3\nside\n"})

	wantEqual(t, "all", addedLines(t, repo, gitops.Range{To: merge}), map[gitops.Hash][]string{
		root:  {"a:1:1", "a:2:2", "a:3:3", "old:1:moved"},
		added: {"key:1:secret", "key:2:\x00binary", "key:3:" + long},
		side:  {"a:4:side"}, main: {"a:1:main"}, merge: {"a:3:slipped in"},
	})
	wantEqual(t, "from side", addedLines(t, repo, gitops.Range{From: side, To: merge}), map[gitops.Hash][]string{main: {"a:1:main"}, merge: {"a:3:slipped in"}})
	wantEqual(t, "no commits", addedLines(t, repo, gitops.Range{From: merge, To: merge}), nil)
}
