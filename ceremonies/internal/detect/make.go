package detect

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// makeRule captures targets, prerequisites and recipe. An = marks a variable.
	makeRule = regexp.MustCompile(`(?m)^([^\s:=#][^:=#\n]*)::?([^=;#\n]*)(?:#.*|;(.*))?$((?:\n(?:\t.*|#.*)?$)*)`)
	// recipeMarks begin a line of a recipe, and are for make and not the shell.
	recipeMarks = regexp.MustCompile(`(?m)^[\t @+-]+`)
	// linksTarget is a recipe that only makes a program of the target's name.
	linksTarget = regexp.MustCompile(`^[^\n;&]*-o (?:\$@|test|check)(?: [^\n;&]*)?$`)
)

// rule is all that a makefile says about one target.
type rule struct {
	needs  []string
	recipe string
}

func makefile(t *tree) toolchain {
	rules := readRules(t.read(t.first("GNUmakefile", "makefile", "Makefile")))
	command := func(targets ...string) string {
		for _, target := range targets {
			switch {
			case !rules[target].works():
			case t.has(target) && !slices.Contains(rules[".PHONY"].needs, target):
				// Make would find the folder of that name up to date, and pass.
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
	return toolchain{evidence: scripted, name: "Make", build: command("build", "all"), test: test, tests: TestGlobs()}
}

func readRules(text string) map[string]rule {
	rules := map[string]rule{}
	for _, m := range makeRule.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		for target := range strings.FieldsSeq(m[1]) {
			r := rules[target]
			rules[target] = rule{append(r.needs, strings.Fields(m[2])...), r.recipe + m[3] + m[4]}
		}
	}
	return rules
}

func (r rule) works() bool {
	if linksTarget.MatchString(strings.TrimSpace(r.recipe)) {
		return false
	}
	return len(r.needs) > 0 || !inert(recipeMarks.ReplaceAllString(r.recipe, ""))
}
