package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

type rebindReceipt struct {
	Old     string `json:"old"`
	New     string `json:"new"`
	Changed bool   `json:"changed"`
}

func newRebindSpec(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rebind-spec [sprint] --expected-revision <sha256>",
		Short: "Bind the sprint to a new version of its governing spec",
		Long: `Bind the sprint to its spec's file as it is now, or to another file, if the bound
revision is the one that you expect. An audit that had passed is held again.`,
		Example: `  scrum rebind-spec --expected-revision 9f86d081 --reason "limits were added"`,
	}
	path := cmd.Flags().String("spec", "", "the `file` (default: the one that is bound)")
	expected := cmd.Flags().String("expected-revision", "", "the bound `sha256`, or its first 8 digits or more; \"none\" if no spec is bound")
	reason := requiredReasonFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if *expected == "" {
			return errors.New("say which revision you mean to replace: add --expected-revision, as `scrum status` shows it")
		} else if strings.TrimSpace(*reason) == "" {
			return errNoReason
		}
		state, old, err := steer.RebindSpec(ctx, repo, id, *path, *expected, *reason)
		if err != nil {
			return err
		}
		a.receipt.Spec = &rebindReceipt{Old: cmp.Or(old.Revision, sprints.NoRevision), New: state.Binding.Revision, Changed: old != state.Binding}
		if old != state.Binding {
			return a.changed(ctx, repo, outcome{state: state})
		}
		fmt.Fprintf(a.stdout, "%s is still at %s, so nothing changed.\n", old.Path, old.Revision)
		return nil
	})
}
