package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/masterplan"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/overview"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roadmap"
	"github.com/scrum-cli/scrum/templates"
)

type planReceipt struct {
	Project sprints.ID `json:"project"`
	Name    string     `json:"name"`
	Version int        `json:"version"`
	// Created is false where the project had this plan already.
	Created bool `json:"created"`
	// Document is the roadmap, as git show takes it. A dry run has none.
	Document string `json:"document"`
	sprints.Roadmap
	overview.Cost
	BudgetUSD float64 `json:"budget_usd"`
	// Unreadable are the sprints whose spend the figures lack.
	Unreadable []sprints.ID `json:"unreadable_sprints"`
}

func newMasterPlan(a *app) *cobra.Command {
	var opts masterplan.Options
	cmd := &cobra.Command{
		Use:   "master-plan <project>",
		Short: "Split a large goal into sprints, and run them in order",
		Long: `Have an agent size the features of a large goal and their dependencies. The program
packs them into sprints, and commits the roadmap to a branch of its own. A
project that has a plan keeps it, unless you add --force.`,
		Example: `  scrum master-plan q2 --name "Q2 launch" --features auth,payment,reports
  scrum master-plan shop --goal "sell our books online"
  scrum master-plan run q2 --max-budget-usd 80`,
		Args: argCount(1, 1, "give the project one id, such as q2-launch"),
	}
	cmd.Flags().StringVar(&opts.Goal, "goal", "", "what to build (default: the name)")
	from := cmd.Flags().String("from", "", "take the goal from this `sprint`")
	addParamFlags(cmd, &opts.RunOptions)
	cmd.Flags().BoolVar(&opts.Force, "force", false, "plan again, in place of the plan that the project has")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "pack the features at their default size: call no agent, and write nothing")
	addPlanFlags(cmd, &opts.RunOptions)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if opts.ID, err = sprints.ParseName(args[0]); err != nil {
			return err
		}
		if _, err := sprints.ParseName(string(opts.ID.Planned(100))); err != nil {
			return fmt.Errorf("the ids of its sprints would be invalid: %w", err)
		}
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error { return a.masterPlan(cmd.Context(), repo, opts, *from) })
	}
	cmd.AddCommand(newMasterPlanRun(a))
	return cmd
}

func addPlanFlags(cmd *cobra.Command, opts *ceremonies.RunOptions) {
	cmd.Flags().StringVar(&opts.Base, "base", "", "start the first sprint from this `ref` (default HEAD)")
	addParsedFlag(cmd, &opts.Trust, phases.ParseTrust, "trust", "the trust `level` of its sprints (default L4)")
	addSettingFlags(cmd, &opts.Flags)
	cmd.Flags().Lookup("max-budget-usd").Usage = "the most that the plan and all its sprints may cost, in `dollars`"
}

func (a *app) masterPlan(ctx context.Context, repo *gitops.Repository, opts masterplan.Options, from string) error {
	if from != "" {
		id, err := inspect.Find(ctx, repo, from)
		if err != nil {
			return err
		}
		state, err := inspect.State(ctx, repo, id)
		if err != nil {
			return err
		}
		opts.Goal, opts.Context = cmp.Or(opts.Goal, state.Goal), cmp.Or(opts.Context, state.Context)
	}
	var progress view.Progress
	opts.Watcher.Note = a.note
	opts.Event = func(event sprints.Event, state roadmap.State) {
		for _, line := range progress.PlanLogLines(event, state) {
			fmt.Fprintln(a.stderr, line)
		}
	}
	plan, fresh, err := masterplan.Create(ctx, repo, opts)
	if stop, stopped := errors.AsType[*sprints.Stop](err); stopped {
		step := fmt.Sprintf("`scrum master-plan %s` carries on, and with --force starts over", opts.ID)
		if stop.Cause.NeedsAnswer() {
			step = fmt.Sprintf("`scrum master-plan %s --force`, with other --features or another --goal, starts over", opts.ID)
		}
		return sprints.Refuse("%s is not planned (%s): %s\n%s", opts.ID, stop.Cause, stop.Detail, step)
	} else if err != nil {
		return err
	}
	a.receipt.Plan = receiptOf(plan, fresh)
	if !fresh {
		fmt.Fprintf(a.stdout, "%s has this plan already: --force plans it again.\n\n", plan.Journal.Project)
	}
	printRoadmap(a.stdout, repo, plan)
	if document := a.receipt.Plan.Document; document != "" {
		fmt.Fprintf(a.stdout, "\nTo read it: git show %s\nTo run it:  scrum master-plan run %s   (budget: $%.2f for all of it)\n", document, plan.Journal.Project, plan.Journal.Config.Budget.USD)
	} else {
		fmt.Fprintf(a.stdout, "\nA dry run, with %d lines taken for each feature. Nothing was written.\n", roadmap.DefaultLines)
	}
	return nil
}

