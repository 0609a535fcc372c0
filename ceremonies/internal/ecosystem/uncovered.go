package ecosystem

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/internal/text"
)

// Bounds on what OnlyInCI returns.
const (
	maxOnlyInCI    = 12
	maxCommandText = 120
)

// checkingName matches the name of a program, a subcommand or a script that checks something.
var checkingName = lazy.Regexp(`(?i)(?:\b|_)(?:tests?|spec|e2e|verify|vet|audit|typos|typing|codespell|tox|nox|miri|pre-commit)(?:\b|_)|lint|check(?:s|\b)`)

// OnlyInCI returns the checking commands that the project's CI runs on a change,
// and that none of the shell commands in run covers. It follows package scripts,
// make targets and shell scripts on both sides. There are at most a dozen, as
// they are written, and a tool's first command comes before any tool's second.
func OnlyInCI(files fs.FS, run []string) []string {
	top := newTree(files)
	var ours, named []call
	for _, command := range run {
		ours = append(ours, top.commandsOf(command)...)
	}
	var first, variants []string
	for _, s := range ciSteps(top) {
		written, _ := shell.Calls(s.script)
		for _, w := range written {
			// A directory that the tree lacks is most often CI's own name for the checkout.
			origin := call{dir: cmp.Or(top.first(path.Join(s.dir, w.Dir)), "."), args: w.Args}
			missing := immutable.Filter(checksOf(top, origin), func(c call) bool { return !c.isCovered(top, ours) && !c.isCovered(top, named) })
			if len(missing) == 0 {
				continue
			}
			line := inDir(origin.dir, text.Clip(text.OneLine(strings.ReplaceAll(w.Text, "\\\n", " ")), maxCommandText))
			if slices.ContainsFunc(named, func(c call) bool { return c.tool() != "" && c.tool() == missing[0].tool() }) {
				variants = append(variants, line)
			} else {
				first = append(first, line)
			}
			if named = append(named, missing...); len(first) == maxOnlyInCI {
				return union(first)
			}
		}
	}
	lines := union(first, variants)
	return lines[:min(len(lines), maxOnlyInCI)]
}

// checksOf returns the commands that check something, among those that one comes to.
func checksOf(top *tree, origin call) []call {
	isNamed := func(c call) bool {
		name := append([]string{path.Base(c.args[0])}, operands(c.args[1:], "--features", "-p", "-C")...)
		return checkingName().MatchString(words(name[:min(len(name), 3)]...))
	}
	calls := immutable.Filter(top.follow([]call{origin}), call.isWork)
	checks := immutable.Filter(calls, func(c call) bool { return c.tool() != "" || isNamed(c) })
	// Beside a test runner, the rest of a script only prepares for it.
	if isNamed(origin) && origin.isWork() && !slices.ContainsFunc(checks, call.runsTests) {
		return calls
	}
	return checks
}

// isCovered reports whether one of the others checks what c does.
func (c call) isCovered(top *tree, others []call) bool {
	return slices.ContainsFunc(others, func(other call) bool {
		if strings.Contains(c.dir, "$") || !top.has(c.dir) {
			other.dir = c.dir
		}
		// Pytest runs the tests that are written for unittest.
		same := c.isSameTool(other) || c.dir == other.dir && c.is("unittest") && other.is("pytest")
		return same && !slices.ContainsFunc(c.scope(), func(item string) bool { return !other.hasScope(item) })
	})
}

// scope returns the flags of a call that change which code it checks, or how strictly.
func (c call) scope() []string {
	scope := immutable.Filter([]string{"-race", "--all-features", "--no-default-features", "--ignored"}, func(flag string) bool { return hasFlag(c.args, flag) })
	for _, flag := range []string{"-tags", "--features", "--target", "--project"} {
		for _, item := range flagItems(c.args, flag) {
			scope = append(scope, flag+"="+item)
		}
	}
	return scope
}

func (c call) hasScope(item string) bool {
	return slices.Contains(c.scope(), item) || strings.HasPrefix(item, "--features=") && hasFlag(c.args, "--all-features")
}
