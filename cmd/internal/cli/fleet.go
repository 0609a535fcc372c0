package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/ceremonies/setup"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/gitops"
)

const (
	fleetProgram = "scrum-fleet"
	// handedOverBy holds the version of the scrum that started scrum-fleet in its place.
	handedOverBy = "SCRUM_HANDED_OVER_BY"
)

// Fleet is what scrum-fleet adds to scrum.
type Fleet struct {
	Open job.FleetOpener
	// Work does a fleet's jobs until the context ends.
	Work func(context.Context, *gitops.Repository, WorkerOptions) error
}

// drivers are the commands, besides a bare goal, that may start, collect or clear away a sprint's jobs.
var drivers = []string{
	"run", "resume", "abort", "pr", "reconcile-pr", "init", "start", "measure", "iterate", "qa", "fork", "archive", "master-plan",
	"doctor", "salvage", "cleanup",
}

func drives(cmd *cobra.Command) bool {
	path := strings.Fields(cmd.CommandPath())
	if len(path) == 1 {
		return cmd.Flags().NArg()+cmd.Flags().NFlag() > 0
	}
	return slices.Contains(drivers, path[1])
}

// joinFleet plugs the fleet in. Without one, a command that needs it is handed over before it reads or prints anything.
func (a *app) joinFleet(cmd *cobra.Command) error {
	switch ctx := cmd.Context(); {
	case a.fleet != nil:
		cmd.SetContext(job.WithFleet(ctx, a.fleet.Open))
		return checkHandOver()
	case drives(cmd) && a.usesFleet(ctx):
		// The command may yet be for a sprint that has no fleet.
		cmd.SetContext(job.WithoutFleet(ctx, handOver()))
	}
	return nil
}

func (a *app) usesFleet(ctx context.Context) (uses bool) {
	// Outside a repository, the command says so itself.
	_ = a.inRepository(ctx, func(repo *gitops.Repository) error {
		uses = setup.UsesFleet(ctx, repo)
		return nil
	})
	return uses
}

// handOver replaces this process, so that signals, the terminal and the exit code need no relay. It returns only why it could not.
func handOver() error {
	program, err := findFleetProgram()
	// A scrum under the other name would hand over for ever.
	if _, handed := os.LookupEnv(handedOverBy); err != nil || handed {
		return errors.New("a fleet needs scrum-fleet, which is neither beside scrum nor on the PATH: install both from one release, or with `make install`")
	}
	err = syscall.Exec(program, append([]string{program}, os.Args[1:]...), append(os.Environ(), handedOverBy+"="+Version()))
	return fmt.Errorf("%s cannot be started (%w): install it again", program, err)
}

func findFleetProgram() (string, error) {
	if self, err := os.Executable(); err == nil {
		if beside, err := process.LookPath(filepath.Join(filepath.Dir(self), fleetProgram)); err == nil {
			return beside, nil
		}
	}
	return process.LookPath(fleetProgram)
}

func checkHandOver() error {
	version, handed := os.LookupEnv(handedOverBy)
	if handed && version != Version() {
		return fmt.Errorf("scrum is %s, and %s is %s: install both from one version", version, os.Args[0], Version())
	}
	return os.Unsetenv(handedOverBy)
}
