package job

import (
	"context"
	"errors"
	"os"

	"github.com/scrum-cli/scrum/sprints/calls"
)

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
	return WithFleet(ctx, func(_ context.Context, site Site) (Fleet, error) { return absentFleet{why, site.Folder}, nil })
}

// OpenFleet opens a fleet with the context's opener. Without one, the fleet refuses every job.
func OpenFleet(ctx context.Context, site Site) (Fleet, error) {
	if open, ok := ctx.Value(fleetKey{}).(FleetOpener); ok {
		return open(ctx, site)
	}
	return absentFleet{errors.New("this sprint runs on a fleet: give the same command to scrum-fleet"), site.Folder}, nil
}

// absentFleet lets a driver do all that needs no job.
type absentFleet struct {
	why    error
	folder string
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
	if _, err := os.Stat(f.folder); err == nil {
		return f.why
	}
	return nil
}

func (absentFleet) Close() {}
