package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/phases"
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
	addParsedFlag(cmd, &f.Trust, phases.ParseTrust, "trust", "how far the sprint goes without approval: a `level` from L0 to L4")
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

func newResume(a *app) *cobra.Command {
	var (
		opts           ceremonies.ResumeOptions
		restore, adopt bool
	)
	cmd := &cobra.Command{
		Use:   "resume [sprint]",
		Short: "Drive a stopped or crashed sprint onward",
		Long:  "Drive a stopped or crashed sprint onward. No agent call that finished is made again.",
		Example: `  scrum resume
  scrum resume 3 --max-budget-usd 30
  scrum resume --restore`,
	}
	addSettingFlags(cmd, &opts.Flags)
	addPullFlags(cmd, &opts.Pull)
	cmd.Flags().BoolVar(&opts.ReloadConfig, "reload-config", false, "read "+config.Path+" and the templates again")
	cmd.Flags().StringVar(&opts.Reason, "reason", "", "a `text` that says why, for the record")
	cmd.Flags().BoolVar(&restore, "restore", false, "put back a sprint branch that someone else moved; what was on it is saved")
	cmd.Flags().BoolVar(&adopt, "adopt", false, "take someone else's commits on the sprint branch through the checks and the audit")

	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		switch {
		case restore && adopt:
			return errors.New("--restore and --adopt are opposites: give one")
		case restore:
			opts.Remedy = ceremonies.RestoreBranch
		case adopt:
			opts.Remedy = ceremonies.AdoptBranch
		}
		return a.resume(ctx, repo, id, opts)
	})
}

func (a *app) resume(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts ceremonies.ResumeOptions) error {
	opts.Watcher = a.watcher()
	state, err := ceremonies.Resume(ctx, repo, id, opts)
	return a.finish(ctx, repo, outcome{state, err}, intent{once: opts.Pull.Once})
}

func newStart(a *app) *cobra.Command {
	var opts ceremonies.ResumeOptions
	cmd := &cobra.Command{
		Use:   "start [sprint]",
		Short: "Drive a sprint as far as its trust and its gates allow",
		Long: `Drive a sprint from its present phase as far as its trust allows, and measure its
gates on the way. It is "scrum resume" for a sprint that "scrum init" opened.`,
		Example: `  scrum start my-launch
  scrum start my-launch --trust L3`,
	}
	addParsedFlag(cmd, &opts.Trust, phases.ParseTrust, "trust", "change the sprint's trust `level` first, for good")
	addSettingFlags(cmd, &opts.Flags)
	addPullFlags(cmd, &opts.Pull)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		return a.resume(ctx, repo, id, opts)
	})
}
