package local

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/sprints"
)

// closedInGit is what a job has no business with in the shared git directory.
// The directory itself stays open, because git takes its locks there.
var closedInGit = []string{"config", "config.worktree", "hooks", "info", "HEAD", "index", "modules", "worktrees", "scrum", "refs/scrum"}

// findSandbox returns "" where jobs are to run unconfined.
func findSandbox(ctx context.Context, setting sprints.Sandbox) (sandbox.Bubblewrap, error) {
	if setting == sprints.SandboxOff {
		return "", nil
	}
	bwrap, err := sandbox.Find(ctx)
	if err != nil && setting == sprints.SandboxOn {
		return "", fmt.Errorf("sandbox is on, but %w", err)
	}
	return bwrap, nil
}

// confine returns the command line that keeps a program to its worktree and
// the paths given, or nil without a sandbox.
func (r *Runner) confine(l *lease, own ...string) ([]string, error) {
	if r.bwrap == "" {
		return nil, nil
	}
	worktrees, err := r.Repo.Worktrees()
	if err != nil {
		return nil, err
	}
	git := r.Repo.CommonDir
	closed := []string{r.Repo.Root, filepath.Dir(filepath.Dir(r.dir))}
	if filepath.Base(git) == ".git" {
		closed = append(closed, filepath.Dir(git))
	}
	for _, worktree := range worktrees {
		closed = append(closed, worktree.Dir)
	}
	for _, name := range closedInGit {
		closed = append(closed, filepath.Join(git, name))
	}
	// Only what exists can be closed.
	sandbox.Provide(filepath.Join(git, "hooks"), filepath.Join(git, "refs/scrum"))

	var granted []string
	for _, path := range r.Config.Workspace.Writable {
		granted = append(granted, sandbox.FromHome(path))
	}
	sandbox.Provide(granted...)
	return r.sandboxCommand(l, slices.Concat(
		sandbox.Scratch(), sandbox.Writable(granted...), sandbox.ReadOnly(closed...),
		sandbox.Writable(git, l.Dir, l.GitDir()), sandbox.Writable(own...),
	)), nil
}

var refusedWrite = regexp.MustCompile(`(?i)read-only file system|\bEROFS\b`)

// sandboxHint is added to the output of a check or an agent that the sandbox may have failed.
func (r *Runner) sandboxHint(output string) string {
	if r.bwrap == "" || !refusedWrite.MatchString(output) {
		return ""
	}
	return "\n[The sandbox allows writes only to the worktree, temporary files and build caches. The user can list other paths under workspace.writable.]\n"
}
