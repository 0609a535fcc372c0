package ecosystem

import (
	"go/version"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/shell"
)

type golang struct{}

var (
	goSource    = lazy.Regexp(`\.go$`)
	goTestFile  = lazy.Regexp(`_test\.go$`)
	goComment   = lazy.Regexp(`//.*`)
	goDirective = lazy.Regexp(`(?m)^\s*go\s+(\S+)`)
	goUse       = lazy.Regexp(`(?m)^\s*use\s*(?:\(([^)]*)\)|(\S.*))`)
	goReplace   = lazy.Regexp(`=>\s*("[^"\n]+"|\S+)`)
)

// listsNoFile fails a formatter that lists a file of the project's own, or that cannot run.
const listsNoFile = `-l . 2>&1 | (! grep -Ev '(^|/)(vendor|testdata|node_modules)/')`

var goLinters = []linter{
	{kind: formatGate, tool: "gofumpt", args: listsNoFile, fixedArgs: true, fixFlags: []string{"-w"}},
	{kind: formatGate, tool: "goimports", args: listsNoFile, fixedArgs: true, fixFlags: []string{"-w"}},
	{kind: formatGate, tool: "gofmt", args: listsNoFile, fixedArgs: true, fixFlags: []string{"-w"}},
	{kind: "vet", tool: "go vet", args: "./..."},
	// It refuses to start while another worktree's is running, unless it is told to wait.
	{kind: lintGate, tool: "golangci-lint run", args: "--allow-serial-runners", fixedArgs: true, inherits: true, configs: ".golangci.{yml,yaml,toml,json}"},
	{kind: lintGate, tool: "staticcheck", args: "./...", configs: "staticcheck.conf"},
	{kind: lintGate, tool: "revive", args: "-set_exit_status ./..."},
	{kind: lintGate, tool: "golint", args: "-set_exit_status ./..."},
}

func (golang) conventions() conventions {
	return conventions{
		markers:   []string{"go.mod", "go.work"},
		manifests: []string{"go.{mod,sum,work,work.sum}"},
		tests: []string{
			"**/*_test.go", "**/testdata/**", "**/{testutil,testutils,testhelper,testhelpers}/**", "test/**", "tests/**",
		},
		testFile: goTestFile,
		runners:  []string{"go test"},
		linters:  goLinters,
	}
}

func (golang) detect(t *tree) toolchain {
	packages := goPackages(t)
	if packages == "" {
		return toolchain{}
	}
	work := t.enclosing(func(outer *tree, _ string) bool { return outer.has("go.work") })
	if work != nil && !t.has("go.work") && slices.ContainsFunc(goModules(work), func(dir string) bool { return work.path(dir) == t.dir }) {
		return toolchain{confidence: native, name: "Go", testedAbove: true}
	}
	// Go refuses a module that the workspace around it does not use.
	goTool := when(work != nil && !t.has("go.work"), "GOWORK=off ") + "go"
	code := t
	if t.has("go.work") {
		code = t.at(t.dir)
	}
	tags, left := goTags(code)
	// Go's cache cannot see what a test's child processes read, and would
	// pass a test that builds and runs a program which has since changed.
	tests := immutable.Map(tags, func(list string) string {
		return words(goTool, "test -count=1", when(list != "", "-tags "+list), packages)
	})
	found := toolchain{
		confidence: declared,
		name:       "Go",
		// Without -o, a lone main package is written to the root, and fails to
		// build where its own directory has that name.
		build:    words(goTool, "build -o /dev/null", packages),
		test:     tests[0],
		variants: tests[1:],
		tools:    []string{"go"},
		leftOut:  left,
	}
	if sources := code.matching(goSource()); len(sources) > 0 {
		found.confidence, found.gates = native, goGates(t)
		// There is nothing to build in a module of tests alone.
		found.build = when(len(immutable.Filter(sources, goTestFile().MatchString)) < len(sources), found.build)
	}
	return found
}

// goPackages prefers the pattern for a whole workspace, which also covers a module that a story adds.
func goPackages(t *tree) string {
	m, modules := goDirective().FindStringSubmatch(t.read("go.work")), goModules(t)
	allInside := len(modules) > 0 && len(immutable.Filter(modules, fs.ValidPath)) == len(modules)
	if allInside && m != nil && version.Compare("go"+m[1], "go1.25") >= 0 {
		return "work"
	}
	return modulePatterns(t)
}

// modulePatterns has a pattern for each of a directory's modules, since "./..." stops at the edge of one.
func modulePatterns(t *tree) string {
	inside := immutable.Filter(goModules(t), fs.ValidPath)
	if len(inside) == 0 {
		return when(t.has("go.mod"), "./...")
	}
	return words(immutable.Map(inside, func(dir string) string { return shell.Quote("./" + path.Join(dir, "...")) })...)
}

