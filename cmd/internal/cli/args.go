package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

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
