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
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/templates"
)

func newInit(a *app) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "init <id>",
		Short: "Open a named sprint that holds every quality gate",
		Long: `Open a named sprint that holds every quality gate, at trust L2 unless you say
otherwise. No agent is called until "scrum start".`,
		Example: `  scrum init my-launch --goal "let members renew a loan online"
  scrum init q2 --name "Q2 launch" --features auth,payment --trust L3`,
		Args: takes(1, 1, "give the sprint one id, such as my-launch"),
	}
	cmd.Flags().StringVar(&flags.Goal, "goal", "", "what to build (default: the name)")
	addCharterFlags(cmd, &flags.RunOptions)
	flags.addOpening(cmd)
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
			return a.opened(cmd.Context(), repo, outcome{state, err})
		})
	}
	return cmd
}

// opened tells of a sprint that waits for its start.
func (a *app) opened(ctx context.Context, repo *gitops.Repository, end outcome) error {
	if _, stopped := errors.AsType[*sprints.Stop](end.err); stopped {
		return a.finish(ctx, repo, end, intent{})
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
	fmt.Fprintf(a.stdout, "%s\n\nTo begin: scrum start %s\n", reach(state.Trust), state.ID)
	return nil
}

// reach says how far a trust level lets a sprint go.
func reach(trust phases.Trust) string {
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
		return a.opened(ctx, repo, outcome{state, err})
	})
}
