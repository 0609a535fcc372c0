package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/masterplan"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/overview"
)

func newStatus(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [sprint]",
		Short: "Show where each story stands, and what waits on whom",
		Example: `  scrum status
  scrum status 3 --json`,
	}
	addJSONFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		sprint, err := inspect.Status(ctx, repo, id)
		if err != nil {
			return err
		}
		if a.asJSON {
			return a.printJSON(sprint)
		}
		// Which sprint is the usual one takes reading them all, and is known unless one was named.
		var steps view.Commands
		if named := cmd.Flags().NArg() > 0 || cmd.Flags().Changed("sprint"); named && sprint.Status != sprints.StatusClosed {
			steps = view.CommandsFor(ctx, repo, id)
		}
		output.Status(a.stdout, sprint, steps)
		return nil
	})
}

// listing is the JSON of `scrum list`.
type listing struct {
	Sprints    []listedSprint       `json:"sprints"`
	Unreadable []inspect.Unreadable `json:"unreadable"`
}

type listedSprint struct {
	overview.Summary
	// Project is the master plan that the sprint is part of, if any.
	Project sprints.ID    `json:"project"`
	Cause   sprints.Cause `json:"cause"`
	Stories int           `json:"story_count"`
	Landed  int           `json:"landed"`
	Began   time.Time     `json:"began,omitzero"`
	Updated time.Time     `json:"updated,omitzero"`
}

func newList(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the repository's sprints, oldest first",
		Example: `  scrum list
  scrum list --json`,
		Args: argCount(0, 0, "it takes no argument"),
	}
	addJSONFlag(cmd)
	return a.onRepository(cmd, func(ctx context.Context, repo *gitops.Repository, _ []string) error {
		all, unreadable, err := inspect.Sprints(ctx, repo)
		if err != nil {
			return err
		}
		list := listing{Sprints: []listedSprint{}, Unreadable: immutable.OrEmpty(unreadable)}
		for _, s := range all {
			list.Sprints = append(list.Sprints, listedSprint{
				Summary: s, Project: s.State.Project, Cause: s.Cause(), Stories: len(s.State.Stories), Landed: s.Landed,
				Began: s.State.Began, Updated: s.State.Updated,
			})
		}
		plans, err := masterplan.All(ctx, repo)
		if err != nil {
			return err
		}
		for _, plan := range plans {
			list.Sprints = append(list.Sprints, unopened(plan)...)
		}
		if len(list.Sprints)+len(list.Unreadable) == 0 && !a.asJSON {
			fmt.Fprintf(a.stdout, "There is nothing to list, since %s\n", inspect.NoJournal(ctx, repo))
			return nil
		}
		return show(a, list, printListing)
	})
}

// unopened lists the sprints of a master plan that are still to come.
func unopened(plan masterplan.Plan) (listed []listedSprint) {
	for _, planned := range plan.Planned() {
		if plan.Sprint(planned.ID).ID == "" {
			summary := overview.Summary{ID: planned.ID, Status: sprints.StatusPlanned, Goal: planned.Goal()}
			summary.Title = sprints.Params{Goal: summary.Goal}.Title()
			listed = append(listed, listedSprint{Summary: summary, Project: plan.Journal.Project})
		}
	}
	return listed
}

func printListing(w io.Writer, list listing) {
	table := output.NewTable(w)
	fmt.Fprintln(table, "SPRINT\tSTATE\tLANDED\tCOST\tBEGAN\tTITLE")
	for _, s := range list.Sprints {
		state := string(s.Status)
		if s.Status == sprints.StatusClosed && s.Audit != "" {
			state += fmt.Sprintf(" (%s)", s.Audit)
		} else if s.Status == sprints.StatusRunning || s.Status == sprints.StatusPaused && s.Cause != sprints.CausePaused {
			state += fmt.Sprintf(" (%s)", cmp.Or(string(s.Cause), string(s.Ceremony)))
		}
		if s.Status == sprints.StatusPlanned {
			fmt.Fprintf(table, "%s\t%s\t-\t-\t-\t%s\n", s.ID, state, s.Title)
			continue
		}
		fmt.Fprintf(table, "%s\t%s\t%d/%d\t%s\t%s\t%s\n", s.ID, state, s.Landed, s.Stories, s.Spend, s.Began.Local().Format("2006-01-02 15:04"), s.Title)
	}
	_ = table.Flush()
	for _, s := range list.Unreadable {
		fmt.Fprintf(w, "\n%s cannot be read: %s\n", s.ID, s.Error)
	}
}
