package gitops

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// CurrentBranch returns the short name of the branch that the user's checkout
// is on, even if it has no commit yet, or "" if HEAD is detached.
func (r *Repository) CurrentBranch(ctx context.Context) (string, error) {
	ref, err := headRef(ctx, r.gitDir)
	return strings.TrimPrefix(string(ref), "refs/heads/"), err
}

// Dirty reports whether the user's checkout differs from its HEAD. An untracked
// file counts unless it is ignored. It takes no lock and leaves the index alone.
func (r *Repository) Dirty(ctx context.Context) (bool, error) {
	out, err := r.git("status", "--porcelain", "--untracked-files=normal", "--no-renames").bytes(ctx)
	return len(out) > 0, err
}

// CheckedOutAt returns the directory of a worktree that is on the branch, or is
// rebasing or bisecting it, or "" if there is none. A worktree whose directory is
// gone does not count.
func (r *Repository) CheckedOutAt(ctx context.Context, branch string) (string, error) {
	// `git worktree list` shows neither a rebase nor a bisect, and now and then
	// dies while another worktree is being added.
	linked, err := r.linkedGitDirs()
	if err != nil {
		return "", err
	}
	for _, gitDir := range append([]string{r.CommonDir}, linked...) {
		head, err := headRef(ctx, gitDir)
		if err != nil {
			return "", err
		}
		if head != BranchRef(branch) && !slices.Contains(suspendedBranches(gitDir), BranchRef(branch)) {
			continue
		}
		if dir, err := r.checkoutOf(ctx, gitDir); dir != "" || err != nil {
			return dir, err
		}
	}
	return "", nil
}

// headRef returns the ref that a worktree's HEAD names, or "" if it is detached.
func headRef(ctx context.Context, gitDir string) (Ref, error) {
	name, attached := strings.CutPrefix(readTrimmed(filepath.Join(gitDir, "HEAD")), "ref: ")
	if !attached {
		return "", nil
	}
	if Ref(name).valid() {
		return Ref(name), nil
	}
	// Where refs are kept in a reftable, the file is only a placeholder.
	cmd := git(gitDir, "symbolic-ref", "--quiet", "HEAD")
	cmd.env = []string{"GIT_DIR=" + gitDir}
	name, err := cmd.text(ctx)
	if exited(err, 1) {
		return "", nil
	}
	return Ref(name), err
}

// suspendedBranches returns the refs that a worktree's rebase or bisect will
// move or return to when it ends.
func suspendedBranches(gitDir string) []Ref {
	var refs []Ref
	for _, file := range []string{"rebase-merge/head-name", "rebase-merge/update-refs", "rebase-apply/head-name"} {
		for name := range strings.SplitSeq(readTrimmed(filepath.Join(gitDir, file)), "\n") {
			refs = append(refs, Ref(name))
		}
	}
	if branch := readTrimmed(filepath.Join(gitDir, "BISECT_START")); branch != "" {
		refs = append(refs, BranchRef(branch))
	}
	return refs
}

// checkoutOf returns the checkout that belongs to a git directory, if it has one.
func (r *Repository) checkoutOf(ctx context.Context, gitDir string) (string, error) {
	switch gitDir {
	case r.gitDir:
		return r.Root, nil
	case r.CommonDir:
		bare, err := r.git("config", "--file", filepath.Join(gitDir, "config"), "--type=bool", "--default=false", "core.bare").text(ctx)
		if err != nil || bare == "true" {
			return "", err
		}
		return strings.TrimSuffix(gitDir, "/.git"), nil
	}
	if link := pathIn(filepath.Join(gitDir, "gitdir"), ""); pathExists(link) {
		return filepath.Dir(link), nil
	}
	return "", nil
}

// UntrackedEntry is a file that git does not track, by its path from the checkout's top.
type UntrackedEntry struct {
	Path    string
	Ignored bool
}

// Untracked lists the files in the user's checkout that git does not track. A
// directory that is ignored as a whole is one entry, which ends in a slash.
func (r *Repository) Untracked(ctx context.Context) ([]UntrackedEntry, error) {
	entries, err := r.git("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules",
		"--untracked-files=all", "--ignored=matching").listed(ctx)
	var untracked []UntrackedEntry
	for _, entry := range entries {
		if state := entry[:2]; state == "??" || state == "!!" {
			untracked = append(untracked, UntrackedEntry{Path: entry[3:], Ignored: state == "!!"})
		}
	}
	return untracked, err
}

// linkedGitDirs returns git's record of each linked worktree, which is that
// worktree's git directory.
func (r *Repository) linkedGitDirs() ([]string, error) {
	return pathsIn(filepath.Join(r.CommonDir, "worktrees"))
}

// Directories returns the directories that hold any part of the repository: its git
// directory, each of its checkouts, and the objects that it borrows.
func (r *Repository) Directories() ([]string, error) {
	dirs := []string{r.Root, r.CommonDir}
	if filepath.Base(r.CommonDir) == ".git" {
		dirs = append(dirs, filepath.Dir(r.CommonDir))
	}
	for line := range strings.Lines(readTrimmed(filepath.Join(r.CommonDir, alternatesFile))) {
		dirs = append(dirs, absolute(filepath.Join(r.CommonDir, "objects"), strings.TrimSuffix(line, "\n")))
	}
	linked, err := r.linkedGitDirs()
	for _, gitDir := range linked {
		if link := pathIn(filepath.Join(gitDir, "gitdir"), ""); link != "" {
			dirs = append(dirs, filepath.Dir(link))
		}
	}
	return dirs, err
}

// MainCheckout returns the top directory of the repository's main worktree. For
// a linked worktree of a bare repository, that is Root.
func (r *Repository) MainCheckout() string {
	if main, ok := strings.CutSuffix(r.CommonDir, "/.git"); ok && r.gitDir != r.CommonDir {
		return main
	}
	return r.Root
}

// UntrackedTop lists what git does not track in the checkout at dir, ignored or
// not. A directory with no tracked file is one entry, which ends in a slash.
// Unlike Untracked, it examines no tracked file and enters no such directory.
func UntrackedTop(ctx context.Context, dir string) ([]string, error) {
	return git(dir, "ls-files", "-z", "--others", "--directory").listed(ctx)
}

// SubmoduleCheckouts returns the top directories of the submodules that are
// checked out in the checkout at dir, at any depth.
func SubmoduleCheckouts(ctx context.Context, dir string) ([]string, error) {
	if !pathExists(filepath.Join(dir, ".gitmodules")) {
		return nil, nil
	}
	paths, err := submodulePaths(ctx, git(dir, "config", "-z", "--file=.gitmodules", "--get-regexp", submodulePathKeys))
	if err != nil {
		return nil, err
	}
	var checkouts []string
	for _, path := range paths {
		top := filepath.Join(dir, path)
		// A path that leads back to dir would be followed forever.
		resolved, _ := filepath.EvalSymlinks(top)
		if !strings.HasPrefix(resolved, dir+"/") || !pathExists(filepath.Join(top, ".git")) {
			continue
		}
		inner, err := SubmoduleCheckouts(ctx, resolved)
		if err != nil {
			return nil, err
		}
		checkouts = append(append(checkouts, resolved), inner...)
	}
	return checkouts, nil
}
