package testreport

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/shell"
)

var (
	failFastFlag = regexp.MustCompile(`^--?(fail-?fast|bail|exitfirst|maxfail|stop-on-(failure|defect))\b`)
	// runsTests matches a word of a command that may run tests.
	runsTests = regexp.MustCompile(`(?i)test|spec|check|jest|mocha|^(tap|ava|bats|prove)$`)
	// stoppedEarly is how TAP, pytest and Maven say that they left tests out.
	stoppedEarly = regexp.MustCompile(`^Bail out!|^!+ (stopping after|Interrupted)|^\[INFO\] .* SKIPPED$`)
	// noPrograms are the commands that only prepare a shell.
	noPrograms = []string{"cd", "export", "set", "echo", "test", "[", ".", "mkdir", "rm"}
)

// stopsAtFailure reports whether a failing test may keep a script from running
// the rest: the runner is told to stop, or other commands follow it.
func stopsAtFailure(script string) bool {
	parsed, err := shell.Parse(script)
	if err != nil {
		return false
	}
	programs := slices.DeleteFunc(parsed.Commands, func(c shell.Command) bool {
		return len(c.Args) == 0 || slices.Contains(noPrograms, c.Args[0])
	})
	for i, program := range programs {
		isLast := i == len(programs)-1
		if slices.ContainsFunc(program.Args, failFastFlag.MatchString) || !isLast && isTestRun(program.Args) {
			return true
		}
	}
	return false
}

// isTestRun leaves out a command such as "npm run typecheck", which fails before any test is named.
func isTestRun(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return runsTests.MatchString(strings.ReplaceAll(arg, "typecheck", ""))
	})
}

// tellsOfEarlyEnd reads a line of a log. Before the tests, a package manager prints the script that it runs.
func tellsOfEarlyEnd(line string, beforeTests bool) bool {
	if beforeTests && (strings.HasPrefix(line, "> ") || strings.HasPrefix(line, "$ ")) {
		return stopsAtFailure(line[len("> "):])
	}
	return stoppedEarly.MatchString(line)
}
