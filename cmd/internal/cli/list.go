package cli

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// listing is the JSON of `scrum list`.
type listing struct {
	Sprints    []listedSprint   `json:"sprints"`
	Unreadable []unlistedSprint `json:"unreadable"`
}

type listedSprint struct {
	ID       sprints.ID       `json:"id"`
	State    sprints.Status   `json:"state"`
	Ceremony sprints.Ceremony `json:"ceremony"`
	Phase    phases.Phase     `json:"phase"`
	// Project is the master plan that the sprint is part of, if any.
	Project sprints.ID `json:"project"`
	// Cause is why an open sprint stands still, or else what it asks.
	Cause         sprints.Cause    `json:"cause"`
	Goal          string           `json:"goal"`
	Branch        string           `json:"branch"`
	Tag           string           `json:"tag"`
	Audit         verdicts.Verdict `json:"audit"`
	Stories       int              `json:"story_count"`
	Landed        int              `json:"landed"`
	CostUSD       float64          `json:"cost_usd"`
	EstimatedUSD  float64          `json:"estimated_cost_usd"`
	UnpricedCalls int              `json:"unpriced_calls"`
	Began         time.Time        `json:"began,omitzero"`
	Updated       time.Time        `json:"updated,omitzero"`

	spent calls.Spend
}

type unlistedSprint struct {
	ID    sprints.ID `json:"id"`
	Error string     `json:"error"`
}

func newList(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the repository's sprints, oldest first",
		Example: `  scrum list
  scrum list --json`,
		Args: takes(0, 0, "it takes no argument"),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error {
			all, unreadable, err := inspect.Sprints(cmd.Context(), repo)
			if err != nil {
				return err
			}
			list := listing{Sprints: []listedSprint{}, Unreadable: []unlistedSprint{}}
			for _, standup := range all {
				list.Sprints = append(list.Sprints, listed(standup))
			}
			plans, err := ceremonies.Plans(cmd.Context(), repo)
			if err != nil {
				return err
			}
			for _, plan := range plans {
				list.Sprints = append(list.Sprints, unopened(plan)...)
			}
			for _, sprint := range unreadable {
				list.Unreadable = append(list.Unreadable, unlistedSprint{sprint.ID, sprint.Err.Error()})
			}
			if *asJSON {
				return a.printJSON(list)
			}
			if len(list.Sprints)+len(list.Unreadable) == 0 {
				fmt.Fprintf(a.stdout, "There is nothing to list, since %s\n", inspect.NoJournal(cmd.Context(), repo))
				return nil
			}
			printListing(a.stdout, list)
			return nil
		})
	}
	return cmd
}

func listed(s inspect.Standup) listedSprint {
	spent := s.Calls.Spent()
	sprint := listedSprint{
		ID: s.ID, State: s.Status(s.Driven), Ceremony: s.Ceremony(), Phase: s.Phase, Project: s.Project, Goal: s.Goal, Branch: s.Branch, Audit: s.Audit().Verdict,
		Stories: len(s.Stories), Landed: len(s.Delivered()), CostUSD: spent.USD, EstimatedUSD: spent.Estimated.USD, UnpricedCalls: spent.Unpriced,
		Began: s.Began, Updated: s.Updated, spent: spent,
	}
	if s.Tag != "" {
		sprint.Tag = s.ID.Tag()
	}
	switch stop, questions := s.Standstill(), s.Questions(); {
	case s.Finished():
	case stop != nil:
		sprint.Cause = stop.Cause
	case len(questions) > 0:
		sprint.Cause = questions[0].Cause
	}
	return sprint
}

// unopened lists the sprints of a master plan that are still to come.
func unopened(plan ceremonies.Plan) (listed []listedSprint) {
	for _, planned := range plan.Planned() {
		if plan.Sprint(planned.ID).ID == "" {
			listed = append(listed, listedSprint{ID: planned.ID, State: sprints.StatusPlanned, Project: plan.Journal.Project, Goal: planned.Goal()})
		}
	}
	return listed
}

func printListing(w io.Writer, list listing) {
	table := newTable(w)
	fmt.Fprintln(table, "SPRINT\tSTATE\tLANDED\tCOST\tBEGAN\tGOAL")
	for _, s := range list.Sprints {
		state := string(s.State)
		if s.State == sprints.StatusClosed && s.Audit != "" {
			state += fmt.Sprintf(" (%s)", s.Audit)
		} else if s.State == sprints.StatusRunning || s.State == sprints.StatusPaused && s.Cause != sprints.CausePaused {
			state += fmt.Sprintf(" (%s)", cmp.Or(string(s.Cause), string(s.Ceremony)))
		}
		if s.State == sprints.StatusPlanned {
			fmt.Fprintf(table, "%s\t%s\t-\t-\t-\t%s\n", s.ID, state, text.Clip(s.Goal, 60))
			continue
		}
		fmt.Fprintf(table, "%s\t%s\t%d/%d\t%s\t%s\t%s\n", s.ID, state, s.Landed, s.Stories, s.spent, s.Began.Local().Format("2006-01-02 15:04"), text.Clip(s.Goal, 60))
	}
	_ = table.Flush()
	for _, s := range list.Unreadable {
		fmt.Fprintf(w, "\n%s cannot be read: %s\n", s.ID, s.Error)
	}
}
