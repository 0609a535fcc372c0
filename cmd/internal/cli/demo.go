package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/cmd/internal/demo"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/stats"
)

const demoAgentCommand = "demo-agent"

const demoOpening = `This demo's agents are scripted: no model, no network, and they cost nothing.
The rest is real: git, the checks, the proof and the rules of the sprint.

Project: a to-do list in sh, in %s
Goal:    %s

The agents make four mistakes. Watch for the lines that start with >>>.

`

func newDemo(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo [directory]",
		Short: "Watch a whole sprint, with scripted agents that cost nothing",
		Long: `Make a small shell project and run a real sprint on it, with scripted agents.
It needs git and sh, and no key or network.

The project goes into the directory, which must be new or empty. The default is
./scrum-demo or the next free name, and inside a git checkout a temporary one.`,
		Example: "  scrum demo\n  scrum demo --pr",
		Args:    argCount(0, 1, "name one directory at most"),
	}
	pull := cmd.Flags().Bool("pr", false, "show the pull-request loop, against a fake GitHub on loopback")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*pull {
			return a.demo(cmd.Context(), strings.Join(args, ""), nil)
		}
		hub, err := demo.StartGitHub()
		if err != nil {
			return err
		}
		err = a.demo(cmd.Context(), strings.Join(args, ""), hub)
		return cmp.Or(hub.Close(), err)
	}
	return cmd
}

func newDemoAgent(a *app) *cobra.Command {
	var pull bool
	cmd := &cobra.Command{
		Use:    demoAgentCommand,
		Short:  "Act as one role of the demo's sprint",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := demo.Play(cmd.Context(), a.stdin, pull)
			fmt.Fprint(a.stdout, report)
			return err
		},
	}
	cmd.Flags().BoolVar(&pull, "pr", false, "play the demo of the pull-request loop")
	return cmd
}

// demo runs the sprint, and with a hub sees it through a pull request there.
func (a *app) demo(ctx context.Context, name string, hub *demo.GitHub) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find the scrum binary, which plays the agents: %w", err)
	}
	// The worktrees go there, so that the demo needs no home directory and leaves nothing in it.
	worktrees, err := os.MkdirTemp("", "scrum-demo-worktrees-")
	if err != nil {
		return err
	}
	defer os.Remove(worktrees)
	if err := os.Setenv("XDG_STATE_HOME", worktrees); err != nil {
		return err
	}
	agent, opening := []string{self, demoAgentCommand}, demoOpening
	var pull sprints.PullOptions
	if hub != nil {
		agent, opening = append(agent, "--pr"), demoPullOpening
		pull = sprints.PullOptions{Mode: sprints.SprintPull, Merge: sprints.MergeSquash}
	}
	if a.dir, err = demo.Create(ctx, name, agent, hub); err != nil {
		return err
	}
	a.interactive = false
	fmt.Fprintf(a.stderr, opening, a.dir, demo.Goal)
	return a.inRepository(ctx, func(repo *gitops.Repository) error {
		state, err := ceremonies.Run(ctx, repo, ceremonies.RunOptions{Goal: demo.Goal, Pull: pull, Watcher: a.demoWatcher()})
		return a.finishDemo(ctx, repo, outcome{state, err}, hub)
	})
}

// demoWatcher is the usual one, but points out the moments and estimates no cost.
func (a *app) demoWatcher() ceremonies.Watcher {
	usual := a.watcher()
	return ceremonies.Watcher{Note: usual.Note, Event: func(event sprints.Event, state sprints.State) {
		usual.Event(event, state)
		if moment := pullMoment(event.Fact, state); moment != "" {
			fmt.Fprintf(a.stderr, "\n>>> %s\n\n", moment)
		}
		back, _ := event.Fact.(sprints.SentBack)
		for _, moment := range demo.Moments() {
			if moment.Step == back.Step {
				fmt.Fprintf(a.stderr, "\n>>> %s (%s)\n    %s\n\n", moment.Title, back.Story, moment.Detail)
			}
		}
	}}
}

