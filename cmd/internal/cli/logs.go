package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

// panelRoles stands for the five voters in --role.
const panelRoles = "panel"

type logsFlags struct {
	role                 string
	follow, full, asJSON bool
}

func newLogs(a *app) *cobra.Command {
	var flags logsFlags
	cmd := &cobra.Command{
		Use:   "logs [sprint] [story]",
		Short: "Show what the agents said and did",
		Long: `Show the transcripts of a sprint's agent calls, oldest first, with known secrets
taken out. --follow waits for more until the sprint is closed or aborted.`,
		Example: `  scrum logs US-2 -f
  scrum logs --role sprint-auditor --full`,
	}
	cmd.Flags().StringVar(&flags.role, "role", "", "show only this `role`, or with \"panel\" the five voters")
	_ = cmd.RegisterFlagCompletionFunc("role", cobra.FixedCompletions(append(fixedValues("role"), panelRoles), cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().BoolVarP(&flags.follow, "follow", "f", false, "wait for more")
	cmd.Flags().BoolVar(&flags.full, "full", false, "do not shorten what tools were given and gave")
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print a JSON object a line, with nothing shortened")
	return a.onStory(cmd, func(ctx context.Context, repo *gitops.Repository, state sprints.State, story backlog.StoryID) error {
		roles, err := rolesNamed(flags.role)
		if err != nil {
			return err
		}
		source, err := view.Open(ctx, repo, state.ID)
		if err != nil {
			return err
		}
		return a.logs(ctx, source, flags, func(seat calls.Assignee) bool {
			return (story == "" || seat.Story == story) && slices.Contains(roles, seat.Role)
		})
	})
}

func rolesNamed(name string) ([]roles.Role, error) {
	switch role := roles.Role(name); {
	case name == "":
		return roles.All(), nil
	case name == panelRoles:
		return append(roles.Panel(), roles.LeanPanel), nil
	case slices.Contains(roles.All(), role):
		return []roles.Role{role}, nil
	}
	return nil, fmt.Errorf("there is no role %q: choose %s or %s", templates.Line(name), text.List(roles.All()), panelRoles)
}

func (a *app) logs(ctx context.Context, source *view.Source, flags logsFlags, wanted func(calls.Assignee) bool) error {
	tail := source.Tail(wanted)
	var last calls.ID
	err := poll(ctx, func() (bool, error) {
		sprint, err := source.Look(ctx)
		if err != nil {
			return true, err
		}
		err = tail.Next(func(passage view.Passage) error {
			err := a.printPassage(passage, last, flags)
			last = passage.Call.ID
			return err
		})
		return !flags.follow || over(sprint.Summary), err
	})
	if err == nil && last == "" && !flags.follow {
		fmt.Fprintln(a.stderr, "No such call has been made.")
	}
	return err
}

// printPassage names the call whenever it is not the last one printed, as tail does with files.
func (a *app) printPassage(passage view.Passage, last calls.ID, flags logsFlags) error {
	if flags.asJSON {
		return a.printEntries(passage)
	}
	lines := passage.Lines(flags.full)
	if last != passage.Call.ID {
		lines = slices.Insert(lines, 0, passage.Heading())
	}
	if last != passage.Call.ID && last != "" {
		lines = slices.Insert(lines, 0, view.Line{})
	}
	return a.printLines(lines)
}

func (a *app) printEntries(passage view.Passage) error {
	type line struct {
		Call calls.ID `json:"call"`
		calls.Assignee
		transcript.Entry
	}
	for _, entry := range passage.Entries {
		if err := a.printJSONLine(line{passage.Call.ID, passage.Call.Assignee, entry}); err != nil {
			return err
		}
	}
	return nil
}
