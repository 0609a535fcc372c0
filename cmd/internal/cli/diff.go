package cli

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

func newDiff(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [sprint] [story]",
		Short: "Show what a sprint has landed, or one story's work",
		Long: `Show what a sprint has landed, less its own documents. For a story, show each of
its landings and then what it has committed since. Control characters are
spelled out; --json has the patch as it is.`,
		Example: `  scrum diff --stat
  scrum diff US-2`,
	}
	stat := cmd.Flags().Bool("stat", false, "print a line per file")
	asJSON := jsonFlag(cmd)
	return a.onStory(cmd, func(ctx context.Context, repo *gitops.Repository, state sprints.State, story backlog.StoryID) error {
		changes, err := inspect.Diff(ctx, repo, state, inspect.DiffOptions{Story: story, Stat: *stat})
		switch {
		case err != nil:
		case *asJSON:
			err = a.printJSON(struct {
				Sprint  sprints.ID       `json:"sprint"`
				Story   backlog.StoryID  `json:"story"`
				Changes []inspect.Change `json:"changes"`
			}{state.ID, story, immutable.OrEmpty(changes)})
		case len(changes) == 0 && story != "":
			fmt.Fprintf(a.stderr, "%s has changed nothing yet.\n", story)
		case len(changes) == 0:
			fmt.Fprintf(a.stderr, "%s has landed nothing yet: `%s <story>` shows a story's work before that.\n", state.ID, view.CommandsFor(ctx, repo, state.ID).Line("diff"))
		default:
			err = a.printLines(view.DiffLines(changes))
		}
		if errors.Is(err, syscall.EPIPE) {
			return nil
		}
		return err
	})
}