// goModules returns the directories that a go.work uses.
func goModules(t *tree) []string {
	var dirs []string
	for _, use := range goUse().FindAllStringSubmatch(goComment().ReplaceAllString(t.read("go.work"), ""), -1) {
		for line := range strings.Lines(use[1] + use[2]) {
			if dir := strings.Trim(line, " \t\n\"`"); dir != "" {
				dirs = append(dirs, path.Clean(dir))
			}
		}
	}
	return dirs
}

func goGates(t *tree) []gate {
	packages := modulePatterns(t)
	var gates []gate
	for _, g := range t.lint(goLinters, "") {
		// Each formatter does all that the ones after it do.
		if g.kind == formatGate && len(gates) > 0 {
			continue
		}
		if g.tool == "gofmt" && slices.ContainsFunc(t.invocations("gofmt"), func(c call) bool { return hasFlag(c.args, "-s") }) {
			g.command = "gofmt -s " + listsNoFile
		}
		if g.tool == "golangci-lint run" && packages != "./..." {
			g.command = words(g.command, packages)
		} else {
			g.command = strings.Replace(g.command, " ./...", " "+packages, 1)
		}
		gates = append(gates, g)
	}
	return gates
}

// sampledGoTests is how many test files are read for their build tags.
const sampledGoTests = 300

var (
	goBuildLine = lazy.Regexp(`(?m)^//go:build (.*)`)
	goBuildTag  = lazy.Regexp(`!?[\w.]+`)
	// goPlatformTag is set by the toolchain, or marks a file that is never built.
	goPlatformTag = lazy.Regexp(`^(?:go1\.\d+|goexperiment\..*|cgo|gc|gccgo|race|msan|asan|ignore|tools|gofuzz|appengine|tinygo|purego|unix|linux|darwin|` +
		`windows|\w+bsd|dragonfly|solaris|illumos|aix|zos|plan9|android|ios|js|wasip1|wasm|386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x)$`)
)

// goTags returns a list of build tags for each run of the tests. They are those that hold
// tests and that the project runs with no service. It names the others that hold tests.
func goTags(t *tree) (runs []string, left []LeftOut) {
	usesContainers := t.mentions("testcontainers", "go.mod") || t.mentions("dockertest", "go.mod")
	proven := []string{"unit"}
	for _, c := range t.invocations("go test") {
		if !c.special && !usesContainers {
			proven = append(proven, flagItems(c.args, "-tags", "--tags")...)
		}
	}
	runs = []string{""}
	constraints := goConstraints(t)
	for _, tag := range constraints {
		switch {
		case tag[0] == '!', goPlatformTag().MatchString(tag):
		case !slices.Contains(proven, tag):
			left = append(left, LeftOut{"the build tag " + tag, "CI is not seen to run these tests without services"})
		case !slices.Contains(constraints, "!"+tag):
			runs[0] = joinPresent([]string{runs[0], tag}, ",")
		case len(runs) < maxRuns:
			// It switches other tests off.
			runs = append(runs, tag)
		default:
			left = append(left, LeftOut{"the build tag " + tag, "it would need yet another run of the tests"})
		}
	}
	return runs, left
}

// goConstraints returns the tags in the test files' build lines, each with its ! if it has one.
func goConstraints(t *tree) []string {
	const headBytes = 4 << 10
	files := t.matching(goTestFile())
	var tags []string
	for _, file := range files[:min(len(files), sampledGoTests)] {
		head, _, _ := strings.Cut("\n"+t.head(t.path(file), headBytes), "\npackage ")
		for _, line := range captures(goBuildLine(), head) {
			tags = append(tags, goBuildTag().FindAllString(line, -1)...)
		}
	}
	return union(tags)
}

func (golang) localPaths(t *tree) []string {
	replaced := captures(goReplace(), goComment().ReplaceAllString(t.read("go.mod")+"\n"+t.read("go.work"), ""))
	return append(goModules(t), immutable.Map(replaced, func(dir string) string { return strings.Trim(dir, `"`) })...)
}

var goMajorVersion = lazy.Regexp(`(?:/v\d+)?(?:@.*)?$`)

func (golang) unwrap(t *tree, args []string) ([]call, bool) {
	switch c := (call{args: args}); {
	case c.is("gotestsum"), c.is("richgo test"):
		return t.runs(append([]string{"go", "test"}, args[1:]...)...)
	case c.is("go fmt"):
		return t.runs("gofmt", "-w")
	case c.is("go run"), c.is("go tool"):
		// A tool that the module pins, as in go run example.com/cmd/lint@v1.
		if rest := skipFlags(args[2:], "-modfile"); len(rest) > 0 {
			tool := call{args: append([]string{path.Base(goMajorVersion().ReplaceAllString(rest[0], ""))}, rest[1:]...)}
			return []call{{dir: t.dir, args: tool.args}}, tool.tool() != "" || tool.is("gotestsum")
		}
	}
	return nil, false
}
