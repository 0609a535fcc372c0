// Command scrum-fleet is scrum with a fleet: it drives sprints whose jobs run on
// other machines, and is the worker there. It is a program of its own so that
// scrum does not link Temporal's SDK.
package main

import (
	"context"
	"os"

	"github.com/scrum-cli/scrum/ceremonies/fleet"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/cmd/internal/cli"
)

func main() {
	os.Exit(cli.Main(&cli.Fleet{
		Open: func(ctx context.Context, site job.Site) (job.Fleet, error) {
			return fleet.Open(ctx, site, cli.Version())
		},
		Work: work,
	}))
}
