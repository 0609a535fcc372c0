package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/templates"
)

func newValidateBacklog(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "backlog <file>",
		Short:   "Read the stories of a backlog (- is stdin)",
		Example: "  scrum validate backlog stories.md",
		Args:    takes(1, 1, "give one file, or - for stdin"),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error { return a.validateBacklog(args[0], *asJSON) }
	return cmd
}

type backlogReading struct {
	Stories  []storyReading    `json:"stories"`
	Dropped  []backlog.StoryID `json:"dropped"`
	Warnings []string          `json:"warnings"`
}

type storyReading struct {
	ID        backlog.StoryID   `json:"id"`
	Title     string            `json:"title"`
	Kind      backlog.Kind      `json:"kind"`
	Criteria  int               `json:"ac_count"`
	DependsOn []backlog.StoryID `json:"depends_on"`
	External  []backlog.StoryID `json:"external_depends_on"`
}

func (a *app) validateBacklog(file string, asJSON bool) error {
	data, err := a.readInput(file, backlog.MaxSize)
	if err != nil {
		return err
	}
	parsed, err := backlog.Parse(data)
	if fault, ok := errors.AsType[*backlog.Error](err); ok {
		return a.invalid(string(fault.Cause), fault.Error(), asJSON)
	} else if err != nil {
		return err
	}
	reading := backlogReading{Stories: []storyReading{}, Dropped: immutable.OrEmpty(parsed.Dropped), Warnings: immutable.OrEmpty(backlog.Faults(parsed))}
	for _, s := range parsed.Stories {
		reading.Stories = append(reading.Stories, storyReading{s.ID, s.Title, s.Kind, len(s.Criteria), immutable.OrEmpty(s.DependsOn), immutable.OrEmpty(s.External)})
	}
	for _, warning := range reading.Warnings {
		fmt.Fprintf(a.stderr, "warning: `scrum run` would refuse this: %s\n", warning)
	}
	if asJSON {
		return a.printJSON(reading)
	}
	table := newTable(a.stdout)
	for _, s := range reading.Stories {
		after := ""
		if all := slices.Concat(s.DependsOn, s.External); len(all) > 0 {
			after = ", after " + view.Join(all)
		}
		fmt.Fprintf(table, "%s\t%s\t%s, %s%s\n", s.ID, text.Clip(s.Title, 60), s.Kind, templates.Count(s.Criteria, "criterion"), after)
	}
	for _, id := range reading.Dropped {
		fmt.Fprintf(table, "%s\t\tdropped\n", id)
	}
	return table.Flush()
}
