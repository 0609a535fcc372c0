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
	"time"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/ceremonies/setup"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/config"
)

const (
	fleetProgram = "scrum-fleet"
	// handedOverBy is the variable with the version of the scrum that started scrum-fleet in its place.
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
	"revise", "update", "doctor", "salvage", "cleanup",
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

// WorkerOptions are what the worker's command line asks for. An empty field was not given.
type WorkerOptions struct {
	// Fleet has the address, the namespace and the remote.
	Fleet  config.Fleet
	Queues []string
	Jobs   int
	Name   string
	// Note prints a line of progress.
	Note func(string)
}

func newWorker(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Do a fleet's jobs in this clone",
		Long: `Do the jobs of this repository's sprints, with this machine's agents, logins and
sandbox. It runs any job from anyone who can write to both the task queue and
the git remote. TERM or Ctrl-C lets the running jobs finish, and a second one
interrupts them.

The worker is in the program scrum-fleet, which scrum starts in its own place.`,
		Example: `  scrum worker
  scrum-fleet worker --address temporal.internal:7233 --queue ci --jobs 16`,
		Args: argCount(0, 0, "worker takes no argument"),
	}
	opts := WorkerOptions{Note: func(text string) { fmt.Fprintln(a.stderr, time.Now().Format(time.TimeOnly), text) }}
	cmd.Flags().StringVar(&opts.Fleet.Address, "address", "", "the Temporal server's `host:port` (default: fleet.address)")
	cmd.Flags().StringVar(&opts.Fleet.Namespace, "namespace", "", "its `namespace` (default: fleet.namespace)")
	cmd.Flags().StringVar(&opts.Fleet.Remote, "remote", "", "the git `remote` that the driver pushes to (default: fleet.remote)")
	cmd.Flags().StringSliceVar(&opts.Queues, "queue", nil, "the task `queues` to serve, separated by commas (default: fleet.queue)")
	cmd.Flags().IntVar(&opts.Jobs, "jobs", 4, "the `number` of agents and checks that run at once")
	cmd.Flags().StringVar(&opts.Name, "name", "", "a `name` that no other worker has (default: from the host and the clone)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if a.fleet == nil {
			return handOver()
		}
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error { return a.fleet.Work(cmd.Context(), repo, opts) })
	}
	return cmd
}
