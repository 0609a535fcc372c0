package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

type measureReceipt struct {
	// Recorded is false for a preview.
	Recorded bool              `json:"recorded"`
	Gates    []sprints.Reading `json:"gates"`
}

func newMeasure(a *app) *cobra.Command {
	var opts ceremonies.MeasureOptions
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
	gate := cmd.Flags().String("gate", "", "measure the gate with this `name`")
	gates := cmd.Flags().StringSlice("gates", nil, "measure the gates with these `names`, unless --gate is given")
	addPhaseFlag(cmd, &opts.Phase, "phase", "measure the gates of this `phase`, unless others are named")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if *gate != "" {
			*gates = []string{*gate}
		}
		for _, name := range *gates {
			opts.Gates = append(opts.Gates, sprints.GateID(strings.TrimSpace(name)))
		}
		return a.measure(ctx, repo, id, opts)
	})
}

func newQA(a *app) *cobra.Command {
	opts := ceremonies.MeasureOptions{Gates: []sprints.GateID{sprints.GateDataFlow}}
	cmd := &cobra.Command{
		Use:   "qa [sprint]",
		Short: "Follow data through a feature's seven hops (gate S1)",
		Long: `Follow data from the UI to storage and back, in seven hops. A hop that the project
does not have is reported as not applicable. Only a check of the whole sprint
passes the gate S1.`,
		Example: `  scrum qa my-launch --feature auth`,
	}
	cmd.Flags().StringVar(&opts.Feature, "feature", "", "check only the feature with this `name`")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		return a.measure(ctx, repo, id, opts)
	})
}

func (a *app) measure(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts ceremonies.MeasureOptions) error {
	opts.Watcher = a.plainWatcher()
	state, readings, err := ceremonies.Measure(ctx, repo, id, opts)
	if err != nil {
		return err
	}
	a.receipt.Measured = &measureReceipt{Recorded: !state.Trust.Previews(), Gates: readings}
	if state.Trust.Previews() {
		fmt.Fprintf(a.stdout, "A preview: at trust %s, what you measure is not recorded.\n", state.Trust)
	} else {
		fmt.Fprintf(a.stdout, "Recorded for the product tree %s.\n", state.Product.Short())
	}
	printReadings(a.stdout, readings)
	if slices.ContainsFunc(readings, sprints.Reading.Stops) {
		return errReported
	}
	return nil
}

func printReadings(w io.Writer, readings []sprints.Reading) {
	if len(readings) == 0 {
		return
	}
	table := newTable(w)
	fmt.Fprintln(table, "\n  GATE\tVALUE\tPASSES AT\tRESULT\tEVIDENCE")
	for _, r := range readings {
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\n", r.Gate, r.Shown(), r.Bound, r.Result, templates.Clip(r.Evidence, 100))
	}
	_ = table.Flush()
	var details strings.Builder
	for _, r := range readings {
		for _, hop := range r.Hops {
			fmt.Fprintf(&details, "  %s, %s: %s — %s\n", hop.ID, hop.ID.Path(), hop.Verdict, templates.Line(hop.Evidence))
		}
		for _, gap := range r.Gaps {
			fmt.Fprintf(&details, "  A gap in %s: %s\n", r.Gate, templates.Line(gap.Text))
		}
	}
	if details.Len() > 0 {
		fmt.Fprint(w, "\n", &details)
	}
}
