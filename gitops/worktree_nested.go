package gitops

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// NestedWork is what a job did in a submodule, or in a repository that it made inside the worktree.
type NestedWork struct {
	Path string
	// Commit is that repository's HEAD, or a commit of its uncommitted files on top of
	// that. It is now in the user's repository, on no ref. From a shallow clone it has
	// the files alone, since its history is incomplete.
	Commit Hash
	// Err says why the work could not be stored.
	Err error

	// head is the last of the job's own commits that Commit includes.
	head Hash
}

// inner returns the repository at a path in the worktree.
func (w *Worktree) inner(path string) *Worktree {
	inner := &Worktree{Dir: filepath.Join(w.Dir, path), repo: w.repo, nested: true, settings: w.settings, held: w.held}
	inner.gitDir = cmp.Or(pathIn(inner.link(), linkPrefix), inner.link())
	return inner
}

// collectNested stores the work in the repositories at the paths, and in the
// submodules that the job's commits moved. It also returns the submodules that have
// left the base's commit. A broken repository does not affect the others.
func (w *Worktree) collectNested(ctx context.Context, opts SnapshotOptions, paths []string) (all []NestedWork, moved []string) {
	paths = append(paths, w.movedSubmodules(ctx, opts)...)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		inner := w.inner(name)
		// A worktree that the job added to its repository has no objects of its own.
		if !pathExists(inner.inGitDir("objects")) {
			continue
		}
		head, err := inner.position(ctx)
		var found []NestedWork
		if err == nil {
			found, err = inner.collectOwn(ctx, head.Commit, w.submoduleAt(ctx, opts.Start, name))
		}
		if err != nil {
			found = append(found, NestedWork{Err: err})
		}
		for _, work := range found {
			work.Path = path.Join(name, work.Path)
			all = append(all, work)
		}
		if at := w.submoduleAt(ctx, opts.Base, name); at != "" && head.Commit != "" && at != head.Commit {
			moved = append(moved, name)
		}
	}
	if !w.nested {
		all = append(all, w.collectUnreachedWork(ctx, all)...)
	}
	return all, moved
}

// collectOwn stores the work in a nested repository that was handed over at start.
func (w *Worktree) collectOwn(ctx context.Context, head, start Hash) ([]NestedWork, error) {
	files, err := w.Snapshot(ctx, SnapshotOptions{Base: head, Start: start})
	if err != nil {
		return nil, err
	}
	if files.Tree == "" && (head == "" || head == start || w.published(ctx, head)) {
		return files.Nested, nil
	}
	return append(files.Nested, w.store(ctx, head, files.Tree)), nil
}

// store copies a nested repository's commit to the user's, with a tree of uncommitted files, if any, on top.
func (w *Worktree) store(ctx context.Context, head, tree Hash) NestedWork {
	commit := head
	shallow := pathExists(w.inGitDir("shallow"))
	if tree != "" || shallow {
		cmd := w.git("commit-tree", "--no-gpg-sign", "-m", "Files left in "+filepath.Base(w.Dir), string(cmp.Or(tree, head+"^{tree}")))
		if head != "" && !shallow {
			cmd.args = append(cmd.args, "-p", string(head))
		}
		cmd.env = append(cmd.env, "GIT_AUTHOR_NAME="+scrumName, "GIT_AUTHOR_EMAIL="+scrumEmail,
			"GIT_COMMITTER_NAME="+scrumName, "GIT_COMMITTER_EMAIL="+scrumEmail)
		made, err := cmd.text(ctx)
		if err != nil {
			return NestedWork{Err: err}
		}
		commit = Hash(made)
	}
	if err := w.export(ctx, []Hash{commit}, nil); err != nil {
		return NestedWork{Err: err}
	}
	return NestedWork{Commit: commit, head: head}
}

// published reports whether one of the repository's remotes is known to have the commit.
func (w *Worktree) published(ctx context.Context, commit Hash) bool {
	refs, _ := w.git("for-each-ref", "--count=1", "--contains="+string(commit), "refs/remotes").text(ctx) // on error the work is saved
	return refs != ""
}

// submoduleAt returns the commit that a commit of this repository has for a submodule, or "".
func (w *Worktree) submoduleAt(ctx context.Context, commit Hash, name string) Hash {
	if commit == "" {
		return ""
	}
	cmd := w.git("ls-tree", "-z", string(commit), "--", name)
	cmd.env = append(cmd.env, literalPaths...)
	if entry, _ := cmd.text(ctx); isSubmodule(entry) {
		return Hash(strings.Fields(entry)[2])
	}
	return ""
}

// movedSubmodules lists the checked-out repositories whose commit differs between the start and the base.
func (w *Worktree) movedSubmodules(ctx context.Context, opts SnapshotOptions) []string {
	if opts.Start == "" || opts.Base == "" || opts.Start == opts.Base {
		return nil
	}
	var paths []string
	if w.nested {
		paths, _ = w.git("diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", string(opts.Start), string(opts.Base)).listed(ctx)
	} else {
		// This starts no process, and is asked after every call that committed.
		changes, _ := w.repo.Changes(ctx, opts.Start, opts.Base)
		for _, change := range changes {
			paths = append(paths, change.Path)
		}
	}
	return slices.DeleteFunc(paths, func(name string) bool {
		info, err := os.Lstat(filepath.Join(w.Dir, name))
		return err != nil || !info.IsDir() || !pathExists(filepath.Join(w.Dir, name, ".git"))
	})
}

// submoduleStart is the ref, in a submodule's repository, at the commit that was handed over.
const submoduleStart = "refs/scrum/start"

// submoduleRepositories returns the submodule repositories under the git directory,
// at any depth, whether or not their files are checked out.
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

// resetSubmoduleRefs drops the branches, stashes and reflogs that the last job left
// in a submodule's repository, and marks where the next one starts.
func (w *Worktree) resetSubmoduleRefs(ctx context.Context) error {
	deletions, err := w.git("for-each-ref", "--format=%(if)%(HEAD)%(then)%(else)delete %(refname)%(end)", "--", "refs/heads", "refs/stash").text(ctx)
	if err != nil {
		return err
	}
	commands := slices.DeleteFunc(strings.Split(deletions, "\n"), func(line string) bool { return line == "" })
	commands = append(commands, "update "+submoduleStart+" HEAD")
	if err := w.git("update-ref", "--stdin").withLines(commands).run(ctx); err != nil {
		return err
	}
	return w.git("reflog", "expire", "--expire=all", "--all").run(ctx)
}

// collectUnreachedWork stores the commits in submodules that the work found so far
// lacks: on a branch, in a stash, or left behind by `git submodule update` or `deinit`.
func (w *Worktree) collectUnreachedWork(ctx context.Context, found []NestedWork) (side []NestedWork) {
	var saved []Hash
	for _, work := range found {
		if work.head != "" {
			saved = append(saved, work.head)
		}
	}
	for _, sub := range w.submoduleRepositories() {
		name := strings.ReplaceAll(strings.TrimPrefix(sub.gitDir, w.inGitDir("modules")+"/"), "/modules/", "/")
		tips, err := sub.unsavedTips(ctx, saved)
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

// unsavedTips returns the last commit of each line of work that is not published, handed over or saved.
func (w *Worktree) unsavedTips(ctx context.Context, saved []Hash) (tips []Hash, err error) {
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
