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

// when returns text if the condition holds, and otherwise "".
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// inDir runs a command in a subshell, unless dir is the top.
func inDir(dir, command string) string {
	if dir == "." || command == "" {
		return command
	}
	return "(cd " + quotePath(dir) + " && " + command + ")"
}

// quotePath makes one word of a path, which no program takes for a flag.
func quotePath(name string) string {
	return shell.Quote(when(strings.HasPrefix(name, "-"), "./") + name)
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

// flagValues returns the values of a flag, as in --tags a or --tags=a.
func flagValues(args []string, names ...string) []string {
	var values []string
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(names, name):
		case joined:
			values = append(values, value)
		case i+1 < len(args):
			values = append(values, args[i+1])
		}
	}
	return values
}

// flagItems returns the items of a flag whose value is a list, as in --tags a,b.
func flagItems(args []string, names ...string) []string {
	return strings.Fields(strings.ReplaceAll(words(flagValues(args, names...)...), ",", " "))
}

func hasFlag(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(names, arg) })
}

// skipFlags drops the flags and assignments that args start with. The flags
// named take the next argument as their value.
func skipFlags(args []string, valued ...string) []string {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.Contains(args[0], "=")) {
		if slices.Contains(valued, args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// operands returns the arguments that are neither flags nor the values of those named.
func operands(args []string, valued ...string) []string {
	var found []string
	for args = skipFlags(args, valued...); len(args) > 0; args = skipFlags(args[1:], valued...) {
		found = append(found, args[0])
	}
	return found
}
