package workshop

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Scratch does something in a workshop that is no sprint's, and leaves nothing of it.
func Scratch(ctx context.Context, repo *gitops.Repository, c sprints.Config, do func(Workshop) error) error {
	logs, err := os.MkdirTemp("", "scrum-doctor-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(logs)
	scratch := sprints.ID(filepath.Base(logs))
	c.MaxJobs = 1
	shop, err := workshopAt(ctx, job.Site{Repo: repo, Sprint: scratch, Config: c, Folder: filepath.Join(logs, fleetFolderName), Logs: logs, Saved: journal.SavedRef(scratch)})
	if err != nil {
		return err
	}
	defer shop.Leave()
	return errors.Join(do(shop), shop.Dismantle(context.WithoutCancel(ctx)))
}
