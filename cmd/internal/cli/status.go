package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/templates"
)

func newStatus(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [sprint]",
		Short: "Show where each story stands, and what waits on whom",
		Example: `  scrum status
  scrum status 3 --json`,
	}
	asJSON := jsonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		standup, err := inspect.Status(ctx, repo, id)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(statusOf(standup))
		}
		// Which sprint is the usual one takes reading them all, and is known unless one was named.
		var ways view.Commands
		if named := cmd.Flags().NArg() > 0 || cmd.Flags().Changed("sprint"); named && !standup.Closed() {
			ways = view.CommandsFor(ctx, repo, id)
		}
		printStandup(a.stdout, standup, ways)
		return nil
	})
}

func printStandup(w io.Writer, s inspect.Standup, c view.Commands) {
	status := s.Status(s.Driven)
	if s.Finished() {
		fmt.Fprintf(w, "%s is %s: %s\n\n", s.ID, status, templates.Line(s.Goal))
	} else {
		fmt.Fprintf(w, "%s is %s (ceremony: %s): %s\n\n", s.ID, status, s.Ceremony(), templates.Line(s.Goal))
	}
	printFacts(w, s)
	printStories(w, s)
	if s.Halt == nil || s.Halt.Cause != sprints.CauseApproval {
		printReadings(w, s.NotableReadings())
	}

	switch {
	case s.Closed():
	case status == sprints.StatusRunning:
		for _, question := range s.Questions() {
			printStop(w, s.State, question, c)
		}
	case s.Standstill() != nil:
		printStops(w, s.State, *s.Standstill(), c)
	default:
		fmt.Fprintf(w, "\nNothing drives it now. To carry on: %s\n", c.Resume())
	}
}

func printFacts(w io.Writer, s inspect.Standup) {
	table := newTable(w)
	fmt.Fprintf(table, "Branch:\t%s at %s, from %s\n", s.Branch, s.Tip.Short(), s.Base.Short())
	if s.Phase != "" && !s.Finished() && (s.AllGates || s.Trust != phases.TrustL4) {
		fmt.Fprintf(table, "Phase:\t%s, at trust %s\n", s.Phase, s.Trust)
	}
	if s.Tag != "" {
		fmt.Fprintf(table, "Tag:\t%s (audit: %s)\n", s.ID.Tag(), s.Audit().Verdict)
	} else if s.BranchAt != s.Tip && !s.Driven && s.Purpose == sprints.ForSprint {
		fmt.Fprintf(table, "\tbut the branch itself is %s\n", whereIs(s.BranchAt))
	}
	for _, id := range append([]backlog.StoryID{""}, s.StoryIDs()...) {
		if pull := s.Pull(id); pull.Number != 0 {
			fmt.Fprintf(table, "Pull request:\t%s\n", strings.Join(strings.Fields(fmt.Sprint(pull.URL, " ", id, " ", pull.Outcome)), " "))
		}
	}
	if len(s.Worktrees) > 0 {
		fmt.Fprintf(table, "Worktrees:\t%d, in %s\n", len(s.Worktrees), filepath.Dir(s.Worktrees[0]))
	}
	fmt.Fprintf(table, "Cost:\t%s\n", spending(s.State))
	if running := view.RunningOn(s, ""); running != "" {
		fmt.Fprintf(table, "Running:\t%s\n", running)
	}
	limits := limited(s)
	for _, agent := range slices.Sorted(maps.Keys(limits)) {
		fmt.Fprintf(table, "Waiting:\t%s is rate-limited until %s\n", agent, view.When(limits[agent]))
	}
	for _, wait := range s.Outages(time.Now()) {
		fmt.Fprintf(table, "Waiting:\t%s\n", view.Outage(wait))
	}
	if s.Driven && s.Halt != nil {
		fmt.Fprintf(table, "Stopping:\t%s; the running jobs finish first\n", s.Halt.Cause)
	}
	if spec := s.Binding; spec.Revision != "" {
		fmt.Fprintf(table, "Spec:\t%s at %s\n", spec.Path, spec.Revision)
	}
	if s.Drift != "" && !slices.Contains(s.Notices, s.Drift) {
		fmt.Fprintf(table, "Note:\t%s\n", s.Drift)
	}
	if unread := unread(s.State); unread > 0 {
		fmt.Fprintf(table, "Inbox:\t%s: see `scrum inbox`\n", templates.Count(unread, "message"))
	}
	for _, notice := range s.Notices {
		fmt.Fprintf(table, "Note:\t%s\n", notice)
	}
	_ = table.Flush()
}

// unread counts the messages to the user, other than the stops, which are shown anyway.
func unread(state sprints.State) int {
	return len(slices.DeleteFunc(state.Inbox(messages.TheUser), func(m sprints.Message) bool { return m.Cause != "" }))
}

func whereIs(branchAt gitops.Hash) string {
	if branchAt == "" {
		return "gone"
	}
	return "at " + branchAt.Short()
}

func printStories(w io.Writer, s inspect.Standup) {
	if len(s.Stories) == 0 {
		return
	}
	table := newTable(w)
	fmt.Fprintln(table, "\nSTORY\tTITLE\tSTATE\tATTEMPTS\tNOW")
	for _, story := range s.Stories {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", story.ID, text.Clip(story.Title, 40), s.Lane(story), view.Attempts(s, story), view.Doing(s, story))
	}
	_ = table.Flush()
}

// limited maps the agents that are waited for to the end of their rate limits.
func limited(s inspect.Standup) map[string]time.Time {
	waits := map[string]time.Time{}
	for agent, limit := range s.Calls.Limits {
		if limit.Until.After(time.Now()) && limit.Outage == "" && !s.Finished() {
			waits[agent] = limit.Until
		}
	}
	return waits
}
