// Package repro turns a reviewer's reproduction into a check, and tells one that
// shows a fault from one that is itself broken.
package repro

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// name is the check's, and its shell's too. So that shell's complaints about the
// command are told from those of a shell that the product starts.
const name = "reproduction"

// The exit statuses of a shell that could not start a command.
const (
	notExecutable = 126
	notFound      = 127
)

// Check returns the check that runs a reproduction's command.
func Check(command string) job.Check {
	script := "exec " + shell.Join("sh", "-c", command, name)
	return job.Check{Label: name, Checks: config.Checks{{Name: name, Command: script}}}
}

var (
	shellError = lazy.Regexp(`(?m)^` + name + `: `)
	// A script that the command gives to Python or Node does not parse.
	scriptError = lazy.Regexp(`(?m)^(?:\s*File "<(?:string|stdin)>", line \d+|\[(?:eval|stdin)\]:\d+)\n(?:.*\n){0,4}(?:Syntax|Indentation)Error`)
	missingFile = lazy.Regexp(`(?i)no such file(?: or directory)?|(?:file or )?directory not found|(?:cannot|can't|could not) (?:open|read|find|stat|access)(?: file| module)?|` +
		`no module named|no test files found|no (?:test|example|bin) target named|missing script|no rule to make target`)
)

// Outcome says what a run of the command on the reviewed commit shows. In doubt
// it is dropped, which costs a review at most.
func Outcome(command string, run pipeline.CheckResult) verdicts.ReproOutcome {
	switch {
	case run.Exit == 0:
		return verdicts.ReproPassed
	case run.TimedOut:
		return verdicts.ReproTimedOut
	case run.Name != name, run.Exit == notExecutable, run.Exit == notFound,
		shellError().MatchString(run.Output), scriptError().MatchString(run.Output), lacksFile(command, run.Output):
		return verdicts.ReproCannotRun
	default:
		return verdicts.ReproConfirmed
	}
}

// lacksFile reports whether the output says that a file which the command names
// is missing, as one is that the reviewer wrote in its own worktree.
func lacksFile(command, output string) bool {
	named := fileNames(command)
	for line := range strings.Lines(output) {
		if !missingFile().MatchString(line) {
			continue
		}
		words := fileNames(missingFile().ReplaceAllString(line, " "))
		if len(words) > 1 && strings.Contains(line, words[0]+": ") {
			// That is the program which complains.
			words = words[1:]
		}
		if slices.ContainsFunc(words, func(word string) bool { return slices.Contains(named, word) }) {
			return true
		}
	}
	return false
}

// fileNames lists the words of a text that could name a file, without their directories.
func fileNames(text string) (names []string) {
	isGap := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/", r)
	}
	for _, word := range strings.FieldsFunc(text, isGap) {
		if word = strings.Trim(path.Base(word), "."); strings.ContainsFunc(word, unicode.IsLetter) {
			names = append(names, word)
		}
	}
	return names
}
