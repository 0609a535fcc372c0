package cli

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/check"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

func newCheck(a *app) *cobra.Command {
	var opts check.Options
	cmd := &cobra.Command{
		Use:   "check [rev]",
		Short: "Check that a change's tests prove it, whoever wrote it",
		Long: `Run the project's checks on a change, see that its tests fail without its code,
and break that code to see whether they notice. The change is a branch, a commit
or, by default, your checkout with its uncommitted files. It needs no sprint and
no agent, and changes nothing.

Exit 0 means that the change holds, 1 that it does not, and 2 that it could not
be checked.`,
		Example: "  scrum check\n  scrum check my-branch --base release\n  scrum check --kind refactor --json",
		Args:    argCount(0, 1, "name one branch or commit at most, and what to compare it with in --base"),
	}
	cmd.Flags().StringVar(&opts.Base, "base", "", "compare with the merge base with this `ref` (default: the default branch)")
	addParsedFlag(cmd, &opts.Kind, parseKind, "kind", "the change's `kind`: feature and fix owe a test, and refactor, docs, test and chore do not")
	cmd.Flags().StringSliceVar(&opts.AllowTestChanges, "allow-test-changes", nil, "`globs` of the old tests that are meant to change, separated by commas")
	addParsedFlag(cmd, &opts.Mutants, parseMutants, "mutants", "break the code this `number` of times; 0 is quickest (default: proof.mutants)")
	addJSONFlag(cmd)
	return a.onRepository(cmd, func(ctx context.Context, repo *gitops.Repository, args []string) error {
		if len(args) > 0 {
			opts.Rev = args[0]
		}
		opts.Note = a.note
		report, err := check.Run(ctx, repo, opts)
		if err != nil {
			return err
		}
		if err := show(a, report, output.Check); err != nil || report.OK {
			return err
		}
		return errReported
	})
}

func parseKind(text string) (backlog.Kind, error) {
	if kind := backlog.Kind(text); kind.Known() {
		return kind, nil
	}
	return "", errors.New("it must be feature, fix, refactor, docs, test or chore")
}

func parseMutants(text string) (*int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		return nil, errors.New("it must be a whole number, at least 0")
	}
	return &count, nil
}
