// Command scrum-fleet is scrum with a fleet: it drives sprints whose jobs run on
// other machines, and is the worker there. It is a program of its own so that
// scrum does not link Temporal's SDK.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/scrum-cli/scrum/ceremonies/fleet"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/ceremonies/setup"
	"github.com/scrum-cli/scrum/cmd/internal/cli"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/config"
)

func main() {
	os.Exit(cli.Main(&cli.Fleet{
		Open: func(ctx context.Context, site job.Site) (job.Fleet, error) {
			return fleet.Open(ctx, site, cli.Version())
		},
		Work: work,
	}))
}

func work(ctx context.Context, repo *gitops.Repository, asked cli.WorkerOptions) error {
	c, err := workerConfig(ctx, repo, asked.Fleet)
	if err != nil {
		return err
	}
	return fleet.Work(ctx, fleet.WorkerOptions{
		Repo: repo, Config: c, Version: cli.Version(), Interrupt: secondSignal(),
		Name: asked.Name, Queues: asked.Queues, Jobs: asked.Jobs, Note: asked.Note,
	})
}

// workerConfig lays the flags over the clone's configuration.
func workerConfig(ctx context.Context, repo *gitops.Repository, flags config.Fleet) (config.Config, error) {
	c, err := setup.ReadConfig(ctx, repo)
	if err != nil {
		return c, err
	}
	if !c.Fleet.On() {
		c.Fleet = config.DefaultFleet()
	}
	f := &c.Fleet
	f.Address = cmp.Or(flags.Address, f.Address)
	f.Namespace = cmp.Or(flags.Namespace, f.Namespace)
	f.Remote = cmp.Or(flags.Remote, f.Remote)
	if !f.On() {
		return c, fmt.Errorf("no Temporal server is named: pass --address HOST:PORT, or set fleet.address in %s", config.Path)
	}
	return c, config.Validate(c)
}

// secondSignal returns a context that ends at the second interrupt or TERM.
func secondSignal() context.Context {
	second, end := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		<-signals
		end()
	}()
	return second
}
