package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/sprints"
)

func newValidate(a *app) *cobra.Command {
	return parent(&cobra.Command{
		Use:     "validate",
		Short:   "Show how a report or a backlog is read",
		Example: "  scrum validate backlog stories.md\n  scrum validate report review.md --role critic",
	}, newValidateReport(a), newValidateBacklog(a))
}

// invalid reports why a file cannot be used.
func (a *app) invalid(cause, message string, asJSON bool) error {
	if !asJSON {
		return sprints.Refusal(message)
	}
	fmt.Fprintf(a.stderr, "scrum: %s\n", message)
	return cmp.Or(a.printJSON(struct {
		Error string `json:"error"`
	}{cause}), errReported)
}
