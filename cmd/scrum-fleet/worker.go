package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/fleet"
	"github.com/scrum-cli/scrum/cmd/internal/cli"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

func newWorker() *cobra.Command {
	var (
		opts  fleet.WorkerOptions
		flags sprints.Fleet
	)
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Do a fleet's jobs in this clone",
		Long: `Do the jobs of this repository's sprints, with this machine's agents, logins and
sandbox. It runs whatever anyone orders who can write to both the task queue and
the git remote. TERM or Ctrl-C lets the running jobs finish, and a second one
interrupts them.`,
		Example: `  scrum-fleet worker
  scrum-fleet worker --address temporal.internal:7233 --queue ci --jobs 16`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&flags.Address, "address", "", "the Temporal server's `HOST:PORT` (default: fleet.address)")
	cmd.Flags().StringVar(&flags.Namespace, "namespace", "", "its `namespace` (default: fleet.namespace)")
	cmd.Flags().StringVar(&flags.Remote, "remote", "", "the git `remote` that the driver pushes to (default: fleet.remote)")
	cmd.Flags().StringSliceVar(&opts.Queues, "queue", nil, "the task `queues` to serve, with commas between (default: fleet.queue)")
	cmd.Flags().IntVar(&opts.Jobs, "jobs", 4, "how many agents and checks run at once")
	cmd.Flags().StringVar(&opts.Name, "name", "", "a `name` that no other worker has (default: from the host and the clone)")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		repo, err := gitops.Open(ctx, ".")
		if err != nil {
			return err
		}
		defer repo.Close()
		if opts.Config, err = workerConfig(ctx, repo, flags); err != nil {
			return err
		}
		opts.Repo, opts.Version, opts.Interrupt = repo, cli.Version(), secondSignal()
		opts.Note = func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), time.Now().Format(time.TimeOnly), text) }
		return fleet.Work(ctx, opts)
	}
	return cmd
}

// workerConfig lays the flags over the clone's configuration.
func workerConfig(ctx context.Context, repo *gitops.Repository, flags sprints.Fleet) (sprints.Config, error) {
	c, err := ceremonies.OwnConfig(ctx, repo)
	if err != nil {
		return c, err
	}
	if !c.Fleet.On() {
		c.Fleet = sprints.DefaultFleet()
	}
	f := &c.Fleet
	f.Address, f.Namespace, f.Remote = cmp.Or(flags.Address, f.Address), cmp.Or(flags.Namespace, f.Namespace), cmp.Or(flags.Remote, f.Remote)
	if !f.On() {
		return c, fmt.Errorf("no Temporal server is named: pass --address HOST:PORT, or set fleet.address in %s", sprints.ConfigPath)
	}
	return c, config.Validate(c)
}

// secondSignal returns a channel that is closed when the user insists.
func secondSignal() <-chan struct{} {
	signals, second := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		<-signals
		close(second)
	}()
	return second
}
