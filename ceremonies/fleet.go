package ceremonies

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// FleetOpener makes the fleet of a sprint whose configuration names one. It contacts nothing yet.
type FleetOpener func(context.Context, job.Site) (job.Fleet, error)

type fleetKey struct{}

// WithFleet lets whatever is done under the context give jobs to a fleet. This
// package has none of its own, so that a program can do without linking one.
func WithFleet(ctx context.Context, open FleetOpener) context.Context {
	return context.WithValue(ctx, fleetKey{}, open)
}

// WithoutFleet has whatever turns out to need a fleet fail for the reason given.
func WithoutFleet(ctx context.Context, why error) context.Context {
	return WithFleet(ctx, func(_ context.Context, site job.Site) (job.Fleet, error) { return absentFleet{why, site.Folder}, nil })
}

func openFleet(ctx context.Context, site job.Site) (job.Fleet, error) {
	if open, ok := ctx.Value(fleetKey{}).(FleetOpener); ok {
		return open(ctx, site)
	}
	return absentFleet{errors.New("this sprint runs on a fleet: give the same command to scrum-fleet"), site.Folder}, nil
}

// UsesFleet reports whether the configuration names a fleet, or one has jobs of any sprint here.
func UsesFleet(ctx context.Context, repo *gitops.Repository) bool {
	// Whoever goes on to need the configuration tells what is wrong with it.
	if config, _, _ := readConfig(settingsFiles(ctx, repo)); config.Fleet.On() {
		return true
	}
	folders, _ := fs.Glob(os.DirFS(journal.Folder(repo, "")), "*/"+fleetFolderName)
	return len(folders) > 0
}

const fleetFolderName = "fleet"

func fleetFolder(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(journal.Folder(repo, id), fleetFolderName)
}

// holdsJobs reports whether the fleet with that folder has anything to remove.
func holdsJobs(folder string) bool {
	_, err := os.Stat(folder)
	return err == nil
}

// absentFleet lets a driver do all that needs no job.
type absentFleet struct {
	why    error
	folder string
}

func (f absentFleet) Ready(context.Context) error { return f.why }

func (f absentFleet) Call(context.Context, job.Call) (sprints.CallResult, error) {
	return sprints.CallResult{}, f.why
}

func (f absentFleet) Collect(context.Context, sprints.CallID) (sprints.CallResult, error) {
	return sprints.CallResult{}, f.why
}

func (f absentFleet) Check(context.Context, job.Check) (job.CheckResult, error) {
	return job.CheckResult{}, f.why
}

func (f absentFleet) Running(context.Context, sprints.CallID) (bool, error) { return false, f.why }

func (f absentFleet) Remove(context.Context) error {
	if holdsJobs(f.folder) {
		return f.why
	}
	return nil
}

func (absentFleet) Close() {}

// OwnConfig reads the configuration as the files have it, and detects nothing.
func OwnConfig(ctx context.Context, repo *gitops.Repository) (sprints.Config, error) {
	config, _, err := readConfig(settingsFiles(ctx, repo))
	return config, err
}
