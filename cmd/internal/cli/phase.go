package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/phases"
)

func newPhase(a *app) *cobra.Command {
	var to phases.Phase
	cmd := &cobra.Command{
		Use:   "phase [sprint] --to <phase>",
		Short: "Move a sprint to another phase",
		Long: `Move a sprint to another phase: prd, plan, design, do, iterate, qa, report or
archived. To go forward, the present phase's work must be done and its gates
passed. A move past the trust's reach needs --approve, which counts once.`,
		Example: `  scrum phase my-launch --to do --approve --reason "the designs are right"`,
	}
	addPhaseFlag(cmd, &to, "to", "the `phase` to move to")
	approve := cmd.Flags().Bool("approve", false, "cross a boundary that the trust level guards, this once")
	reason := reasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if to == "" {
			return errors.New("say where to move: add --to <phase>; `scrum status` shows the present one")
		}
		state, err := steer.Move(ctx, repo, id, to, *approve, *reason)
		if err == nil {
			printMove(a.stdout, state, view.CommandsFor(ctx, repo, id))
		}
		return err
	})
}
