package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/templates"
)

func newTemplate(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "template [template]",
		Short: "List the prompts and documents, or print one to customise",
		Long:  "List the built-in prompts and documents, or print one. A file of the same name\nunder " + templates.Dir + " replaces it.",
		Example: `  mkdir -p .scrum/templates/prompts
  scrum template prompts/critic.md > .scrum/templates/prompts/critic.md`,
		Args: takes(0, 1, "name one template at most"),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				fmt.Fprintln(a.stdout, strings.Join(templates.Names(), "\n"))
				return nil
			}
			text, err := templates.Builtin(args[0])
			fmt.Fprint(a.stdout, text)
			return err
		},
	}
}
