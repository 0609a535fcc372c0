package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/advance"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

func newArchive(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "archive [sprint]",
		Short: "End a sprint: close it if it is audited, and abort it if not",
		Long: `End a sprint. One that has passed its audit gets its retro and its close tag, if
its gates pass; running this approves those last moves. Any other is aborted,
with no tag, and nothing is deleted.`,
		Example: `  scrum archive my-launch`,
	}
	reason := reasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		archive := func() (sprints.State, error) {
			return advance.Archive(ctx, repo, id, *reason, ceremonies.ResumeOptions{Watcher: a.watcher()})
		}
		state, err := archive()
		if err != nil || state.Closed() {
			return a.finish(ctx, repo, outcome{state, err}, intent{drive: archive})
		}
		fmt.Fprintf(a.stdout, "%s had not passed its audit, so it gets no tag.\n", id)
		printAborted(a.stdout, state)
		return nil
	})
}
