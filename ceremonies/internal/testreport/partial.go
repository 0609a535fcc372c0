package testreport

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/shell"
)

var (
	failFastFlag = regexp.MustCompile(`^--?(fail-?fast|bail|exitfirst|maxfail|stop-on-(failure|defect))\b`)
	// runsSeveral matches a word of a command that runs several scripts or packages, of which one may name no test.
	runsSeveral = regexp.MustCompile(`^(run-[sp]|npm-run-all2?|concurrently|turbo|nx|lerna|just|task|tox|nox|--workspaces|-ws|--recursive|foreach|/\^.+/)$`)
	// runsTests matches a program, a subcommand or a script that may run tests.
	runsTests = regexp.MustCompile(`(?i)test|spec|^check\b|jest|mocha|^(tap|ava|bats|prove)$`)
	// stoppedEarly is how TAP, pytest and Maven say that they left tests out.
	stoppedEarly = regexp.MustCompile(`^Bail out!|^!+ (stopping after|Interrupted)|^\[INFO\] .* SKIPPED$`)
	// missedCoverage is how Jest, the other tools and people's own scripts say that a threshold was missed.
	missedCoverage = regexp.MustCompile(`(?m)^Jest: .*threshold|(?i:\bcoverage\b.*\b(not (meet|met|reached)|less than|below|too low)\b)`)
	// makeError captures the file and the line of the recipe that failed, where make gives them, and its target.
	makeError = regexp.MustCompile(`^g?make(?:\[\d+\])?: \*\*\* \[(?:(.+?):(\d+): )?(.+)\] Error`)

	// noPrograms are the commands that only prepare a shell.
	noPrograms = []string{"cd", "export", "set", "echo", "test", "[", ".", "mkdir", "rm"}
	// runners may stand anywhere in a command, behind one such as nyc or coverage.
	runners = []string{"--test", "jest", "mocha", "vitest", "pytest", "unittest"}
	// linters may well be given a directory of tests.
	linters = []string{"eslint", "xo", "standard", "prettier", "biome", "tsc", "ruff", "flake8", "mypy", "shellcheck"}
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
		several := slices.ContainsFunc(program.Args, runsSeveral.MatchString) || program.Args[0] == "pnpm" && slices.Contains(program.Args, "-r")
		if several || slices.ContainsFunc(program.Args, failFastFlag.MatchString) || !isLast && isTestRun(program.Args) {
			return true
		}
	}
	return false
}

// isTestRun goes by the program and its subcommand or script, and not by the files that it is given.
func isTestRun(args []string) bool {
	words := min(len(args), 2)
	if len(args) > 2 && slices.Contains([]string{"run", "exec", "-m"}, args[1]) {
		words = 3
	}
	isLinter := func(word string) bool { return slices.Contains(linters, word) }
	isRunner := func(word string) bool { return slices.Contains(runners, word) }
	return !slices.ContainsFunc(args[:words], isLinter) && (slices.ContainsFunc(args, isRunner) || slices.ContainsFunc(args[:words], runsTests.MatchString))
}

// runsPosttest reports whether a package manager would run a further script if the tests passed.
func runsPosttest(script, dir string) bool {
	parsed, _ := shell.Parse(script) // one that cannot be read has no commands
	for _, command := range parsed.Commands {
		switch args := command.Args; {
		case len(args) == 2 && args[0] == "cd":
			dir = filepath.Join(dir, args[1])
		case len(args) > 1 && slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, args[0]):
			if manifest, _ := os.ReadFile(filepath.Join(dir, "package.json")); bytes.Contains(manifest, []byte(`"posttest"`)) {
				return true
			}
		}
	}
	return false
}

// tellsOfEarlyEnd reads a line of a log. Before the tests, a package manager prints the script that it runs.
func tellsOfEarlyEnd(line, dir string, beforeTests bool) bool {
	if beforeTests && (strings.HasPrefix(line, "> ") || strings.HasPrefix(line, "$ ")) && !strings.HasPrefix(line[len("> "):], " ") {
		return stopsAtFailure(line[len("> "):])
	}
	if m := makeError.FindStringSubmatch(line); m != nil {
		number, _ := strconv.Atoi(m[2]) // 0 where make gives none
		return !slices.Contains([]string{"test", "tests", "check"}, m[3]) || !endsRecipe(filepath.Join(dir, m[1]), number)
	}
	return stoppedEarly.MatchString(line) || missedCoverage.MatchString(line)
}

// MissesCoverage reports whether a check's output says that a coverage threshold was missed.
func MissesCoverage(output string) bool { return missedCoverage.MatchString(output) }

// endsRecipe reports whether that line of a makefile is the last of its recipe, and runs nothing behind its tests.
func endsRecipe(makefile string, number int) bool {
	content, _ := os.ReadFile(makefile) // one that cannot be read has no lines
	lines := strings.Split(string(content), "\n")
	if number < 1 || number > len(lines) || stopsAtFailure(strings.TrimLeft(lines[number-1], "\t@")) {
		return false
	}
	next := slices.IndexFunc(lines[number:], func(line string) bool { return strings.TrimSpace(line) != "" && line[0] != '#' })
	return next < 0 || lines[number+next][0] != '\t'
}
