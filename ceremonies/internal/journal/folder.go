package journal

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
)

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
