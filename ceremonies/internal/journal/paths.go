package journal

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// Paths returns the directories that the journal stores as markers. Its state
// has them in full, as they are on this machine.
func (j *Of[S]) Paths() localpath.Map { return pool.Paths(j.repo, j.State().Parameters().Config) }

// withPaths carries a draft forward. The configuration says where the worktrees
// are, so a step whose own events change that is taken again.
func (j *Of[S]) withPaths(from draft[S], step func(*draft[S], localpath.Map) error) (draft[S], error) {
	next := from
	if err := step(&next, pool.Paths(j.repo, from.state.Parameters().Config)); err != nil {
		return from, err
	}
	if next.state.Parameters().Config.Workspace.Root == from.state.Parameters().Config.Workspace.Root {
		return next, nil
	}
	err := step(&from, pool.Paths(j.repo, next.state.Parameters().Config))
	return from, err
}

// extend is the one way by which new events enter the journal. It returns the
// draft after them, and the lines to store, which hold no local path.
func (j *Of[S]) extend(from draft[S], events []sprints.Event) (next draft[S], lines []byte, err error) {
	plain, err := encode(events)
	if err != nil {
		return from, nil, err
	}
	next, err = j.withPaths(from, func(d *draft[S], paths localpath.Map) error {
		lines = paths.HideJSON(plain)
		return d.advance(S.Apply, decode(paths.ExpandJSON(lines)))
	})
	return next, lines, err
}

// Folder is where a sprint keeps what stays out of git: locks, transcripts and logs.
func Folder(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(repo.CommonDir, "scrum", string(id))
}

// LogFolder holds a folder for each of a sprint's calls and runs of checks.
func LogFolder(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(Folder(repo, id), "logs")
}

// CallFolder is where a call's transcript is, in the clone that made the call.
func CallFolder(repo *gitops.Repository, id sprints.ID, call calls.ID) string {
	return filepath.Join(LogFolder(repo, id), filepath.Base(string(call)))
}

// Discard removes the folder of a sprint that never opened.
func Discard(repo *gitops.Repository, id sprints.ID) error {
	err := os.RemoveAll(Folder(repo, id))
	// This fails, as it should, where other sprints have their folders.
	_ = os.Remove(filepath.Dir(Folder(repo, id)))
	return err
}

// SightingPath is the file that holds what a pull request looked like at the last poll.
func SightingPath(repo *gitops.Repository, id sprints.ID, number int) string {
	return filepath.Join(Folder(repo, id), fmt.Sprintf("pull-%d.json", number))
}
