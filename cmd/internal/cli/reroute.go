package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func newReroute(a *app) *cobra.Command {
	var casting config.AgentChoice
	cmd := &cobra.Command{
		Use:     "reroute [sprint]",
		Aliases: []string{"reroute-participant"},
		Short:   "Give a role or a lane another agent, model or effort",
		Long: `Give a role or a lane another agent, model or effort, from its next call on. The
route is checked first. The auditor is replaced only while paused, with a reason.`,
		Example: `  scrum reroute --role critic --agent codex
  scrum reroute --story US-3 --model opus --effort high`,
	}
	role := cmd.Flags().String("role", "", "the `role` (default, for a lane: implementer)")
	story := cmd.Flags().String("story", "", "reroute only the lane of this `story`")
	cmd.Flags().StringVar(&casting.Agent, "agent", "", "the new `agent`")
	cmd.Flags().StringVar(&casting.Model, "model", "", "its `model`")
	cmd.Flags().StringVar(&casting.Effort, "effort", "", "its `effort`")
	reason := reasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if *role+*story == "" || casting == (config.AgentChoice{}) {
			return errors.New("say whom to reroute, with --role or --story, and where to, with --agent, --model or --effort")
		}
		seat := calls.Assignee{Role: cmp.Or(roles.Role(*role), roles.Implementer), Story: backlog.StoryID(*story)}
		state, err := steer.Reroute(ctx, repo, id, seat, casting, *reason)
		return a.changed(ctx, repo, outcome{state, err})
	})
}
