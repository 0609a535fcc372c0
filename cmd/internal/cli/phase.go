package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/stats"
)

func newPhase(a *app) *cobra.Command {
	var to phases.Phase
	cmd := &cobra.Command{
		Use:   "phase [sprint] --to <phase>",
		Short: "Move a sprint to another phase",
		Long: `Move a sprint to another phase: prd, plan, design, do, iterate, qa, report or
archived. To go forward, the current phase's work must be done and its gates
passed. A move that the trust level does not allow needs --approve.`,
		Example: `  scrum phase my-launch --to do --approve --reason "the designs are right"`,
	}
	addParsedFlag(cmd, &to, phases.Parse, "to", "the `phase` to move to")
	approve := cmd.Flags().Bool("approve", false, "approve this one move, where the trust level requires approval")
	reason := reasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if to == "" {
			return errors.New("say where to move: add --to <phase>; `scrum status` shows the current one")
		}
		state, err := steer.Move(ctx, repo, id, to, *approve, *reason)
		if err == nil {
			printMove(a.stdout, state, view.CommandsFor(ctx, repo, id))
		}
		return err
	})
}

func newApprove(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [sprint]",
		Short: "Approve the phase change that a sprint waits for",
		Long: `Approve the phase change that a sprint waits for, and no later one. This
only records, and never overrides a gate: "scrum resume" then carries on.`,
		Example: `  scrum approve --reason "the designs are right"`,
	}
	reason := reasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		state, err := steer.Approve(ctx, repo, id, *reason)
		if err == nil {
			printMove(a.stdout, state, view.CommandsFor(ctx, repo, id))
		}
		return err
	})
}

func printMove(w io.Writer, state sprints.State, c view.Commands) {
	fmt.Fprintf(w, "%s %s.\nTo carry on: %s\n", state.ID, view.Move(state.Moves[len(state.Moves)-1].PhaseMoved), c.Resume())
}

type trustReceipt struct {
	From   phases.Trust `json:"from,omitempty"`
	To     phases.Trust `json:"to,omitempty"`
	Reason string       `json:"reason,omitempty"`
	Forced bool         `json:"forced"`
	NoOp   bool         `json:"noop"`
	stats.TrustScore
	Supports phases.Trust `json:"supports"`
}

func newTrust(a *app) *cobra.Command {
	var to phases.Trust
	cmd := &cobra.Command{
		Use:   "trust [sprint]",
		Short: "Show the trust score, or change a sprint's trust level",
		Long: `Show a sprint's trust level and the repository's trust score, or change the level.

  L0, L1  every phase after the backlog needs approval
  L2      runs to the end of design
  L3      runs to the end of the report; the close needs approval
  L4      runs to the close tag`,
		Example: `  scrum trust
  scrum trust my-launch --to L3 --reason "the designs held up"`,
	}
	addParsedFlag(cmd, &to, phases.ParseTrust, "to", "the new `level`, from L0 to L4")
	reason := reasonFlag(cmd)
	force := cmd.Flags().Bool("force", false, "lower it by two levels or more, whatever the trust score")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if to == "" && (*force || *reason != "") {
			return errors.New("say which level to change to: add --to <level>")
		}
		score, err := steer.TrustScore(ctx, repo)
		if err != nil {
			return err
		}
		a.receipt.Trust = &trustReceipt{TrustScore: score, Supports: score.Supports()}
		if to != "" {
			return a.setTrust(ctx, repo, id, sprints.TrustChanged{To: to, Reason: *reason, Forced: *force})
		}
		state, err := inspect.State(ctx, repo, id)
		if err != nil {
			return err
		}
		if state.Trust != "" {
			fmt.Fprintf(a.stdout, "%s: %s\n\n", id, describeTrust(state.Trust))
		}
		printScore(a.stdout, score)
		return nil
	})
}

func (a *app) setTrust(ctx context.Context, repo *gitops.Repository, id sprints.ID, change sprints.TrustChanged) error {
	state, err := steer.SetTrust(ctx, repo, id, change.To, change.Reason, change.Forced)
	if err != nil {
		return err
	}
	change = state.TrustChanges[len(state.TrustChanges)-1]
	r := a.receipt.Trust
	r.From, r.To = change.From, change.To
	r.Reason, r.Forced = change.Reason, change.Forced
	r.NoOp = change.From == change.To
	if r.NoOp {
		fmt.Fprintf(a.stdout, "%s is at trust %s already. Your request is recorded.\n", id, change.To)
	} else {
		fmt.Fprintf(a.stdout, "%s goes from trust %s to %s. %s\n", id, change.From, change.To, describeTrust(change.To))
	}
	return nil
}

func printScore(w io.Writer, score stats.TrustScore) {
	if score.Score == nil {
		fmt.Fprintln(w, "There is no trust score yet: it is computed from this repository's finished sprints.")
		return
	}
	fmt.Fprintf(w, "The trust score is %.0f of 100, from %s. It supports levels up to %s.\n\n", *score.Score, text.Count(score.Sprints, "finished sprint"), score.Supports())
	table := output.NewTable(w)
	for _, part := range score.Parts {
		fmt.Fprintf(table, "  %s\t%4.1f of %.0f\t%d of %d %s\n", part.Name, part.Points(), 100*part.Weight, part.Good, part.Cases, part.Counts)
	}
	_ = table.Flush()
}
