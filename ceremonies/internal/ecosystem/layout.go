package ecosystem

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
)

// Bounds on the projects of one language that are looked at, and on the suites that run.
const (
	maxProjects = 500
	maxSuites   = 64
)

// role is what a directory is for, by its name. A later one outranks an earlier.
type role int

const (
	product role = iota
	// tooling counts only where it has tests.
	tooling
	// harness is a project among another's tests. It counts where CI runs it, or nothing else is found.
	harness
	// sample is never a suite.
	sample
)

var (
	toolingName = lazy.Regexp(`(?i)^(?:_.*|tools?|scripts?|hack|ci|build|contrib|site|website|www)$`)
	harnessName = lazy.Regexp(`(?i)^(?:tests?|__tests__|spec|e2e|integration|(?:e2e|integration|smoke)tests?|.*[-_]tests?|tests?[-_].*)$`)
	sampleName  = lazy.Regexp(`(?i)^(?:_*(?:.*[-_])?(?:examples?|fixtures?)_*|samples?|demos?|tutorials?|docs?|docs[-_]\w+|documentation|templates?|` +
		`template-.*|playgrounds?|bench(?:es|marks?)?|fuzz|.*\{\{.*)$`)
)

func roleOfName(name string) role {
	switch {
	case sampleName().MatchString(name):
		return sample
	case harnessName().MatchString(name):
		return harness
	case toolingName().MatchString(name):
		return tooling
	}
	return product
}

func roleOf(dir string) role {
	return slices.Max(immutable.Map(strings.Split(dir, "/"), roleOfName))
}

// part is a toolchain in its directory.
type part struct {
	toolchain
	*tree
	language language
	role     role
}

func (p *part) isSuite() bool { return p.test != "" }

func (p *part) hasTests() bool {
	pattern := p.language.conventions().testFile
	return pattern != nil && p.hasAny(pattern())
}

func (p *part) label() string {
	if p.dir == "." {
		return "the " + p.name + " project at the top"
	}
	return p.dir + "/"
}

