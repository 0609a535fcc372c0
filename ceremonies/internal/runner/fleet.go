package runner

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

const fleetFolderName = "fleet"

func fleetFolder(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(journal.Folder(repo, id), fleetFolderName)
}

// OnFleet reports whether a fleet has anything of the sprint to remove.
func OnFleet(repo *gitops.Repository, id sprints.ID) bool {
	_, err := os.Stat(fleetFolder(repo, id))
	return err == nil
}

// AnyOnFleet is OnFleet for all of the repository's sprints.
func AnyOnFleet(repo *gitops.Repository) bool {
	folders, _ := fs.Glob(os.DirFS(journal.Folder(repo, "")), "*/"+fleetFolderName)
	return len(folders) > 0
}
