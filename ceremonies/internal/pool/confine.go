package pool

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/sprints/config"
)

// findSandbox returns "" where jobs are to run unconfined.
func findSandbox(ctx context.Context, setting config.Sandbox) (sandbox.Bubblewrap, error) {
	if setting == config.SandboxOff {
		return "", nil
	}
	bwrap, err := sandbox.Find(ctx)
	if err != nil && setting == config.SandboxOn {
		return "", fmt.Errorf("sandbox is on, but %w", err)
	}
	return bwrap, nil
}

// confine returns the command line that keeps a program to its worktree, its
// own repository and the paths given, and isolates it if the job is. It is nil without a sandbox.
func (r *Runner) confine(l *lease, own ...string) ([]string, error) {
	if r.bwrap == "" {
		return nil, nil
	}
	closed, err := r.Repo.Directories()
	if err != nil {
		return nil, err
	}
	closed = append(closed, filepath.Dir(filepath.Dir(r.Dir)))

	granted := r.granted()
	sandbox.Provide(granted...)
	rules := slices.Concat(
		sandbox.Scratch(), sandbox.Writable(granted...), sandbox.ReadOnly(closed...),
		sandbox.Writable(l.Dir, l.GitDir()), sandbox.Writable(own...), r.cliRules(l),
	)
	if l.isolation != nil {
		return l.isolation.Command(rules), nil
	}
	return r.bwrap.Command(rules), nil
}

// granted returns the paths of workspace.writable.
func (r *Runner) granted() []string {
	var granted []string
	for _, path := range r.Config.Workspace.Writable {
		granted = append(granted, sandbox.FromHome(path))
	}
	return granted
}

var refusedWrite = regexp.MustCompile(`(?i)read-only file system|\bEROFS\b`)

// sandboxHint is added to the output of a check or an agent that the sandbox may have failed.
func (r *Runner) sandboxHint(output string) string {
	if r.bwrap == "" || !refusedWrite.MatchString(output) {
		return ""
	}
	return "\n[The sandbox allows writes only to the worktree, temporary files and build caches. The user can list other paths under workspace.writable.]\n"
}
