package ecosystem

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/shell"
)

// noopCommands run no test. They may be what a generator left as a reminder.
var noopCommands = []string{"echo", "printf", "exit", "true", "false", ":"}

// words joins the parts of a command, leaving out the empty ones.
func words(parts ...string) string { return joinPresent(parts, " ") }

// sequence runs commands until one fails, leaving out the empty ones.
func sequence(commands ...string) string { return joinPresent(commands, " && ") }

func joinPresent(parts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}

// commands returns a script's simple commands, without the arguments that are
// quoted phrases. A script that cannot be parsed counts as one command.
func commands(script string) []string {
	parsed, err := shell.Parse(script)
	if err != nil || len(parsed.Commands) == 0 {
		return []string{script}
	}
	var lines []string
	for _, command := range parsed.Commands {
		args := slices.DeleteFunc(command.Args, func(arg string) bool { return strings.Contains(arg, " ") })
		lines = append(lines, words(args...))
	}
	return lines
}

// isNoop reports whether a script does nothing but print and exit.
func isNoop(script string) bool {
	parsed, err := shell.Parse(script)
	return err == nil && !slices.ContainsFunc(parsed.Commands, func(command shell.Command) bool {
		return len(command.Args) == 0 || !slices.Contains(noopCommands, command.Args[0])
	})
}
