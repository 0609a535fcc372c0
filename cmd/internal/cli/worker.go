package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/config"
)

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
sandbox. It runs whatever anyone orders who can write to both the task queue and
the git remote. TERM or Ctrl-C lets the running jobs finish, and a second one
interrupts them.

The worker is in the program scrum-fleet, which scrum starts in its own place.`,
		Example: `  scrum worker
  scrum-fleet worker --address temporal.internal:7233 --queue ci --jobs 16`,
		Args: takes(0, 0, "worker takes no argument"),
	}
	opts := WorkerOptions{Note: func(text string) { fmt.Fprintln(a.stderr, time.Now().Format(time.TimeOnly), text) }}
	cmd.Flags().StringVar(&opts.Fleet.Address, "address", "", "the Temporal server's `host:port` (default: fleet.address)")
	cmd.Flags().StringVar(&opts.Fleet.Namespace, "namespace", "", "its `namespace` (default: fleet.namespace)")
	cmd.Flags().StringVar(&opts.Fleet.Remote, "remote", "", "the git `remote` that the driver pushes to (default: fleet.remote)")
	cmd.Flags().StringSliceVar(&opts.Queues, "queue", nil, "the task `queues` to serve, with commas between (default: fleet.queue)")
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
