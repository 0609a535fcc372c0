package gitops

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// submoduleStart is the ref, in a submodule's repository, at the commit that was handed over.
const submoduleStart = "refs/scrum/start"

// submoduleRepositories returns those under the git directory, at any depth,
// whether or not their files are checked out.
func (w *Worktree) submoduleRepositories() (all []*Worktree) {
	_ = filepath.WalkDir(w.inGitDir("modules"), func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil // most projects have no submodule
		}
		sub := &Worktree{Dir: dir, gitDir: dir, repo: w.repo, nested: true, settings: w.settings, held: w.held}
		if !sub.HasRepository() {
			return nil
		}
		all = append(append(all, sub), sub.submoduleRepositories()...)
		return fs.SkipDir
	})
	return all
}

// forgetSideWork drops the branches, stashes and reflogs that the last borrower
// left in a submodule's repository, and marks where the next one starts.
func (w *Worktree) forgetSideWork(ctx context.Context) error {
	deletions, err := w.git("for-each-ref", "--format=%(if)%(HEAD)%(then)%(else)delete %(refname)%(end)", "--", "refs/heads", "refs/stash").text(ctx)
	if err != nil {
		return err
	}
	commands := slices.DeleteFunc(strings.Split(deletions, "\n"), func(line string) bool { return line == "" })
	update := w.git("update-ref", "--stdin")
	update.stdin = strings.NewReader(strings.Join(append(commands, "update "+submoduleStart+" HEAD\n"), "\n"))
	if err := update.run(ctx); err != nil {
		return err
	}
	return w.git("reflog", "expire", "--expire=all", "--all").run(ctx)
}

// collectSideWork stores the commits in submodules that the work found so far
// lacks: on a branch, in a stash, or left behind by `git submodule update` or `deinit`.
func (w *Worktree) collectSideWork(ctx context.Context, found []NestedWork) (side []NestedWork) {
	var saved []Hash
	for _, work := range found {
		if work.head != "" {
			saved = append(saved, work.head)
		}
	}
	for _, sub := range w.submoduleRepositories() {
		name := strings.ReplaceAll(strings.TrimPrefix(sub.gitDir, w.inGitDir("modules")+"/"), "/modules/", "/")
		tips, err := sub.sideTips(ctx, saved)
		if err != nil {
			side = append(side, NestedWork{Path: name, Err: err})
		}
		for _, tip := range tips {
			work := sub.store(ctx, tip, "")
			work.Path = name
			side = append(side, work)
		}
	}
	return side
}

// sideTips returns the last commit of each line of work that is not published, handed over or saved.
func (w *Worktree) sideTips(ctx context.Context, saved []Hash) (tips []Hash, err error) {
	list := w.git("rev-list", "--ignore-missing", "--topo-order", "--parents", "--reflog", "--branches", "HEAD", "--not", "--remotes", submoduleStart)
	for _, commit := range saved {
		list.args = append(list.args, string(commit))
	}
	listing, err := list.text(ctx)
	if err != nil {
		return nil, fmt.Errorf("list its commits: %w", err)
	}
	isParent := map[Hash]bool{}
	for line := range strings.Lines(listing) {
		commits := splitHashes(line)
		if !isParent[commits[0]] {
			tips = append(tips, commits[0])
		}
		for _, parent := range commits[1:] {
			isParent[parent] = true
		}
	}
	return tips, nil
}
