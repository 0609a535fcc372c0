package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scrum-cli/scrum/templates"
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

// takes accepts so many arguments, and otherwise gives the advice.
func takes(least, most int, advice string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%s: see `%s --help`", advice, cmd.CommandPath())
		}
		return nil
	}
}

// explainFlagError also helps with a goal or an answer that starts with a dash.
func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && strings.Contains(unknown.GetSpecifiedName()+unknown.GetSpecifiedShortnames(), " ") {
		return fmt.Errorf(`text that starts with a dash is taken for a flag: put -- before it, as in %s -- "<text>"`, cmd.CommandPath())
	}
	return fmt.Errorf("%w: see `%s --help`", err, cmd.CommandPath())
}

// parent makes cmd hold subcommands. By itself it shows its help.
func parent(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	var names []string
	for _, sub := range subcommands {
		names = append(names, sub.Name())
	}
	last := len(names) - 1
	cmd.Args = takes(0, 0, fmt.Sprintf("that is none of %s and %s", strings.Join(names[:last], ", "), names[last]))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(subcommands...)
	return cmd
}

// unspacedScripts write whole sentences without a space.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

// isWord reports whether an argument could be a mistyped command, which must never start a paid sprint.
func isWord(arg string) bool {
	return len(strings.Fields(arg)) == 1 && !strings.ContainsFunc(arg, func(r rune) bool { return unicode.In(r, unspacedScripts...) })
}

func unknownCommand(root *cobra.Command, args []string) error {
	word := templates.Line(args[0])
	if near := root.SuggestionsFor(word); len(near) > 0 {
		return fmt.Errorf("%q is no command: did you mean `scrum %s`?", word, near[0])
	}
	return fmt.Errorf("%q is no command: see `scrum --help`, or start a sprint with scrum run %q", word, templates.Line(strings.Join(args, " ")))
}
