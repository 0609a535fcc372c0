package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// helpWidth is where the flags' descriptions wrap.
const helpWidth = 80

// printUsage prints the part of a command's help that follows its description.
func printUsage(cmd *cobra.Command) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n", cmd.UseLine())
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "  %s <command>\n", cmd.CommandPath())
	}
	if len(cmd.Aliases) > 0 {
		fmt.Fprintf(&text, "\nAliases:\n  %s\n", cmd.NameAndAliases())
	}
	if cmd.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", cmd.Example)
	}
	printSubcommands(&text, cmd)
	if cmd.HasParent() {
		fmt.Fprintf(&text, "\nFlags:\n%s", cmd.Flags().FlagUsagesWrapped(helpWidth))
	} else {
		// The root's flags are run's, and would push the commands off the screen.
		fmt.Fprint(&text, "\nEvery command takes --json and --help. `scrum --version` prints the version.\n")
	}
	_, err := io.WriteString(cmd.OutOrStderr(), text.String())
	return err
}

// printSubcommands relies on the commands of a group having been added together.
func printSubcommands(w io.Writer, cmd *cobra.Command) {
	var title string
	for _, sub := range cmd.Commands() {
		if !sub.IsAvailableCommand() {
			continue
		}
		if own := cmp.Or(sub.GroupID, "Commands:"); own != title {
			title = own
			fmt.Fprintf(w, "\n%s\n", title)
		}
		fmt.Fprintf(w, "  %-*s  %s\n", sub.NamePadding(), sub.Name(), sub.Short)
	}
}
