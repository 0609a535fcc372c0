package runner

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
	"github.com/scrum-cli/scrum/sprints/calls"
)

type (
	fleetKey    struct{}
	fleetOpener = func(context.Context, job.Site) (job.Fleet, error)
)

// WithFleet has the runners that are made under the context open their fleets so.
func WithFleet(ctx context.Context, open fleetOpener) context.Context {
	return context.WithValue(ctx, fleetKey{}, open)
}

// WithoutFleet has whatever turns out to need a fleet fail for the reason given.
func WithoutFleet(ctx context.Context, why error) context.Context {
	return WithFleet(ctx, func(_ context.Context, site job.Site) (job.Fleet, error) { return absentFleet{why, site.Folder}, nil })
}

func openFleet(ctx context.Context, site job.Site) (job.Fleet, error) {
	if open, ok := ctx.Value(fleetKey{}).(fleetOpener); ok {
		return open(ctx, site)
	}
	return absentFleet{errors.New("this sprint runs on a fleet: give the same command to scrum-fleet"), site.Folder}, nil
}

const fleetFolderName = "fleet"

func fleetFolder(repo *gitops.Repository, id sprints.ID) string {
	return filepath.Join(journal.Folder(repo, id), fleetFolderName)
}

// OnFleet reports whether a fleet has anything of the sprint to remove.
func OnFleet(repo *gitops.Repository, id sprints.ID) bool {
	return holdsJobs(fleetFolder(repo, id))
}

// AnyOnFleet is OnFleet for all of the repository's sprints.
func AnyOnFleet(repo *gitops.Repository) bool {
	folders, _ := fs.Glob(os.DirFS(journal.Folder(repo, "")), "*/"+fleetFolderName)
	return len(folders) > 0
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

func (f absentFleet) Call(context.Context, job.Call) (calls.Result, error) {
	return calls.Result{}, f.why
}

func (f absentFleet) Collect(context.Context, calls.ID) (calls.Result, error) {
	return calls.Result{}, f.why
}

func (f absentFleet) Check(context.Context, job.Check) (job.CheckResult, error) {
	return job.CheckResult{}, f.why
}

func (f absentFleet) Running(context.Context, calls.ID) (bool, error) { return false, f.why }

func (absentFleet) Late(context.Context) (map[calls.ID][]calls.Usage, error) { return nil, nil }

func (f absentFleet) Remove(context.Context) error {
	if holdsJobs(f.folder) {
		return f.why
	}
	return nil
}

func (absentFleet) Close() {}