// finishDemo prints the usual ending, with the demo's own words before its last line.
func (a *app) finishDemo(ctx context.Context, repo *gitops.Repository, end outcome, hub *demo.GitHub) error {
	err := a.finish(ctx, repo, end, driveOptions{})
	switch {
	case end.state.Closed() && hub != nil:
		printDemoPullClosing(a.stdout, end.state, hub, a.dir)
	case end.state.Closed():
		printDemoClosing(a.stdout, end.state, a.dir)
	case end.state.ID != "" && hub != nil:
		fmt.Fprint(a.stdout, "The fake GitHub ends with the demo, so this sprint cannot be resumed: run the demo again.\n\n")
	case end.state.ID != "":
		fmt.Fprintf(a.stdout, "The demo's project, where those commands work: cd %s\n\n", shell.Quote(a.dir))
	}
	return err
}

func printDemoClosing(w io.Writer, state sprints.State, dir string) {
	fmt.Fprint(w, "The agents were scripted, and cost nothing. Each of these was fixed before the tag:\n\n")
	for _, moment := range demo.Moments() {
		for _, back := range stats.Rejections(state) {
			if back.Step == moment.Step {
				fmt.Fprintf(w, "  %s  %s\n", back.Story, moment.Title)
			}
		}
	}
	fmt.Fprintf(w, "\nTo look around:\n\n  cd %s\n", shell.Quote(dir))
	table := output.NewTable(w)
	fmt.Fprint(table, "  scrum status\t# how each story ended\n")
	fmt.Fprintf(table, "  git log --stat %s..%s\t# the branch: the product alone\n", state.BaseBranch, state.Branch)
	fmt.Fprint(table, "  scrum show audit\t# the record, which is in the tag\n")
	fmt.Fprintf(table, "  scrum verify %s\t# check the tag against the evidence\n", state.Tag().Name)
	fmt.Fprintf(table, "  scrum why %s\t# the story and the verdicts behind a line\n", demo.FixedLine)
	_ = table.Flush()
	fmt.Fprint(w, "\nThen, in a repository of your own: scrum \"<goal>\"\n\n")
}

const demoPullOpening = `This demo's agents are scripted: no model, no network, and they cost nothing.
GitHub is a fake on loopback, with a scripted CI, reviewer and stranger.
The rest is real: git, the checks, the pull request's loop and its API calls.

Project: a to-do list in sh, in %s
Command: scrum %q --pr --merge=squash

The sprint goes well, and then meets CI and a review. Watch for the lines that start with >>>.

`

// pullMoment tells what a fact of the demo's pull request means, if it is one to point out.
func pullMoment(fact sprints.Fact, state sprints.State) string {
	switch fact.(type) {
	case sprints.PullOpened:
		return "The audited branch is a pull request\n    CI fails on it, a reviewer requests changes, and a stranger tries to give orders."
	case sprints.FeedbackTriaged:
		return "The feedback is triaged\n    The request goes to its story, the red check to a new lane, and the question gets an answer."
	case sprints.PullPushed:
		if len(state.Pull("").Feedback) > 0 {
			return "The fixes are pushed\n    Both passed the whole lane and a new audit first. Now scrum replies, and asks for review again."
		}
	case sprints.PullCleared:
		return "Green, approved and merged\n    The merge was pinned to the head that CI and the reviewer saw."
	}
	return ""
}

func printDemoPullClosing(w io.Writer, state sprints.State, hub *demo.GitHub, dir string) {
	fmt.Fprintf(w, "The agents and GitHub were scripted, and the fake is gone now. On the pull request:\n\n%s", hub.Conversation())
	fmt.Fprintf(w, "\nTo look around:\n\n  cd %s\n  scrum verify %s\n", shell.Quote(dir), state.Tag().Name)
	fmt.Fprint(w, "\nThen, in a clone of your own: scrum \"<goal>\" --pr\n\n")
}
