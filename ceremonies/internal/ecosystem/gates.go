package ecosystem

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/sprints/config"
)

// The kinds of gate, which are also their names as checks.
const (
	lintGate   = "lint"
	formatGate = "format"
	typeGate   = "typecheck"
	// buildCheck is a gate only for a project with no tests, and then has a suffix.
	buildCheck = "build"
)

// maxGates bounds what a story waits for.
const maxGates = 24

// gate is one of a project's lint, format and type checks.
type gate struct {
	kind, command string
	// tool tells it from others of its kind in the directory.
	tool string
}

// linter is a tool that a gate can run.
type linter struct {
	// tool is its program, with the subcommand if it has one.
	kind, tool string
	// args make it check the whole project and change nothing.
	args string
	// configs is a glob of the files that show it to be set up, and tables are
	// the same for parts of shared files, as in "setup.cfg:[flake8]".
	configs string
	tables  []string
	// workflows are the usual names of shared workflows that run it, whose steps cannot be read.
	workflows []string
	// inherits means that it also finds its settings in the project around.
	inherits bool
	// checkFlags are set if it rewrites files unless it has one of them.
	checkFlags []string
	// fixFlags make it rewrite files, besides the usual ones.
	fixFlags []string
	// fixedArgs means that the project's own arguments would not do, because
	// the tool's exit status alone does not tell.
	fixedArgs bool
}

func (l linter) program() string {
	program, _, _ := strings.Cut(l.tool, " ")
	return program
}

func (l linter) isConfigured(t *tree) bool {
	hasTable := func(table string) bool {
		file, heading, _ := strings.Cut(table, ":")
		return t.mentions(heading, file)
	}
	isCalled := func(workflow string) bool { return t.dir == "." && t.mentions("/"+workflow+".yml@", ciFiles(t)...) }
	return l.configs != "" && len(t.named(l.configs)) > 0 || slices.ContainsFunc(l.tables, hasTable) || slices.ContainsFunc(l.workflows, isCalled)
}

// maxTypeRuns bounds the gates of one type checker.
const maxTypeRuns = 3

// commands returns how the linter checks a directory, if it is set up there. The
// project's own arguments come first, since they are what its CI judges by. Only a
// type checker gets several commands, as its runs are often of different files.
func (l linter) commands(t *tree) []string {
	usual := words(l.tool, l.args)
	var own, fallback, targets []string
	for _, c := range t.invocations(l.tool) {
		if l.fixedArgs || !c.isRepeatable() {
			fallback = []string{usual}
		} else if target := words(operands(c.args[1:], "--python-version", "--platform")...); !slices.Contains(targets, target) {
			own, targets = append(own, shell.Join(append([]string{l.program()}, c.args[1:]...)...)), append(targets, target)
		}
	}
	if len(own) == 0 && (l.isConfigured(t) || l.inherits && t.outer != nil && l.isConfigured(t.outer)) {
		return []string{usual}
	}
	all, limit := union(own, fallback), 1
	if l.kind == typeGate {
		limit = maxTypeRuns
	}
	return all[:min(len(all), limit)]
}

// isRepeatable reports whether a call to a linter can be a gate as it is written.
func (c call) isRepeatable() bool {
	return c.isLiteral() && c.isWork() && !c.special && !c.rewrites() && !c.watches() && !hasFlag(c.args, partialFlags...)
}

// partialFlags make a linter pass whatever it finds, or need more than this machine has.
var partialFlags = []string{"--exit-zero", "--target", "--install-types", "--verifytypes"}

// lint returns the gates of the linters that are set up in a directory.
// Each command starts with prefix.
func (t *tree) lint(linters []linter, prefix string) []gate {
	var gates []gate
	for _, l := range linters {
		for _, command := range l.commands(t) {
			gates = append(gates, gate{kind: l.kind, tool: l.tool, command: prefix + command})
		}
	}
	return gates
}

