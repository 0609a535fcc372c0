package gitops

import (
	"context"
	"strings"
)

// Position is where a worktree's HEAD stands.
type Position struct {
	// Commit is empty on a branch that has none.
	Commit Hash
	// Branch is empty where HEAD is detached or Commit is empty.
	Branch string
	// Unfinished names an operation that is half done, such as "rebase".
	Unfinished string
}

// operationTraces are the files by which git knows what is half done.
var operationTraces = []struct{ file, operation string }{
	{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
	{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
}

// position returns where the borrower left HEAD.
func (w *Worktree) position(ctx context.Context) (Position, error) {
	var at Position
	for _, trace := range operationTraces {
		if pathExists(w.inGitDir(trace.file)) {
			at.Unfinished = trace.operation
			break
		}
	}
	out, err := w.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--").text(ctx)
	if exited(err, 128) {
		return at, nil
	} else if err != nil {
		return at, err
	}
	lines := strings.Split(out, "\n")
	at.Commit = Hash(lines[0])
	if name, ok := strings.CutPrefix(lines[1], "refs/heads/"); ok {
		at.Branch = name
	}
	return at, nil
}

// StartBranch puts a branch at HEAD and switches to it.
func (w *Worktree) StartBranch(ctx context.Context, name string) error {
	return w.git("switch", "--quiet", "--no-track", "--force-create="+name).run(ctx)
}
