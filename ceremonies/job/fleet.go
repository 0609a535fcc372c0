package job

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Fleet is a Runner whose jobs are done on other machines, and go on when the
// driver dies. Its Collect waits for a call that still runs, beside other jobs,
// and stops that call when ctx ends.
type Fleet interface {
	Runner
	// Ready says why no job could be done now, with the fix.
	Ready(ctx context.Context) error
	// Running reports whether Collect would have to wait for a call.
	Running(ctx context.Context, id calls.ID) (bool, error)
	// Late finds the ended calls of which an attempt has reported since, and returns
	// all that their lost attempts consumed. It saves their work, and can be repeated.
	Late(ctx context.Context) (map[calls.ID][]calls.Usage, error)
	// Remove clears away what carried the sprint's jobs. It can be repeated.
	// No call may be running, and a later job starts afresh.
	Remove(ctx context.Context) error
	// Close ends the checks that an earlier driver left and this one never asked for.
	Close()
}

// Site is the sprint that a Fleet works for.
type Site struct {
	Repo   *gitops.Repository
	Sprint sprints.ID
	Config config.Config
	// Dir is the fleet's own, and exists from its first job until Remove.
	// Logs gets a subdirectory for each call and each run of checks.
	Dir, Logs string
	// Saved is the prefix of the refs that hold agents' work.
	Saved gitops.Ref
	// Local collects the calls that the fleet was never given.
	Local Runner
	// Note is told of a wait that the user may want to end.
	Note func(string)
}

// ProgressFile holds the Progress of a call on a fleet, in its log directory.
const ProgressFile = "progress.json"

// Progress is what a call's last heartbeat said.
type Progress struct {
	Worker string `json:"worker"`
	// Spent has an entry for each attempt whose agent has started.
	Spent map[string]calls.Usage `json:"spent,omitempty"`
	// Latest is the last thing that the agent said or did.
	Latest transcript.Entry `json:"latest,omitzero"`
}

// ReadProgress returns the zero value for a call that no worker has reported on.
func ReadProgress(dir string) (progress Progress) {
	_ = jsonfile.Read(filepath.Join(dir, ProgressFile), &progress) // The next heartbeat replaces a file that a crash tore.
	return progress
}

// FleetOpener makes the fleet of a sprint whose configuration names one. It contacts nothing yet.
type FleetOpener func(context.Context, Site) (Fleet, error)

type fleetKey struct{}

// WithFleet lets whatever is done under the context give jobs to a fleet. The
// ceremonies have none of their own, so that a program can do without linking one.
func WithFleet(ctx context.Context, open FleetOpener) context.Context {
	return context.WithValue(ctx, fleetKey{}, open)
}

// WithoutFleet has whatever turns out to need a fleet fail for the reason given.
func WithoutFleet(ctx context.Context, why error) context.Context {
	return WithFleet(ctx, func(_ context.Context, site Site) (Fleet, error) { return absentFleet{why, site.Dir}, nil })
}

// OpenFleet opens a fleet with the context's opener. Without one, the fleet refuses every job.
func OpenFleet(ctx context.Context, site Site) (Fleet, error) {
	if open, ok := ctx.Value(fleetKey{}).(FleetOpener); ok {
		return open(ctx, site)
	}
	return absentFleet{errors.New("this sprint runs on a fleet: give the same command to scrum-fleet"), site.Dir}, nil
}

// NoFleet returns the Fleet of a sprint whose jobs are done on this machine. It is
// always ready, has nothing to wait for or to remove, and must be given no job.
func NoFleet() Fleet { return absentFleet{} }

// absentFleet lets a driver do all that needs no job.
type absentFleet struct {
	why error
	dir string
}

func (f absentFleet) Ready(context.Context) error { return f.why }

func (f absentFleet) Call(context.Context, Call) (calls.Result, error) {
	return calls.Result{}, f.why
}

func (f absentFleet) Collect(context.Context, calls.ID) (calls.Result, error) {
	return calls.Result{}, f.why
}

func (f absentFleet) Check(context.Context, Check) (CheckResult, error) {
	return CheckResult{}, f.why
}

func (f absentFleet) Running(context.Context, calls.ID) (bool, error) { return false, f.why }

func (absentFleet) Late(context.Context) (map[calls.ID][]calls.Usage, error) { return nil, nil }

func (f absentFleet) Remove(context.Context) error {
	if _, err := os.Stat(f.dir); err == nil {
		return f.why
	}
	return nil
}

func (absentFleet) Close() {}
