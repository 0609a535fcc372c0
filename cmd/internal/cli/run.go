package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

type runFlags struct {
	ceremonies.RunOptions
	backlog string
}

func (f *runFlags) add(cmd *cobra.Command) {
	f.addOpening(cmd)
	cmd.Flags().BoolVar(&f.PlanOnly, "plan-only", false, "stop when the plan is committed")
	addPullFlags(cmd, &f.Pull)
}

// addOpening adds the flags of every command that opens a sprint.
func (f *runFlags) addOpening(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.backlog, "backlog", "", "build the stories in this Markdown `file` (- is stdin), and skip the product owner")
	cmd.Flags().StringVar(&f.Base, "base", "", "start from this `ref` (default HEAD)")
	cmd.Flags().BoolVar(&f.FixBase, "fix-base", false, "if the checks fail on the base, make mending it the first story")
	cmd.Flags().StringVar(&f.Issue, "issue", "", "take the goal from the GitHub issue with this `number` or URL, and link it")
	cmd.Flags().StringVar(&f.Spec, "spec", "", "bind this `file` as the governing document, for the product owner and the auditor")
	addTrustFlag(cmd, &f.Trust, "trust", "how far the sprint goes without approval: a `level` from L0 to L4")
	addSettingFlags(cmd, &f.Flags)
}

func newRun(a *app) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   `run "<goal>"`,
		Short: "Run a sprint, from goal to close tag",
		Long: `Take a goal through planning, implementation, review and an audit, to a branch
with a close tag. It starts from the last commit, works in worktrees of its own,
and stops at its budget, which is $20 unless you set another. If it needs you, it
says why and prints the command that gets it going again.`,
		Example: `  scrum run "add CSV export"
  scrum run --plan-only "move the settings to TOML"
  scrum run --backlog stories.md --max-budget-usd 40
  scrum run --issue 17 --pr --merge=squash
  scrum run --fix-base "make the tests pass"`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.run(cmd, args, flags) },
	}
	flags.add(cmd)
	return cmd
}

func (a *app) run(cmd *cobra.Command, args []string, flags runFlags) error {
	if len(args) > 1 {
		return fmt.Errorf("a goal is one argument, and these are %d: put it in quotes", len(args))
	}
	if len(args) == 1 {
		flags.Goal = args[0]
	}
	opts, err := a.runOptions(cmd, flags)
	if err != nil {
		return err
	}
	return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error {
		opts.Watcher = a.watcher()
		state, err := ceremonies.Run(cmd.Context(), repo, opts)
		return a.finish(cmd.Context(), repo, outcome{state, err}, intent{planOnly: opts.PlanOnly, once: opts.Pull.Once})
	})
}

// runOptions reads the file that the flags may name.
func (a *app) runOptions(cmd *cobra.Command, flags runFlags) (opts ceremonies.RunOptions, err error) {
	opts = flags.RunOptions
	opts.Watcher.Note = a.note
	if cmd.Flags().Changed("backlog") {
		if opts.Backlog, err = a.readInput(flags.backlog, backlog.MaxSize); err != nil {
			return opts, fmt.Errorf("read the backlog: %w", err)
		}
	}
	return opts, nil
}
