package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/advance"
	"github.com/scrum-cli/scrum/ceremonies/measure"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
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
		Short: "Measure quality gates on the sprint's current product",
		Long: `Measure quality gates, by default those of the current phase. At trust L0 and L1
this is a preview; from L2 the numbers are recorded. It exits 1 if a gate fails
or cannot be measured.`,
		Example: `  scrum measure my-launch --gate M4
  scrum measure my-launch --gates M4,M8
  scrum measure my-launch --phase design`,
	}
	gate := cmd.Flags().String("gate", "", "measure this `gate`")
	list := cmd.Flags().StringSlice("gates", nil, "measure these `gates`, unless --gate is given")
	addParsedFlag(cmd, &opts.Phase, phases.Parse, "phase", "measure the gates of this `phase`, unless others are named")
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
	opts.Observe = a.progressPrinter()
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

func newQA(a *app) *cobra.Command {
	opts := measure.Options{Gates: []gates.ID{gates.DataFlow}}
	cmd := &cobra.Command{
		Use:   "qa [sprint]",
		Short: "Follow data through a feature's seven hops (gate S1)",
		Long: `Follow data from the UI to storage and back, in seven hops. A hop that the project
does not have is reported as not applicable. Only a check of the whole sprint
passes the gate S1.`,
		Example: `  scrum qa my-launch --feature auth`,
	}
	cmd.Flags().StringVar(&opts.Feature, "feature", "", "check only this `feature`")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		return a.measure(ctx, repo, id, opts)
	})
}

func newIterate(a *app) *cobra.Command {
	var opts ceremonies.ResumeOptions
	cmd := &cobra.Command{
		Use:   "iterate [sprint]",
		Short: "Fix and measure until the code matches its design",
		Long: `Measure how well the code matches the stories and their designs (gate M1), fix
the gaps in a lane like any other, and measure again: until the match is 100,
five times at most. Running this approves the move to iterate, and no other.`,
		Example: `  scrum iterate my-launch`,
	}
	addSettingFlags(cmd, &opts.Flags)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		opts.Watcher = a.watcher()
		iterate := func() (sprints.State, error) { return advance.Iterate(ctx, repo, id, opts) }
		state, err := iterate()
		return a.finish(ctx, repo, outcome{state, err}, driveOptions{drive: iterate, onSuccess: printMatch})
	})
}

func printMatch(w io.Writer, state sprints.State, c view.Commands) {
	fmt.Fprintf(w, "\nThe match of %s is %s, after %s.\n", state.ID, state.Gates().Match().Shown(), text.Count(state.Stories.Iterations(), "iteration"))
	output.Readings(w, sprints.ExitReadings(state, phases.QA))
	fmt.Fprintf(w, "\nTo carry on: %s\n", c.Resume())
}
