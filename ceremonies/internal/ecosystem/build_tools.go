package ecosystem

import (
	"go/version"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/shell"
)

var (
	goSource    = regexp.MustCompile(`\.go$`)
	goComment   = regexp.MustCompile(`//.*`)
	goDirective = regexp.MustCompile(`(?m)^\s*go\s+(\S+)`)
	goUse       = regexp.MustCompile(`(?m)^\s*use\s*(?:\(([^)]*)\)|(\S.*))`)
)

func golang(t *tree) toolchain {
	packages := workspacePackages(t.read("go.work"))
	if packages == "" && t.has("go.mod") {
		packages = "./..."
	}
	if packages == "" {
		return toolchain{}
	}
	found := toolchain{
		confidence: declared,
		name:       "Go",
		// Without -o, a lone main package is written to the root, and fails to
		// build where its own directory has that name.
		build: "go build -o /dev/null " + packages,
		// Go's cache cannot see what a test's child processes read, and would
		// pass a test that builds and runs a program which has since changed.
		test:  "go test -count=1 " + packages,
		tests: goTests,
		tools: []string{"go"},
	}
	if len(t.matching(goSource)) > 0 {
		found.confidence = native
	}
	return found
}

// workspacePackages returns the patterns for all of a go.work's modules, since
// "./..." stops at the edge of one.
func workspacePackages(work string) string {
	work = goComment.ReplaceAllString(work, "")
	// This pattern also covers a module that a story adds.
	if m := goDirective.FindStringSubmatch(work); m != nil && version.Compare("go"+m[1], "go1.25") >= 0 {
		return "work"
	}
	var patterns []string
	for _, use := range goUse.FindAllStringSubmatch(work, -1) {
		for line := range strings.Lines(use[1] + use[2]) {
			dir := strings.Trim(line, " \t\n\"`")
			if dir != "" && fs.ValidPath(path.Clean(dir)) {
				patterns = append(patterns, shell.Quote("./"+path.Join(dir, "...")))
			}
		}
	}
	return words(patterns...)
}

func rust(t *tree) toolchain {
	if !t.has("Cargo.toml") {
		return toolchain{}
	}
	var scope, locked string
	var manifest struct {
		Workspace *struct {
			DefaultMembers []string `toml:"default-members"`
		}
	}
	t.readTOML("Cargo.toml", &manifest)
	// Cargo tests only the root package of a workspace, unless it is told
	// otherwise or the workspace names its own default.
	if manifest.Workspace != nil && len(manifest.Workspace.DefaultMembers) == 0 {
		scope = "--workspace"
	}
	if t.has("Cargo.lock") {
		locked = "--locked"
	}
	return toolchain{
		confidence: native,
		name:       "Rust",
		build:      words("cargo build --all-targets", scope, locked),
		test:       words("cargo test", scope, locked),
		tests:      rustTests,
		tools:      []string{"cargo"},
		keep:       []string{"/target"},
	}
}

// jvm picks one of Maven and Gradle: where both are there, they build the same
// code. Neither gets a build check, since their tests compile every module.
func jvm(t *tree) toolchain {
	hasMaven := t.has("pom.xml")
	hasGradle := t.has("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
	maven, gradle := "mvn", "gradle"
	if t.has("mvnw") && t.has(".mvn/wrapper/maven-wrapper.properties") {
		maven = t.script("mvnw")
	}
	// An ignore rule for jars often keeps the wrapper's own out of the tree.
	wrapsGradle := t.has("gradlew") && t.has("gradle/wrapper/gradle-wrapper.jar")
	if wrapsGradle {
		gradle = t.script("gradlew")
	}
	switch {
	case hasGradle && (wrapsGradle || !hasMaven):
		// Kotlin's compiler starts a daemon of its own, whatever Gradle is told.
		const flags = "--no-daemon --console=plain -Pkotlin.compiler.execution.strategy=in-process"
		return toolchain{confidence: native, name: "Gradle", test: words(gradle, flags, "test"), tests: jvmTests}
	case hasMaven:
		return toolchain{confidence: native, name: "Maven", test: words(maven, "--batch-mode test"), tests: jvmTests}
	}
	return toolchain{}
}

var cmakeTesting = regexp.MustCompile(`(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\s*\))`)

// cmake keeps no build directory between commits: its cache would carry one
// story's options into another's checks.
func cmake(t *tree) toolchain {
	if !t.has("CMakeLists.txt") {
		return toolchain{}
	}
	// Most projects already ignore this name, and a few keep files under it.
	dir := "build"
	if t.has(dir, "BUILD") {
		dir = "cmake-build"
	}
	found := toolchain{
		confidence: declared,
		name:       "CMake",
		build:      sequence("cmake -S . -B "+dir, "cmake --build "+dir+" --parallel 4"),
		test:       "ctest --test-dir " + dir + " --output-on-failure --no-tests=error",
		tests:      cTests,
	}
	if cmakeTesting.MatchString(t.read("CMakeLists.txt")) {
		found.confidence = native
	}
	return found
}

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
	return toolchain{confidence: scripted, name: "Make", build: command("build", "all"), test: test, tests: TestGlobs()}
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
	return len(r.needs) > 0 || !isNoop(recipeMarks.ReplaceAllString(r.recipe, ""))
}
