package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/provenance"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// maxDetails is how many faults of one check are printed. The JSON has them all.
const maxDetails = 20

func newVerify(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [tag|sprint]",
		Short: "Check a close tag against the history, in any clone",
		Long: `Check that a close tag holds: that its manifest and documents are unchanged, that
the tagged code is the audited code, and that every change to it is a clean merge
of a commit on record. A plain clone is enough. The default is the newest close tag.

Exits 0 where the tag holds, and 1 where it does not.

Nothing that the tag names is run without --rerun. With it, the tag's commands
run with your rights, so use it only on code that you would build.`,
		Example: `  scrum verify
  scrum verify v-sprint-3-close --rerun
  scrum verify 3 --json`,
		Args: takes(0, 1, "name one tag at most"),
	}
	addSprintFlag(cmd, "the newest with a close tag")
	rerun := cmd.Flags().Bool("rerun", false, "also run the tag's checks, and each story's tests without its code")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := sprintNamed(cmd, args)
		if err != nil {
			return err
		}
		opts := provenance.VerifyOptions{Name: name, Rerun: *rerun, Note: a.note}
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error {
			result, err := provenance.Verify(cmd.Context(), repo, opts)
			switch {
			case err != nil && cmd.Context().Err() != nil:
				return sprints.Refusal("interrupted, so the tag is not verified")
			case err != nil:
				return err
			case *asJSON:
				err = a.printJSON(result)
			default:
				printVerification(a.stdout, result)
			}
			if err == nil && !result.Holds {
				return errReported
			}
			return err
		})
	}
	return cmd
}

func printVerification(w io.Writer, result provenance.Verification) {
	for _, check := range result.Checks {
		details := check.Details
		if more := len(details) - maxDetails; more > 0 {
			details = append(details[:maxDetails:maxDetails], fmt.Sprintf("and %d more, which --json lists", more))
		}
		for _, detail := range details {
			fmt.Fprintf(w, "%-8s %-11s %s\n", check.Result, check.Name, templates.Line(detail))
		}
	}
	if !result.Holds {
		fmt.Fprintf(w, "\n%s does not hold.\n", templates.Line(result.Tag))
		return
	}
	fmt.Fprintln(w, "\nNot proved:")
	for _, caveat := range result.NotProved {
		fmt.Fprintf(w, "  - %s\n", templates.Line(caveat))
	}
	fmt.Fprintf(w, "\n%s holds.\n", result.Tag)
}
