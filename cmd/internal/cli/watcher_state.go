package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

func newWatcherState(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "watcher-state [sprint]",
		Short:   "Show what the pull-request loop last saw, and what it waits for",
		Long:    "Show what the pull-request loop last saw, and what it waits for. It does not ask GitHub.",
		Example: "  scrum watcher-state\n  scrum watcher-state 3 --json",
	}
	asJSON := jsonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		watcher, err := inspect.ReadWatcher(ctx, repo, id)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(watcher)
		case len(watcher.Pulls) == 0:
			fmt.Fprintf(a.stdout, "%s has no pull request to watch.\n", id)
		case watcher.Driven:
			fmt.Fprintf(a.stdout, "%s is running.\n", id)
		default:
			fmt.Fprintf(a.stdout, "%s is not running, so nothing watches now.\n", id)
		}
		for _, pull := range watcher.Pulls {
			printWatched(a.stdout, pull)
		}
		return nil
	})
}

func printWatched(w io.Writer, pull inspect.WatchedPull) {
	fmt.Fprintf(w, "\n%s, of %s\n", pull.URL, cmp.Or(string(pull.Story), "the sprint"))
	table := output.NewTable(w)
	defer table.Flush()
	fmt.Fprintf(table, "  Work:\t%s pushed, %s, %s still to answer\n", pull.Pushed.Short(), text.Count(pull.Rounds, "round"), text.Count(pull.Owed, "item"))
	if pull.Outcome != "" {
		fmt.Fprintf(table, "  Outcome:\t%s\n", pull.Outcome)
	}
	seen := pull.Seen
	if seen == nil {
		fmt.Fprint(table, "  Seen:\tnever, from this clone\n")
		return
	}
	fmt.Fprintf(table, "  Seen:\t%s: %s at %s, %s, %s\n", seen.At.Local().Format(time.DateTime), seen.State, seen.Head.Short(), seen.Mergeability, seen.Approval)
	for _, check := range seen.Checks {
		required := ""
		if check.Required {
			required = ", required"
		}
		fmt.Fprintf(table, "  Check:\t%s: %s%s\n", templates.Line(check.Name), check.State, required)
	}
	if seen.Awaited != "" {
		fmt.Fprintf(table, "  Waits for:\t%s\n", templates.Line(seen.Awaited))
	}
}
