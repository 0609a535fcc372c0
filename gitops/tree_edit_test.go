package gitops_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func treeFiles(t *testing.T, repo *gittest.Repo, tree gitops.Hash) gittest.Files {
	t.Helper()
	files := gittest.Files{}
	for _, path := range got(repo.List(t.Context(), tree)) {
		files[path] = string(got(fs.ReadFile(repo.Files(t.Context(), tree), path)))
	}
	return files
}

func TestEditTreeAgreesWithAMapOfPaths(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, nil)
	// "a.b" sorts between the file a and the directory a.
	names := []string{"a", "a.b", "a0", "é \n"}
	random := rand.New(rand.NewPCG(3, 4))
	tree, want := gitops.Hash(""), gittest.Files{}
	for range 60 {
		var edits []gitops.Edit
		for range random.IntN(8) {
			parts := make([]string, 1+random.IntN(3))
			for i := range parts {
				parts[i] = names[random.IntN(len(names))]
			}
			edit := gitops.Edit{Path: strings.Join(parts, "/"), Content: []byte(strings.Repeat("x", random.IntN(1<<random.IntN(15)))), Remove: random.IntN(3) == 0}
			edits = append(edits, edit)
			maps.DeleteFunc(want, func(path, _ string) bool {
				return strings.HasPrefix(path+"/", edit.Path+"/") || !edit.Remove && strings.HasPrefix(edit.Path, path+"/")
			})
			if !edit.Remove {
				want[edit.Path] = string(edit.Content)
			}
		}
		tree = got(repo.EditTree(t.Context(), tree, edits))
		wantEqual(t, "files", treeFiles(t, repo, tree), want)
		// An index holds no empty directory, and sorts for itself.
		repo.Git("read-tree", string(tree))
		repo.Git("update-index", "--add", "--cacheinfo", "160000,"+string(unknownHash)+",z")
		repo.Git("update-index", "--force-remove", "z")
		wantEqual(t, "tree as git writes it", tree, gitops.Hash(repo.Git("write-tree")))
	}
	repo.Git("fsck", "--strict")
}

func TestEditTreePlacesEntriesAndAppliesNoFilter(t *testing.T) {
	t.Parallel()
	repo, ctx := gittest.New(t, gittest.Files{".gitattributes": "* text eol=lf", "bin/run": "#!/bin/sh"}), t.Context()
	head := revParse(repo, "HEAD")
	tree := got(repo.EditTree(ctx, head, []gitops.Edit{
		{Path: "copy", Entry: got(repo.Entry(ctx, head, "bin"))},
		{Path: "copy/dos.txt", Content: []byte("a\r\n")},
		{Path: "run", Entry: got(repo.Entry(ctx, head, "bin/run"))},
		{Path: "bin/run", Remove: true},
	}))
	wantEqual(t, "files", treeFiles(t, repo, tree), gittest.Files{".gitattributes": "* text eol=lf", "copy/run": "#!/bin/sh", "copy/dos.txt": "a\r\n", "run": "#!/bin/sh"})
	wantEqual(t, "mode", got(repo.Entry(ctx, tree, "run")).Mode, gitops.Executable)
	wantErrorIs(t, errorOf(repo.Entry(ctx, tree, "bin")), gitops.ErrNotFound)
	wantEqual(t, "status", repo.Git("status", "--porcelain"), "")
}

func TestEditTreeStoresTheEmptyTree(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"a/b": ""})
	tree := got(repo.EditTree(t.Context(), revParse(repo, "HEAD"), []gitops.Edit{{Path: "a/b", Remove: true}}))
	repo.Git("branch", "empty", repo.Git("commit-tree", "-m", "Empty", string(tree)))
	repo.Git("fsck", "--strict")
}

func TestEditTreeRefusesBadEdits(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, nil)
	for _, path := range []string{"", ".", "..", "a/../b", "/a", "a/", "a//b", ".git", "a/.GIT/config", ".git./x", "git~1/x", "a\x00b"} {
		wantMessage(t, errorOf(repo.EditTree(t.Context(), "", []gitops.Edit{{Path: path}})), "invalid path")
	}
	for _, entry := range []gitops.Entry{{Mode: gitops.File}, {Hash: unknownHash}, {Mode: gitops.File, Hash: "HEAD"}} {
		wantMessage(t, errorOf(repo.EditTree(t.Context(), "", []gitops.Edit{{Path: "a", Entry: entry}})), "invalid tree entry")
	}
}

func TestEditTreeNeedsOneProcessAndNoOtherBlob(t *testing.T) {
	origin := gittest.New(t, gittest.Files{"docs/a.txt": "a", "src/b.txt": "b"})
	origin.Git("config", "uploadpack.allowFilter", "true")
	dir := t.TempDir()
	gittest.Git(t, dir, "clone", "--filter=blob:none", "--no-checkout", "file://"+origin.Root, ".")
	wantNoError(t, os.RemoveAll(origin.CommonDir))
	repo := gittest.Open(t, dir)
	head := got(repo.Resolve(t.Context(), "HEAD"))

	var edits []gitops.Edit
	want := []string{"docs/a.txt", "src/b.txt"}
	for i := range 200 {
		edits = append(edits, gitops.Edit{Path: fmt.Sprintf("docs/%d/%d", i%10, i), Content: fmt.Append(nil, i)})
		want = append(want, edits[i].Path)
	}
	started := countGit(t)
	tree := got(repo.EditTree(t.Context(), head, edits))
	wantEqual(t, "processes", started(), 1)
	wantEqual(t, "paths", got(repo.List(t.Context(), tree)), slices.Sorted(slices.Values(want)))
}

func TestEditTreeStoresContentOfAnySize(t *testing.T) {
	const block = 1<<16 - 1
	for name, count := range map[string]int{"loose": 0, "packed": 101} {
		t.Run(name, func(t *testing.T) {
			repo := gittest.New(t, nil)
			var edits []gitops.Edit
			for _, size := range []int{0, 1, block - 1, block, block + 1, 2 * block, 3*block + 7} {
				edits = append(edits, gitops.Edit{Path: fmt.Sprint("size-", size), Content: bytes.Repeat([]byte("0123456"), size)[:size]})
			}
			for i := range count {
				edits = append(edits, gitops.Edit{Path: fmt.Sprint("more-", i), Content: fmt.Append(nil, "file ", i)})
			}
			files := repo.Files(t.Context(), got(repo.EditTree(t.Context(), "", edits)))
			for _, edit := range edits {
				wantEqual(t, edit.Path, string(got(fs.ReadFile(files, edit.Path))), string(edit.Content))
			}
			repo.Git("fsck", "--strict")
		})
	}
}