// projectDirs returns the top directory and each that has a marker of the
// language, with those that enclose others first.
func projectDirs(top *tree, l language) []*tree {
	c := l.conventions()
	var dirs []string
	for _, file := range top.listing() {
		if hasMarker(c.markers, path.Base(file)) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	slices.SortStableFunc(dirs, byDepth)
	dirs = union(dirs)
	projects := []*tree{top.at(".")}
	for _, dir := range dirs[:min(len(dirs), maxProjects)] {
		if dir == "." {
			continue
		}
		t, around := top.at(dir), immutable.Filter(projects, func(outer *tree) bool { return isBelow(outer.dir, dir) })
		if outer := around[len(around)-1]; outer.dir != "." || dirs[0] == "." {
			t.outer = outer
		}
		if c.isPart == nil || !c.isPart(t) {
			projects = append(projects, t)
			around[len(around)-1].inner = append(around[len(around)-1].inner, dir)
		}
	}
	return projects
}

// hasMarker matches whole names, and extensions that are written as *.sln.
func hasMarker(markers []string, name string) bool {
	return slices.ContainsFunc(markers, func(marker string) bool {
		return marker == name || marker[0] == '*' && strings.HasSuffix(name, marker[1:])
	})
}

func byDepth(a, b string) int {
	depth := func(dir string) int {
		if dir == "." {
			return -1
		}
		return strings.Count(dir, "/")
	}
	return cmp.Or(cmp.Compare(depth(a), depth(b)), strings.Compare(a, b))
}

// findParts returns every toolchain in the tree, from the top down.
func findParts(top *tree) []*part {
	var parts []*part
	for _, l := range languages {
		for _, t := range projectDirs(top, l) {
			if found := l.detect(t); found.confidence != absent {
				parts = append(parts, &part{toolchain: found, tree: t, language: l, role: roleOf(t.dir)})
			}
		}
	}
	slices.SortStableFunc(parts, func(a, b *part) int { return byDepth(a.dir, b.dir) })
	return parts
}

// selectParts returns the parts to set up and check, and what that leaves out.
// Of those parts, only the suites keep their test command.
func selectParts(top *tree) (selected []*part, left []LeftOut) {
	parts := findParts(top)
	suites, reached := chooseSuites(parts)
	// A workspace's root is needed if a member is, so the members come first.
	for _, p := range slices.Backward(parts) {
		if slices.Contains(suites, p) {
			selected = append(selected, p)
			continue
		}
		tested := p.testedAbove || p.isRunBy(reached)
		if out, ok := p.leftOutBy(suites); ok && !tested {
			left = append(left, out)
		}
		if len(suites) > 0 && p.supports(selected, suites, tested) {
			selected = append(selected, p.withoutTests(suites))
		}
	}
	slices.Reverse(selected)
	slices.Reverse(left)
	return selected, append(left, strayTests(top, parts, reached)...)
}

// chooseSuites returns the parts whose tests run, and the commands that those come to.
func chooseSuites(parts []*part) (suites []*part, reached []call) {
	runnable := immutable.Filter(parts, func(p *part) bool { return p.isSuite() && !p.testedAbove })
	best := immutable.Filter(runnable, func(p *part) bool { return !p.isOutranked(runnable) })
	for _, eligible := range []func(*part) bool{
		(*part).isPlainSuite,
		func(p *part) bool { return p.confidence == native && p.role == harness },
		func(p *part) bool { return p.dir == "." },
		func(p *part) bool { return p.role == product },
	} {
		for _, p := range immutable.Filter(best, eligible) {
			if len(suites) < maxSuites && !p.isRunBy(immutable.Filter(reached, func(c call) bool { return c.from != p.dir })) {
				suites, reached = append(suites, p), append(reached, p.commandsOf(p.test)...)
			}
		}
		if len(suites) > 0 {
			break
		}
	}
	return suites, reached
}

// isPlainSuite reports whether a part is a suite whatever else the tree has.
func (p *part) isPlainSuite() bool {
	switch {
	case p.confidence == declared:
		return false
	case p.role == harness:
		return p.isRunBy(immutable.Filter(p.evidence(), func(c call) bool { return c.inCI && !c.special }))
	}
	return p.role == product || p.role == tooling && p.hasTests()
}

// isOutranked reports whether a better toolchain tests the same directory. Native
// ones stand side by side, and otherwise the first of the most confident wins.
func (p *part) isOutranked(parts []*part) bool {
	rivals := immutable.Filter(parts, func(other *part) bool { return other.dir == p.dir })
	winner := slices.MaxFunc(rivals, func(a, b *part) int { return cmp.Compare(a.confidence, b.confidence) })
	return p.confidence != native && p != winner
}

// isRunBy reports whether the commands include the part's tests.
func (p *part) isRunBy(commands []call) bool {
	own := immutable.Filter(p.commandsOf(p.test), call.isWork)
	if tests := immutable.Filter(own, call.runsTests); len(tests) > 0 {
		own = tests
	}
	return len(own) > 0 && !slices.ContainsFunc(own, func(c call) bool { return !slices.ContainsFunc(commands, c.isSameTool) })
}

const sampleTests = "the tests of an example, a template or documentation"

// leftOutBy says why a part is not among the suites, unless it has nothing to run.
func (p *part) leftOutBy(suites []*part) (LeftOut, bool) {
	sharesDir := slices.ContainsFunc(suites, func(suite *part) bool { return suite.dir == p.dir })
	hasTests := p.confidence == scripted || p.hasTests()
	switch {
	case p.role == sample:
		return LeftOut{p.label(), sampleTests}, hasTests
	case p.role == harness:
		return LeftOut{p.label(), "a separate project among the tests"}, hasTests
	case p.confidence == declared:
		matters := hasTests || p.role == product && p.dir != "." && !sharesDir && !p.workspace
		return LeftOut{p.label(), cmp.Or(p.obstacle, "no tests were found")}, matters
	case sharesDir && p.confidence == scripted:
		return LeftOut{located(strings.TrimPrefix(p.test, inCI), p.dir), "the project's own test runner is used instead"}, true
	case len(suites) == maxSuites:
		return LeftOut{p.label(), "there are too many suites"}, true
	}
	return LeftOut{p.label(), "no tests were found"}, hasTests
}

// supports reports whether a part that is no suite is still set up and checked.
func (p *part) supports(selected, suites []*part, tested bool) bool {
	sharesDir := slices.ContainsFunc(suites, func(suite *part) bool { return suite.dir == p.dir })
	switch {
	case p.isWorkspaceOf(selected):
		return true
	case p.role > tooling:
		return false
	case tested && !sharesDir:
		return true
	case p.dir != "." && p.role == product && !sharesDir:
		return p.confidence == declared && len(p.gates) > 0
	}
	// A manifest beside another language's is often there for one linter.
	return p.setup != "" && slices.ContainsFunc(p.gates, p.isInCI)
}

func (p *part) isWorkspaceOf(parts []*part) bool {
	return p.workspace && slices.ContainsFunc(parts, func(other *part) bool { return other.language == p.language && isBelow(p.dir, other.dir) })
}

// withoutTests returns the part as one that only supports the suites.
func (p *part) withoutTests(suites []*part) *part {
	support := *p
	support.test = ""
	if !p.isWorkspaceOf(suites) {
		support.build = ""
	}
	return &support
}

var namedForTests = lazy.Regexp(`(?:[Tt]est|spec)[^/]*$`)

// strayTests finds the directories with tests that belong to no project in their language.
func strayTests(top *tree, parts []*part, reached []call) []LeftOut {
	var left []LeftOut
	for _, l := range languages {
		c := l.conventions()
		if c.testFile == nil || slices.ContainsFunc(reached, func(r call) bool { return r.dir == "." && slices.Contains(c.runners, r.tool()) }) {
			continue
		}
		var owners []string
		for _, p := range parts {
			if pattern := p.language.conventions().testFile; pattern != nil && pattern() == c.testFile() {
				owners = append(owners, p.dir)
			}
		}
		for _, file := range top.listing() {
			owned := slices.ContainsFunc(owners, func(dir string) bool { return isBelow(dir, file) })
			if !owned && namedForTests().MatchString(file) && c.testFile().MatchString(file) && top.excluded(file) == "" && !isUnderScript(parts, file) {
				left = append(left, LeftOut{path.Dir(file) + "/*" + path.Ext(file), "tests with no manifest that says how to run them"})
			}
		}
	}
	return left
}

// isUnderScript reports whether a file may be run by a script that is all that tests its directory.
func isUnderScript(parts []*part, file string) bool {
	around := immutable.Filter(parts, func(p *part) bool { return isBelow(p.dir, file) && p.confidence > declared })
	return len(around) > 0 && !slices.ContainsFunc(around, func(p *part) bool { return p.confidence == native })
}
