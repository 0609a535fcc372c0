package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newCompletion(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "completion <shell>",
		Short: "Print the completion script for bash, zsh or fish",
		Long: `Print the script with which bash, zsh or fish completes commands, flags, sprints,
stories, tags and roles. Put the line for your shell into its startup file. Bash
needs the package bash-completion, and zsh a call of compinit before it.`,
		Example: `  eval "$(scrum completion bash)"
  eval "$(scrum completion zsh)"
  scrum completion fish | source`,
		Args: takes(1, 1, "name one shell: bash, zsh or fish"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(a.stdout, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(a.stdout)
			case "fish":
				return cmd.Root().GenFishCompletion(a.stdout, true)
			default:
				return fmt.Errorf("there is no completion for %.40q: name bash, zsh or fish", args[0])
			}
		},
	}
}