func receiptOf(plan masterplan.Plan, fresh bool) *planReceipt {
	spent := plan.Total("")
	r := &planReceipt{
		Project: plan.Journal.Project, Name: plan.Journal.Name, Version: plan.Version, Roadmap: plan.Journal.Roadmap.Roadmap,
		Cost: overview.CostOf(spent), BudgetUSD: plan.Journal.Config.Budget.USD, Unreadable: immutable.OrEmpty(unreadableOf(plan)),
	}
	if plan.Journal.ID != "" {
		r.Created, r.Document = fresh, plan.Journal.Branch+":"+plan.Journal.ID.Dir()+"/roadmap.md"
	}
	return r
}

func unreadableOf(plan masterplan.Plan) []sprints.ID {
	return slices.SortedFunc(maps.Keys(plan.Unreadable), sprints.ID.Compare)
}

// planSpending says what a master plan has cost, as far as that is known.
func planSpending(plan masterplan.Plan) string {
	spending := output.SpentOf(plan.Total(""), plan.Journal.Config.Budget)
	if len(plan.Unreadable) > 0 {
		spending += ", and an unknown amount for " + text.List(unreadableOf(plan))
	}
	return spending
}

func printRoadmap(w io.Writer, repo *gitops.Repository, plan masterplan.Plan) {
	table := output.NewTable(w)
	fmt.Fprintln(table, "SPRINT\tSTATE\tTOKENS\tAFTER\tFEATURES")
	for _, planned := range plan.Planned() {
		status := sprints.StatusPlanned
		if state := plan.Sprint(planned.ID); state.ID != "" {
			status = state.Status(inspect.Driven(repo, state.ID))
		} else if plan.Unreadable[planned.ID] != nil {
			status = "unreadable"
		}
		after := cmp.Or(text.List(planned.DependsOn), "-")
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", planned.ID, status, planned.Tokens, after, strings.Join(planned.Names(), ", "))
	}
	_ = table.Flush()
	for _, warning := range plan.Journal.Roadmap.Roadmap.Warnings {
		fmt.Fprintf(w, "\nWarning: %s\n", templates.Line(warning))
	}
}

func newMasterPlanRun(a *app) *cobra.Command {
	var opts ceremonies.RunOptions
	cmd := &cobra.Command{
		Use:   "run <project>",
		Short: "Run a master plan's sprints, each from the last one's tag",
		Long: `Run a master plan's sprints in order, each from the tag of the one before, under
one budget. If a sprint stops, resolve that and run this again.`,
		Example: "  scrum master-plan run q2 --max-budget-usd 80",
		Args:    argCount(1, 1, "name one project"),
	}
	addPlanFlags(cmd, &opts)
	cmd.Flags().Lookup("base").Usage = "start the first sprint from this `ref` (default: the plan's base)"
	cmd.Flags().Lookup("trust").Usage = "change the trust `level` of its open and later sprints, permanently"
	return a.onRepository(cmd, func(ctx context.Context, repo *gitops.Repository, args []string) error {
		project := sprints.ParseID(args[0])
		opts.Watcher = a.watcher()
		run := func() (sprints.State, error) {
			state, err := masterplan.Run(ctx, repo, project, opts)
			if plan, readErr := masterplan.Find(context.WithoutCancel(ctx), repo, project); readErr == nil && plan.Journal.Roadmap != nil {
				a.receipt.Plan = receiptOf(plan, false)
				a.screen.hide()
				fmt.Fprintf(a.stdout, "\nThe cost of the master plan %s: %s.\n\n", project, planSpending(plan))
				printRoadmap(a.stdout, repo, plan)
			}
			return state, err
		}
		state, err := run()
		return a.finish(ctx, repo, outcome{state, err}, driveOptions{drive: run, project: project})
	})
}
