package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/measure"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/gates"
)

type measureReceipt struct {
	// Recorded is false for a preview.
	Recorded bool            `json:"recorded"`
	Gates    []gates.Reading `json:"gates"`
}

func newMeasure(a *app) *cobra.Command {
	var opts measure.Options
	cmd := &cobra.Command{
		Use:   "measure [sprint]",
		Short: "Measure quality gates on the sprint's present product",
		Long: `Measure quality gates, by default those of the present phase. At trust L0 and L1
this is a preview; from L2 the numbers are recorded. It exits 1 if a gate fails
or cannot be measured.`,
		Example: `  scrum measure my-launch --gate M4
  scrum measure my-launch --gates M4,M8
  scrum measure my-launch --phase design`,
	}
	gate := cmd.Flags().String("gate", "", "measure this `gate`")
	list := cmd.Flags().StringSlice("gates", nil, "measure these `gates`, unless --gate is given")
	addPhaseFlag(cmd, &opts.Phase, "phase", "measure the gates of this `phase`, unless others are named")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if *gate != "" {
			*list = []string{*gate}
		}
		for _, name := range *list {
			opts.Gates = append(opts.Gates, gates.ID(strings.TrimSpace(name)))
		}
		return a.measure(ctx, repo, id, opts)
	})
}

func (a *app) measure(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts measure.Options) error {
	opts.Observe = a.plainWatcher().Event
	state, readings, err := measure.Run(ctx, repo, id, opts)
	if err != nil {
		return err
	}
	a.receipt.Measured = &measureReceipt{Recorded: !state.Trust.Previews(), Gates: readings}
	if state.Trust.Previews() {
		fmt.Fprintf(a.stdout, "A preview: at trust %s, what you measure is not recorded.\n", state.Trust)
	} else {
		fmt.Fprintf(a.stdout, "Recorded for the product tree %s.\n", state.Product.Short())
	}
	output.Readings(a.stdout, readings)
	if slices.ContainsFunc(readings, gates.Reading.Stops) {
		return errReported
	}
	return nil
}
