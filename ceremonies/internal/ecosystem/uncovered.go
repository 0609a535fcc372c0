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

var (
	// checkingName matches the name of a program, a subcommand or a script that checks something.
	checkingName = lazy.Regexp(`(?i)(?:\b|_)(?:tests?|spec|e2e|verify|vet|audit|typos|typing|codespell|tox|nox|miri|pre-commit)(?:\b|_)|lint|check(?:s|\b)| ci$`)
	// asideName matches that of one which judges no change to the code.
	asideName = lazy.Regexp(`(?i)\b(?:sphinx|bench(?:marks?)?|perf|performance|downstream|print|miri setup)\b|\bdocs(?:[^\w/]|$)| build$`)
	variable  = lazy.Regexp(`\$\{[^}]*\}|\$\w+`)
)

// OnlyInCI returns the checking commands that the project's CI runs on a change,
// and that none of the shell commands in run covers. It follows package scripts,
// make targets and shell scripts on both sides. There are at most a dozen, and
// of those that differ only in their values, the first stands for all.
func OnlyInCI(files fs.FS, run []string) []string {
	top := newTree(files)
	var ours, named []call
	for _, command := range run {
		ours = append(ours, top.commandsOf(command)...)
	}
	var lines, kinds []string
	for _, s := range ciSteps(top) {
		written, _ := shell.Calls(s.script)
		for _, w := range written {
			// A directory that the tree lacks is most often CI's own name for the checkout.
			origin := call{dir: cmp.Or(top.first(path.Join(s.dir, w.Dir)), "."), args: w.Args}
			// What only supplies an argument checks nothing, whatever its name.
			if w.Substituted && origin.tool() == "" {
				continue
			}
			checks := checksOf(top, origin)
			missing := immutable.Filter(checks, func(c call) bool {
				return !c.isAside(origin) && !c.isCovered(top, ours) && !c.isCovered(top, named)
			})
			if len(missing) == 0 {
				continue
			}
			kind := words(origin.name(), missing[0].dir, missing[0].name(), when(missing[0].runsTests(), missing[0].scopeFlags()))
			if named = append(named, missing...); slices.Contains(kinds, kind) {
				continue
			}
			line := text.OneLine(variable().ReplaceAllString(strings.ReplaceAll(w.Text, "\\\n", " "), "…"))
			isPartlyRun := slices.ContainsFunc(checks, func(c call) bool {
				return c.isCovered(top, ours) || hasFlag(c.args, "-race") && slices.ContainsFunc(ours, c.isSameTool)
			})
			if isPartlyRun && origin.tool() == "" {
				line = partOf(line, missing)
			}
			lines, kinds = union(lines, []string{inDir(origin.dir, text.Clip(line, maxCommandText))}), append(kinds, kind)
			if len(lines) == maxOnlyInCI {
				return lines
			}
		}
	}
	return lines
}

// partOf names some of the calls that a command comes to, and the command if there is room.
func partOf(command string, calls []call) string {
	names := shortList(immutable.Map(calls, func(c call) string { return words(c.name(), c.scopeFlags()) }))
	return names + when(len(names+" in "+command) <= maxCommandText, " in "+command)
}

// name returns the call's tool, or else its words up to the first flag or variable.
func (c call) name() string {
	end := slices.IndexFunc(c.args, func(arg string) bool { return strings.HasPrefix(arg, "-") || strings.Contains(arg, "$") })
	if end < 0 {
		end = len(c.args)
	}
	return cmp.Or(c.tool(), words(c.args[:end]...))
}

// isAside reports whether a call that origin comes to is for another system,
// or for work such as documentation and benchmarks.
func (c call) isAside(origin call) bool {
	// A platform's name has hyphens, unlike a target of CMake or Nx.
	if strings.ContainsAny(words(flagValues(c.args, "--target")...), "-$") || c.name() == "" {
		return true
	}
	return c.tool() == "" && (c.rewrites() || asideName().MatchString(words(c.name(), words(operands(origin.args)...))))
}

// checksOf returns the commands that check something, among those that one comes to.
func checksOf(top *tree, origin call) []call {
	isNamed := func(c call) bool {
		name := append([]string{path.Base(c.args[0])}, operands(c.args[1:], "--features", "-p", "-C")...)
		return checkingName().MatchString(words(name[:min(len(name), 3)]...)) || hasFlag(c.args, "--check")
	}
	calls := immutable.Filter(top.follow([]call{origin}), call.isWork)
	checks := immutable.Filter(calls, func(c call) bool { return c.tool() != "" || isNamed(c) })
	// A script file can check with nothing but diff and grep.
	if len(calls) == 0 && strings.Contains(origin.args[0], "/") {
		calls = []call{origin}
	}
	// Beside a test runner, the rest of a script only prepares for it.
	if isNamed(origin) && origin.isWork() && !slices.ContainsFunc(checks, call.runsTests) {
		return calls
	}
	return checks
}

// isCovered reports whether one of the others checks what c does.
func (c call) isCovered(top *tree, others []call) bool {
	return slices.ContainsFunc(others, func(other call) bool {
		if strings.Contains(c.dir, "$") || !top.has(c.dir) || reachesCrate(top, other, c.dir) {
			other.dir = c.dir
		}
		includes := c.is("unittest") && other.is("pytest") || c.is("cargo check") && other.is("cargo test")
		same := c.isSameTool(other) || c.dir == other.dir && includes
		return same && !slices.ContainsFunc(c.scope(), func(item string) bool { return !other.hasScope(item) })
	})
}

// scope returns the flags of a call that change which code it checks, or how strictly.
func (c call) scope() []string {
	switches := []string{"-race", "--all-features", "--no-default-features", "--ignored", "--integration", "--runslow", "--run-slow"}
	scope := immutable.Filter(switches, func(flag string) bool { return hasFlag(c.args, flag) })
	valued := []string{"-tags", "--features", "--project"}
	if isNodeRunner(c) || c.is("tsc") {
		valued = append(valued, "--config", "-c", "-p")
	}
	for _, flag := range valued {
		for _, item := range flagItems(c.args, flag) {
			if !strings.Contains(item, "$") {
				scope = append(scope, flag+"="+item)
			}
		}
	}
	return scope
}

// scopeFlags returns the flags of the scope without their values.
func (c call) scopeFlags() string {
	return words(union(immutable.Map(c.scope(), func(item string) string { return strings.Split(item, "=")[0] }))...)
}

func (c call) hasScope(item string) bool {
	return slices.Contains(c.scope(), item) || strings.HasPrefix(item, "--features=") && hasFlag(c.args, "--all-features")
}
