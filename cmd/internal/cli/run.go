package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/prepare"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/templates"
)

type runFlags struct {
	ceremonies.RunOptions
	backlog string
}

func (f *runFlags) add(cmd *cobra.Command) {
	f.addOpenFlags(cmd)
	cmd.Flags().BoolVar(&f.PlanOnly, "plan-only", false, "stop when the plan is committed")
	addPullFlags(cmd, &f.Pull)
}

// addOpenFlags adds the flags of every command that opens a sprint.
func (f *runFlags) addOpenFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.backlog, "backlog", "", "build the stories in this `file` (- is stdin) or directory of Backlog.md tasks, and skip the product owner")
	cmd.Flags().StringVar(&f.Base, "base", "", "start from this `ref` (default HEAD)")
	cmd.Flags().StringSliceVar(&f.Dismiss, "dismiss", nil, "stop listing the carried work with these `ids`, which scrum report gives")
	cmd.Flags().BoolVar(&f.FixBase, "fix-base", false, "if the checks fail on the base, make fixing it the first story")
	cmd.Flags().StringVar(&f.Issue, "issue", "", "take the goal from the GitHub issue with this `number` or URL, and link it")
	cmd.Flags().StringVar(&f.Spec, "spec", "", "bind this `file` as the governing document, for the product owner and the auditor; scrum run then needs no goal")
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
  scrum run --spec tickets.csv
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
		return a.finish(cmd.Context(), repo, outcome{state, err}, driveOptions{planOnly: opts.PlanOnly, once: opts.Pull.Once})
	})
}

// runOptions reads the file that the flags may name.
func (a *app) runOptions(cmd *cobra.Command, flags runFlags) (opts ceremonies.RunOptions, err error) {
	opts = flags.RunOptions
	opts.Watcher.Note, opts.Watcher.Base = a.note, a.baseQuestion()
	if cmd.Flags().Changed("backlog") {
		if opts.Backlog, err = a.readBacklog(flags.backlog); err != nil {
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
		Short: "Continue a stopped or crashed sprint",
		Long:  "Continue a stopped or crashed sprint. No agent call that finished is made again.",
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
	return a.finish(ctx, repo, outcome{state, err}, driveOptions{once: opts.Pull.Once})
}

func newStart(a *app) *cobra.Command {
	var opts ceremonies.ResumeOptions
	cmd := &cobra.Command{
		Use:   "start [sprint]",
		Short: "Run a sprint as far as its trust level and its gates allow",
		Long: `Run a sprint from its current phase as far as its trust allows, and measure its
gates on the way. It is "scrum resume" for a sprint that "scrum init" opened.`,
		Example: `  scrum start my-launch
  scrum start my-launch --trust L3`,
	}
	addParsedFlag(cmd, &opts.Trust, phases.ParseTrust, "trust", "first change the sprint's trust `level`, permanently")
	addSettingFlags(cmd, &opts.Flags)
	addPullFlags(cmd, &opts.Pull)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		return a.resume(ctx, repo, id, opts)
	})
}

func newInit(a *app) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "init <id>",
		Short: "Open a named sprint that enforces every quality gate",
		Long: `Open a named sprint that enforces every quality gate, at trust L2 unless you
say otherwise. No agent is called until "scrum start".`,
		Example: `  scrum init my-launch --goal "let members renew a loan online"
  scrum init q2 --name "Q2 launch" --features auth,payment --trust L3`,
		Args: argCount(1, 1, "give the sprint one id, such as my-launch"),
	}
	cmd.Flags().StringVar(&flags.Goal, "goal", "", "what to build (default: the name)")
	addParamFlags(cmd, &flags.RunOptions)
	flags.addOpenFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if flags.ID, err = sprints.ParseName(args[0]); err != nil {
			return err
		}
		opts, err := a.runOptions(cmd, flags)
		if err != nil {
			return err
		}
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error {
			state, err := prepare.Init(cmd.Context(), repo, opts)
			return a.printOpened(cmd.Context(), repo, outcome{state, err})
		})
	}
	return cmd
}

// printOpened reports a sprint that is open and not yet started.
func (a *app) printOpened(ctx context.Context, repo *gitops.Repository, end outcome) error {
	if _, stopped := errors.AsType[*sprints.Stop](end.err); stopped {
		return a.finish(ctx, repo, end, driveOptions{})
	} else if end.err != nil {
		return end.err
	}
	state := end.state
	a.receipt.about = state.ID
	fmt.Fprintf(a.stdout, "%s is prepared on the branch %s: %s\n", state.ID, state.Branch, templates.Line(state.Goal))
	if state.ForkOf != "" && len(state.Stories) > 0 {
		fmt.Fprintf(a.stdout, "It carries over %s from %s.\n", text.List(state.Stories.IDs()), state.ForkOf)
	}
	for _, story := range state.InheritedStories() {
		fmt.Fprintf(a.stdout, "Its audit also covers %s, which landed in %s and has passed none.\n", story.ID, story.Sprint)
	}
	for _, notice := range state.Notices {
		fmt.Fprintf(a.stderr, "Warning: %s\n", notice)
	}
	fmt.Fprintf(a.stdout, "%s\n\nTo begin: scrum start %s\n", describeTrust(state.Trust), state.ID)
	return nil
}

// describeTrust says how far a trust level lets a sprint go.
func describeTrust(trust phases.Trust) string {
	if !trust.NeedsApproval(phases.Archived) {
		return fmt.Sprintf("At trust %s it runs to its close tag without approval.", trust)
	}
	return fmt.Sprintf("At trust %s it runs to the end of %s, and each later move needs your approval.", trust, trust.LastPhase())
}

func newFork(a *app) *cobra.Command {
	var opts ceremonies.RunOptions
	cmd := &cobra.Command{
		Use:   "fork [sprint] --new <id>",
		Short: "Carry a sprint's unfinished work over into a new one",
		Long: `Open a new sprint on the tip of another, with the stories that have not landed
there, their designs and their unlanded commits. It has the same context and
trust, today's configuration and fresh gates. The source stays as it is.`,
		Example: `  scrum fork my-launch --new my-launch-v2`,
	}
	name := cmd.Flags().String("new", "", "the new sprint's `id`")
	cmd.Flags().StringVar(&opts.Goal, "goal", "", "start on another goal, and carry no story over")
	addParsedFlag(cmd, &opts.Trust, phases.ParseTrust, "trust", "the new sprint's trust `level` (default: the source's)")
	addSettingFlags(cmd, &opts.Flags)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) (err error) {
		if *name == "" {
			return errors.New("the new sprint needs an id: add --new <id>")
		}
		if opts.ID, err = sprints.ParseName(*name); err != nil {
			return err
		}
		opts.Watcher.Note = a.note
		state, err := prepare.Fork(ctx, repo, id, opts)
		return a.printOpened(ctx, repo, outcome{state, err})
	})
}
