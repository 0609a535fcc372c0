package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/check"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

var depths = text.Join(pipeline.Depths(), " or ")

func newCheck(a *app) *cobra.Command {
	var (
		opts     check.Options
		annotate bool
	)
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
	addProofFlags(cmd, &opts.Kind, &opts.AllowTestChanges)
	addParsedFlag(cmd, &opts.Mutants, parseMutants, "mutants", "break the code this `number` of times; 0 is quickest (default: proof.mutants)")
	addParsedFlag(cmd, &opts.Review, parseDepth, "review", "have agents review a change that holds, at this `depth`: "+depths)
	addSettingFlags(cmd, &opts.Flags)
	cmd.Flags().Lookup("max-budget-usd").Usage = "the most that the review may cost, in `dollars`"
	cmd.Flags().BoolVar(&annotate, "annotate", false, "also print the findings as annotations for GitHub Actions")
	addJSONFlag(cmd)
	return a.onRepository(cmd, func(ctx context.Context, repo *gitops.Repository, args []string) error {
		switch {
		case annotate && a.asJSON:
			return errors.New("--annotate and --json both print to stdout: give one")
		case opts.Review == "" && opts.Flags != config.Flags{}:
			return errors.New("an agent, a model and a budget are for the reviewers: add --review, or leave them out")
		case len(args) > 0 && args[0] == "", cmd.Flags().Changed("base") && opts.Base == "":
			return errors.New("a revision is empty: give a branch, a tag or a commit")
		case len(args) > 0:
			opts.Rev = args[0]
		}
		return a.check(ctx, repo, opts, annotate)
	})
}

func (a *app) check(ctx context.Context, repo *gitops.Repository, opts check.Options, annotate bool) error {
	opts.Note, opts.Observe = a.note, a.callPrinter()
	var resumeCommands func()
	if annotate {
		// After an error they stay stopped, since that too can quote a test's output.
		resumeCommands = output.StopCommands(a.stdout)
	}
	report, err := check.Run(ctx, repo, opts)
	if err != nil {
		return err
	}
	if err := show(a, report, output.Check); err != nil {
		return err
	}
	if annotate {
		resumeCommands()
		output.Annotate(a.stdout, report)
	}
	if !report.OK {
		return errReported
	}
	return nil
}

// callPrinter is progressPrinter for the agents' calls alone.
func (a *app) callPrinter() func(sprints.Event, sprints.State) {
	printProgress := a.progressPrinter()
	return func(event sprints.Event, state sprints.State) {
		switch event.Fact.(type) {
		case sprints.CallStarted, sprints.CallFinished, sprints.SetupDelayed:
			printProgress(event, state)
		}
	}
}

// addProofFlags adds what the author of a change can say of the proof that it owes.
func addProofFlags(cmd *cobra.Command, kind *backlog.Kind, allowed *[]string) {
	addParsedFlag(cmd, kind, parseKind, "kind", "the change's `kind`: feature and fix owe a test, and refactor, docs, test and chore do not")
	cmd.Flags().StringSliceVar(allowed, "allow-test-changes", nil, "`globs` of the old tests that are meant to change, separated by commas")
}

func parseDepth(text string) (config.ReviewMode, error) {
	if !slices.Contains(pipeline.Depths(), pipeline.Name(text)) {
		return "", errors.New("it must be " + depths)
	}
	return config.ReviewMode(text), nil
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
