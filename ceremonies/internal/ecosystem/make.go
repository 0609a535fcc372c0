package ecosystem

import (
	"cmp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
)

type makefile struct{}

var (
	makefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

	// makeRule captures targets, prerequisites and recipe. An = marks a variable.
	makeRule     = lazy.Regexp(`(?m)^([^\s:=#][^:=#\n]*)::?([^=;#\n]*)(?:#.*|;(.*))?$((?:\n(?:\t.*|#.*)?$)*)`)
	makeVariable = lazy.Regexp(`(?m)^(?:export +)?(\w+)[ \t]*[:?]*=[ \t]*([^#\n]*)`)
	makeUse      = lazy.Regexp(`\$\$|\$\([^()\n]*(?:\([^()\n]*\)[^()\n]*)*\)|\$\{\w+\}`)
	// recipeMarks begin a line of a recipe, and are for make and not the shell.
	recipeMarks = lazy.Regexp(`(?m)^[\t @+-]+`)
	// linksTarget is a recipe that only makes a program of the target's name.
	linksTarget = lazy.Regexp(`^[^\n;&]*-o (?:\$@|test|check)(?: [^\n;&]*)?$`)
)

func (makefile) conventions() conventions {
	return conventions{markers: makefileNames, isPart: func(t *tree) bool { return t.outer != nil }, tests: TestGlobs()}
}

// rules is what a makefile says.
type rules struct {
	targets   map[string]rule
	variables map[string]string
	// first is the target that make builds when it is given none.
	first string
}

// rule is all that a makefile says about one target.
type rule struct {
	needs  []string
	recipe string
}

func (makefile) detect(t *tree) toolchain {
	r := readRules(t)
	command := func(targets ...string) string {
		for _, target := range targets {
			switch {
			case !r.targets[target].works():
			case t.has(target) && !slices.Contains(r.targets[".PHONY"].needs, target):
				// Make would find the directory of that name up to date, and pass.
				return "make -B " + target
			default:
				return "make " + target
			}
		}
		return ""
	}
	test := command("test", "check", "tests")
	if test == "" {
		return toolchain{}
	}
	found := toolchain{confidence: scripted, name: "Make", build: command("build", "all"), test: test, tools: []string{"make"}}
	for _, g := range []gate{
		{kind: formatGate, command: command("format-check", "check-format", "fmt-check")},
		{kind: lintGate, command: command("lint")},
		{kind: typeGate, command: command("typecheck")},
	} {
		if g.command == "" {
			continue
		}
		if isSafeGate("", t.commandsOf(g.command)) {
			found.gates = append(found.gates, g)
		} else {
			found.leftOut = append(found.leftOut, LeftOut{g.command, rewritesFiles})
		}
	}
	return found
}

func readRules(t *tree) *rules {
	return parsed(t, "Makefile", func() *rules { return parseRules(t.read(t.first(makefileNames...))) })
}

var (
	justParameters = lazy.Regexp(`(?m)^@?([\w-]+)(?: [^:\n]*)?:( .*)?$`)
	justString     = lazy.Regexp(`(?m)^(\w+ *:= *)["'](.*)["']$`)
	justIndent     = lazy.Regexp(`(?m)^ +`)
	justValue      = lazy.Regexp(`\{\{ *(.*?) *\}\}`)
)

// readRecipes reads a justfile as the makefile that it nearly is.
func readRecipes(t *tree) *rules {
	return parsed(t, "justfile", func() *rules {
		text := strings.ReplaceAll(t.read(t.first("justfile", "Justfile", ".justfile")), "$", "$$")
		text = justParameters().ReplaceAllString(text, "$1:$2")
		text = justString().ReplaceAllString(text, "$1$2")
		return parseRules(justValue().ReplaceAllString(justIndent().ReplaceAllString(text, "\t"), "$$($1)"))
	})
}

func parseRules(text string) *rules {
	r := &rules{targets: map[string]rule{}, variables: map[string]string{"MAKE": "make"}}
	text = strings.ReplaceAll(text, "\\\n", " ")
	for _, m := range makeVariable().FindAllStringSubmatch(text, -1) {
		r.variables[m[1]] = cmp.Or(r.variables[m[1]], strings.TrimSpace(m[2]))
	}
	for _, m := range makeRule().FindAllStringSubmatch(text, -1) {
		for target := range strings.FieldsSeq(m[1]) {
			old := r.targets[target]
			r.targets[target] = rule{append(old.needs, strings.Fields(m[2])...), old.recipe + m[3] + m[4]}
			r.first = cmp.Or(r.first, when(target[0] != '.', target))
		}
	}
	return r
}

func (r rule) works() bool {
	if linksTarget().MatchString(strings.TrimSpace(r.recipe)) {
		return false
	}
	return len(r.needs) > 0 || !isNoop(recipeMarks().ReplaceAllString(r.recipe, ""))
}

// expand puts in the values of plain variables, and a shell variable for the rest.
func (r *rules) expand(text string, depth int) string {
	const maxDepth, maxValue = 2, 200
	return makeUse().ReplaceAllStringFunc(text, func(use string) string {
		if use == "$$" {
			return "$"
		}
		if value, ok := r.variables[use[2:len(use)-1]]; ok && depth < maxDepth && len(value) < maxValue {
			return r.expand(value, depth+1)
		}
		return "${VALUE}"
	})
}

func (makefile) unwrap(t *tree, args []string) ([]call, bool) {
	if args[0] != "make" && args[0] != "just" {
		return nil, false
	}
	for _, dir := range flagValues(args, "-C", "--directory") {
		t = t.at(t.path(dir))
	}
	r := readRules(t)
	if args[0] == "just" {
		r = readRecipes(t)
	}
	targets := operands(args[1:], "-C", "--directory", "-j")
	if len(targets) == 0 {
		targets = []string{r.first}
	}
	var calls []call
	for _, target := range targets {
		for _, need := range r.targets[target].needs {
			if _, isTarget := r.targets[need]; isTarget {
				calls = append(calls, call{dir: t.dir, args: []string{args[0], need}})
			}
		}
		// Each line has a shell of its own.
		for line := range strings.Lines(r.targets[target].recipe) {
			calls = append(calls, t.calls(recipeMarks().ReplaceAllString(r.expand(line, 0), ""))...)
		}
	}
	return calls, len(calls) > 0
}
