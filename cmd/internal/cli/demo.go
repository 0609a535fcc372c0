package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/cmd/internal/demo"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

const demoAgentCommand = "demo-agent"

const demoOpening = `This demo's agents are scripted: no model, no network, and they cost nothing.
The rest is real: git, the checks, the proof and the rules of the sprint.

Project: a to-do list in sh, in %s
Goal:    %s

The agents make four mistakes. Watch for the lines that start with >>>.

`

func newDemo(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "demo [folder]",
		Short: "Watch a whole sprint, with scripted agents that cost nothing",
		Long: `Make a small shell project and run a real sprint on it, with scripted agents.
It needs git and sh, and no key or network.

The project goes into the folder, which must be new or empty. The default is
./scrum-demo or the next free name, and inside a git checkout a temporary folder.`,
		Args: takes(0, 1, "name one folder at most"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.demo(cmd.Context(), strings.Join(args, ""))
		},
	}
}

func newDemoAgent(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    demoAgentCommand,
		Short:  "Play one role of the demo's sprint",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := demo.Play(cmd.Context(), a.stdin)
			fmt.Fprint(a.stdout, report)
			return err
		},
	}
}

func (a *app) demo(ctx context.Context, name string) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find the scrum binary, which plays the agents: %w", err)
	}
	// The worktrees go there, so that the demo needs no home folder and leaves nothing in it.
	state, err := os.MkdirTemp("", "scrum-demo-worktrees-")
	if err != nil {
		return err
	}
	defer os.Remove(state)
	if err := os.Setenv("XDG_STATE_HOME", state); err != nil {
		return err
	}
	if a.dir, err = demo.Create(ctx, name, []string{self, demoAgentCommand}); err != nil {
		return err
	}
	a.interactive = false
	fmt.Fprintf(a.stderr, demoOpening, a.dir, demo.Goal)
	return a.inRepository(ctx, func(repo *gitops.Repository) error {
		state, err := ceremonies.Run(ctx, repo, ceremonies.RunOptions{Goal: demo.Goal, Watcher: a.demoWatcher()})
		return a.finishDemo(ctx, repo, outcome{state, err})
	})
}

// demoWatcher is the usual one, but points out the moments and estimates no cost.
func (a *app) demoWatcher() ceremonies.Watcher {
	usual := a.watcher()
	return ceremonies.Watcher{Note: usual.Note, Event: func(event sprints.Event, state sprints.State) {
		usual.Event(event, state)
		back, _ := event.Fact.(sprints.SentBack)
		for _, moment := range demo.Moments() {
			if moment.Step == back.Step {
				fmt.Fprintf(a.stderr, "\n>>> %s (%s)\n    %s\n\n", moment.Title, back.Story, moment.Story)
			}
		}
	}}
}

// finishDemo prints the usual ending, with the demo's own words before its last line.
func (a *app) finishDemo(ctx context.Context, repo *gitops.Repository, end outcome) error {
	var usual strings.Builder
	held := *a
	held.stdout = &usual
	err := held.finish(ctx, repo, end, intent{})

	text := usual.String()
	last := strings.LastIndex(strings.TrimSuffix(text, "\n"), "\n") + 1
	fmt.Fprint(a.stdout, text[:last])
	if end.state.Closed() {
		printDemoClosing(a.stdout, end.state, a.dir)
	} else if end.state.ID != "" {
		fmt.Fprintf(a.stdout, "The demo's project, where those commands work: cd %s\n\n", pastable(a.dir))
	}
	fmt.Fprint(a.stdout, text[last:])
	return err
}

func printDemoClosing(w io.Writer, state sprints.State, folder string) {
	fmt.Fprint(w, "The agents were scripted, and cost nothing. Each of these was mended before the tag:\n\n")
	for _, moment := range demo.Moments() {
		for _, back := range state.Setbacks() {
			if back.Step == moment.Step {
				fmt.Fprintf(w, "  %s  %s\n", back.Story, moment.Title)
			}
		}
	}
	fmt.Fprintf(w, "\nTo look around:\n\n  cd %s\n", pastable(folder))
	table := newTable(w)
	fmt.Fprint(table, "  scrum status\t# how each story ended\n")
	fmt.Fprintf(table, "  scrum verify %s\t# check the tag against the evidence\n", state.ID.Tag())
	fmt.Fprintf(table, "  scrum why %s\t# the story and the verdicts behind a line\n", demo.MendedLine)
	_ = table.Flush()
	fmt.Fprint(w, "\nThen, in a repository of your own: scrum \"<goal>\"\n\n")
}

var plainPath = regexp.MustCompile(`^[\w./][\w./-]*$`)

// pastable quotes a path for a command that the user will paste.
func pastable(path string) string {
	if plainPath.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