var (
	fixFlag   = lazy.Regexp(`^--(?:fix|write|apply|apply-unsafe|fix-only|in-place|auto-?correct(?:-all)?)(?:=true)?$`)
	fixCalls  = lazy.Regexp(`^(?:\S+ (?:fix|tidy)\b|lint-staged|nano-staged|pretty-quick|sort-package-json|fixpack|git (?:add|checkout|stash|commit|reset)|(?:sed|perl) -p?i)`)
	watchMode = lazy.Regexp(`--watch(?:All)?(?:=true)?(?:\s|$)|\bnodemon\b|\bvitest (?:watch|dev)\b|\b(?:mocha|vitest|ava|tsc|rollup|webpack)\b.* -w\b`)
)

// rewrites reports whether the call may change the project's files.
func (c call) rewrites() bool {
	l, known := c.linter()
	switch {
	case slices.ContainsFunc(c.args, fixFlag().MatchString), hasFlag(c.args, l.fixFlags...):
		return true
	case known:
		return l.checkFlags != nil && !hasFlag(c.args, l.checkFlags...)
	}
	return fixCalls().MatchString(words(c.args...)) && !hasFlag(c.args, "--check")
}

func (c call) watches() bool { return watchMode().MatchString(words(c.args...)) }

// isSafeGate reports whether the commands of a script only check, and end. A script
// that is named for formatting rewrites, unless it is seen not to.
func isSafeGate(name string, calls []call) bool {
	onlyFormats := slices.Contains([]string{"format", "fmt", "prettier"}, name)
	return !slices.ContainsFunc(calls, func(c call) bool {
		return c.rewrites() || c.watches() || onlyFormats && c.isWork() && c.tool() == "" && !hasFlag(c.args, "--check")
	})
}

// Reasons to leave a gate out.
const (
	rewritesFiles  = "it rewrites files or never ends"
	notADependency = "it is set up, but is not among the dependencies"
)

// isInCI reports whether the project's CI runs what the gate does.
func (p *part) isInCI(g gate) bool {
	return slices.ContainsFunc(p.commandsOf(g.command), func(own call) bool {
		return own.isWork() && slices.ContainsFunc(p.evidence(), func(c call) bool { return c.inCI && own.isSameTool(c) })
	})
}

// placedGate is a gate with its directory.
type placedGate struct {
	gate
	dir string
}

// nameGates turns the parts' gates into checks. One that the build, the tests or
// an earlier gate already runs is dropped.
func nameGates(parts []*part) (checks config.Checks, left []LeftOut) {
	gates := newGates(parts)
	for i, g := range gates {
		if i >= maxGates {
			left = append(left, LeftOut{located(g.kind, g.dir), "there are too many gates"})
			continue
		}
		hasPeers := len(immutable.Filter(gates, func(other placedGate) bool { return other.kind == g.kind && other.dir != g.dir })) > 0
		name := joinPresent([]string{g.kind, when(hasPeers, slug(g.dir))}, "-")
		checks = append(checks, config.Check{Name: freeName(checks, name, slug(g.tool)), Command: inDir(g.dir, g.command)})
	}
	return checks, left
}

func newGates(parts []*part) []placedGate {
	var done []call
	for _, p := range parts {
		done = append(done, p.commandsOf(sequence(p.build, p.test))...)
	}
	isNew := func(c call) bool { return c.isWork() && !slices.ContainsFunc(done, c.equals) }
	var gates []placedGate
	for _, p := range parts {
		for _, g := range p.gates {
			// A script of nothing but grep and test has no work that could be a repeat.
			if calls := p.commandsOf(g.command); slices.ContainsFunc(calls, isNew) || !slices.ContainsFunc(calls, call.isWork) {
				gates, done = append(gates, placedGate{g, p.dir}), append(done, calls...)
			}
		}
	}
	return gates
}

func freeName(checks config.Checks, name, suffix string) string {
	isTaken := func(name string) bool {
		_, taken := checks.Named(name)
		return taken
	}
	if !isTaken(name) && name != buildCheck {
		return name
	}
	name += "-" + cmp.Or(suffix, "other")
	free := name
	for n := 2; isTaken(free); n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	return free
}

var notInName = lazy.Regexp(`[^a-z0-9]+`)

func slug(text string) string {
	return strings.Trim(notInName().ReplaceAllString(strings.ToLower(text), "-"), "-")
}
