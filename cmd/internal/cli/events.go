package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

func newEvents(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "events [sprint]",
		Short: "Print a sprint's journal: who did what, and when",
		Long: `Print every event of a sprint's journal, oldest first. With --json each is one
line, as the journal stores it. --follow waits for more, through stops and
resumes, until the sprint is closed or aborted.`,
		Example: `  scrum events
  scrum events -f --json | jq -c 'select(.type == "landed")'`,
	}
	asJSON := cmd.Flags().Bool("json", false, "print a JSON object a line")
	follow := cmd.Flags().BoolP("follow", "f", false, "wait for more")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		var printErr error
		var progress view.Progress
		feed := inspect.Follow(repo, id, func(event sprints.Event, state sprints.State) {
			switch {
			case printErr != nil:
			case *asJSON:
				printErr = a.printStored(repo, event, state)
			default:
				printErr = printEvent(a.stdout, event, &progress, state)
			}
		})
		return poll(ctx, func() (bool, error) {
			summary, err := feed.Refresh(ctx)
			return !*follow || over(summary), errors.Join(err, printErr)
		})
	})
}

func (a *app) printStored(repo *gitops.Repository, event sprints.Event, state sprints.State) error {
	line, err := inspect.Stored(repo, event, state)
	if err != nil {
		return err
	}
	return a.printJSONLine(line)
}

func printEvent(w io.Writer, event sprints.Event, progress *view.Progress, state sprints.State) error {
	story, text := progress.Describe(event.Fact, state)
	if story != "" {
		text = fmt.Sprint(story, " ", text)
	}
	_, err := fmt.Fprintf(w, "%s  %-5s  %-16s  %s\n", event.Time.Local().Format(time.DateTime), event.Actor, event.Type(), templates.Line(text))
	return err
}
