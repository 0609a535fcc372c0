package ecosystem

import (
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/shell"
)

// Bounds on following scripts, which may call themselves.
const (
	maxCallDepth = 8
	maxCalls     = 1000
)

// call is one command that a script or a CI step comes to.
type call struct {
	// dir is from the top of the repository. Like args, it has a $ for what the shell computes.
	dir  string
	args []string
	// from is the directory of the command that led to it.
	from string
	// special means that it runs with a service, an unstable compiler or on another system.
	special bool
	// inCI means that the project's CI runs it.
	inCI bool
}

// calls returns the commands of a script as they are written.
func (t *tree) calls(script string) []call {
	parsed, _ := shell.Calls(script)
	return immutable.Map(parsed, func(c shell.Call) call { return call{dir: t.path(c.Dir), args: c.Args} })
}

// runs returns a single command, for a wrapper's unwrap.
func (t *tree) runs(args ...string) ([]call, bool) {
	return []call{{dir: t.dir, args: args}}, len(args) > 0
}

// commandsOf returns the commands that a script comes to, through the project's
// package scripts, make targets and shell scripts.
func (t *tree) commandsOf(script string) []call { return t.follow(t.calls(script)) }

// follow returns each command once.
func (t *tree) follow(calls []call) []call {
	var found []call
	seen := map[string]bool{}
	var visit func(calls []call, depth int)
	visit = func(calls []call, depth int) {
		for _, c := range calls {
			key := c.dir + "\x00" + strings.Join(c.args, "\x00")
			if seen[key] || len(seen) == maxCalls {
				continue
			}
			seen[key] = true
			if inner, ok := t.at(c.dir).unwrap(c.args); ok && depth < maxCallDepth {
				visit(inner, depth+1)
			} else {
				c.from = t.dir
				found = append(found, c)
			}
		}
	}
	visit(calls, 0)
	return found
}

var shellScript = lazy.Regexp(`^#!.*\b(?:ba|z|da)?sh\b`)

// unwrap returns what a command runs, if it only starts others.
func (t *tree) unwrap(args []string) ([]call, bool) {
	// Scripts often write ${PREFIX}pytest or $(BIN)/pytest.
	if name := strings.TrimLeft(args[0], "$"); name != args[0] && name != "" {
		return t.runs(append([]string{path.Base(name)}, args[1:]...)...)
	}
	switch program := args[0]; {
	case slices.Contains([]string{"env", "time", "exec", "sudo", "xvfb-run"}, program):
		return t.runs(skipFlags(args[1:], "-u")...)
	case program == "xargs", program == "$":
		if rest := skipFlags(args[1:], "-n", "-P", "-I"); len(rest) > 0 {
			return t.runs(append(slices.Clone(rest), "$")...)
		}
	case program == "sh", program == "bash":
		if rest := skipFlags(args[1:]); len(rest) > 0 && hasFlag(args, "-c") {
			return t.calls(rest[0]), true
		} else if len(rest) > 0 && t.has(rest[0]) {
			return t.calls(t.read(rest[0])), true
		}
	case strings.Contains(program, "/") && shellScript().MatchString(t.read(program)):
		return t.calls(t.read(program)), true
	case path.Base(program) == "pre-commit", program == "prek":
		return preCommitHooks(t, args)
	}
	for _, l := range languages {
		if w, ok := l.(wrapper); ok {
			if inner, ok := w.unwrap(t, args); ok {
				return inner, true
			}
		}
	}
	return nil, false
}

var (
	allRunners = lazyList(func(c conventions) []string { return c.runners })
	allLinters = lazyList(func(c conventions) []linter { return c.linters })
)

// is reports whether the call is to a tool such as "eslint" or "go vet".
func (c call) is(tool string) bool {
	program, subcommand, _ := strings.Cut(tool, " ")
	if path.Base(c.args[0]) != program {
		return false
	}
	return subcommand == "" || len(c.args) > 1 && c.args[1] == subcommand || subcommand[0] == '-' && hasFlag(c.args, subcommand)
}

// tool returns the test runner or the linter that is called, or "".
func (c call) tool() string {
	if i := slices.IndexFunc(allRunners(), c.is); i >= 0 {
		return allRunners()[i]
	}
	found, _ := c.linter()
	return found.tool
}

func (c call) linter() (linter, bool) {
	if i := slices.IndexFunc(allLinters(), func(l linter) bool { return c.is(l.tool) }); i >= 0 {
		return allLinters()[i], true
	}
	return linter{}, false
}

func (c call) runsTests() bool { return slices.ContainsFunc(allRunners(), c.is) }

// plumbing are the programs that check nothing themselves.
var plumbing = lazy.Regexp(`^(?:echo|printf|exit|return|true|false|:|\[|\$|\.|test|set|unset|shift|trap|source|export|read|eval|command|which|type|` +
	`cat|cp|mv|rm|rimraf|del-cli|ln|ls|mkdir|mktemp|touch|chmod|chown|tar|unzip|tee|sed|awk|grep|cut|tr|sort|uniq|head|tail|wc|find|jq|diff|` +
	`dirname|basename|pwd|date|uname|sleep|kill|git|gh|curl|wget|apt|apt-get|apk|brew|choco|rustup|corepack|docker|docker-compose|` +
	`codecov|coveralls|goveralls|coverage|twine)$`)

// fetches are the subcommands that install, release or only print.
var fetches = []string{
	"install", "i", "ci", "add", "sync", "get", "download", "update", "upgrade", "restore", "require", "config", "deps.get",
	"publish", "release", "deploy", "upload", "push", "version", "--version", "env", "list", "cover", "clean",
}

// isWork reports whether the call does more than install, print or move files.
func (c call) isWork() bool {
	if hasFlag(c.args, "--version") {
		return false
	}
	return c.tool() != "" || c.is("cargo xtask") || !plumbing().MatchString(path.Base(c.args[0])) && !hasFlag(c.args[:min(len(c.args), 3)], fetches...)
}

// isSameTool reports whether two calls do the same job in the same directory.
func (c call) isSameTool(other call) bool {
	if c.dir != other.dir || path.Base(c.args[0]) != path.Base(other.args[0]) {
		return false
	}
	return c.equals(other) || c.tool() != "" && other.is(c.tool())
}

func (c call) equals(other call) bool { return c.dir == other.dir && slices.Equal(c.args, other.args) }

// isLiteral reports whether the arguments are known without running a shell.
func (c call) isLiteral() bool {
	return !strings.ContainsAny(c.dir+strings.Join(c.args[1:], ""), "$*?{~")
}

// invocations returns the calls to a tool that the project makes in this directory,
// or in one that is not known.
func (t *tree) invocations(tool string) []call {
	return immutable.Filter(t.evidence(), func(c call) bool { return (c.dir == t.dir || strings.Contains(c.dir, "$")) && c.is(tool) })
}

// gatherEvidence returns what CI runs, and then what the makefile's usual targets
// and the pre-commit hooks do.
func gatherEvidence(top *tree) []call {
	var found []call
	for _, s := range ciSteps(top) {
		for _, c := range top.at(s.dir).commandsOf(s.script) {
			c.special, c.inCI = s.special, true
			found = append(found, c)
		}
	}
	for _, script := range []string{"make test", "make lint check vet typecheck format-check fmt-check check-format fmt format", "pre-commit run"} {
		calls := top.commandsOf(script)
		needsService := slices.ContainsFunc(calls, func(c call) bool { return strings.HasPrefix(c.args[0], "docker") })
		for _, c := range calls {
			c.special = needsService
			found = append(found, c)
		}
	}
	return found
}
