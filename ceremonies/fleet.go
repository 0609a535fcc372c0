package ceremonies

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
)

// FleetOpener makes the fleet of a sprint whose configuration names one. It contacts nothing yet.
type FleetOpener func(context.Context, job.Site) (job.Fleet, error)

// WithFleet lets whatever is done under the context give jobs to a fleet. This
// package has none of its own, so that a program can do without linking one.
func WithFleet(ctx context.Context, open FleetOpener) context.Context {
	return runner.WithFleet(ctx, open)
}

// WithoutFleet has whatever turns out to need a fleet fail for the reason given.
func WithoutFleet(ctx context.Context, why error) context.Context {
	return runner.WithoutFleet(ctx, why)
}

// UsesFleet reports whether the configuration names a fleet, or one has jobs of any sprint here.
func UsesFleet(ctx context.Context, repo *gitops.Repository) bool {
	// Whoever goes on to need the configuration tells what is wrong with it.
	if config, _ := settings.Config(ctx, repo); config.Fleet.On() {
		return true
	}
	return runner.AnyOnFleet(repo)
}
