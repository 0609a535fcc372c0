package detect

import (
	"encoding/json"
	"regexp"
	"slices"
)

var (
	nodeRunner   = regexp.MustCompile(`\b(?:jest|vitest|mocha|ava|tap|jasmine|karma|(?:node|tsx)\b.* --test|(?:bun|ng|react-scripts|playwright) test)\b`)
	nodeTestFile = regexp.MustCompile(`(?:\.test|\.spec|(?:^|/)(?:tests?|__tests__)/.*)\.[cm]?[jt]sx?$`)
	watchMode    = regexp.MustCompile(`--watch(?:All)?(?:=true)?(?:\s|$)|\bnodemon\b|\bvitest (?:watch|dev)\b|\b(?:mocha|vitest|ava|tsc|rollup|webpack)\b.* -w\b`)
	endsAlready  = regexp.MustCompile(`--(?:no-watch|watch[= ]false|single-run)\b`)
)

// runOnce holds the flags that end a runner's watch mode. Those marked always
// watch unless they are told not to, even under CI.
var runOnce = []struct {
	runner *regexp.Regexp
	always bool
	flags  string
}{
	{regexp.MustCompile(`\bng test\b`), true, "--watch=false"},
	{regexp.MustCompile(`\bkarma start\b`), true, "--single-run"},
	{regexp.MustCompile(`\b(?:jest|react-scripts test)\b`), false, "--watch=false --watchAll=false"},
	{regexp.MustCompile(`\bvitest\b`), false, "--run"},
	{regexp.MustCompile(`\bmocha\b`), false, "--watch=false"},
}

type packageJSON struct {
	PackageManager string
	Scripts        map[string]string
	Workspaces     json.RawMessage

	Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]string
}

func node(t *tree) toolchain {
	var pkg packageJSON
	// A field of an odd type leaves the others readable, and a broken file
	// leaves no test script.
	_ = json.Unmarshal([]byte(t.read("package.json")), &pkg)
	if inert(pkg.Scripts["test"]) {
		return toolchain{}
	}
	manager := managerOf(t, pkg)
	test, ok := pkg.testCommand(manager)
	if !ok {
		return toolchain{}
	}
	// CI is what tells Vitest and Create React App not to watch.
	found := toolchain{evidence: scripted, name: "Node (" + manager.name + ")", test: "CI=true " + test, tests: nodeTests}
	if build := pkg.Scripts["build"]; !inert(build) && !watchMode.MatchString(build) {
		found.build = manager.run("build", "")
	}
	if manager.alwaysInstalls || pkg.hasDependencies() || t.has("pnpm-workspace.yaml") {
		found.setup, found.keep = manager.install(t), manager.keep
	}
	if nodeRunner.MatchString(pkg.Scripts["test"]) || slices.ContainsFunc(t.survey(), nodeTestFile.MatchString) {
		found.evidence = native
	}
	return found
}

func (p packageJSON) hasDependencies() bool {
	return len(p.Workspaces)+len(p.Dependencies)+len(p.DevDependencies)+len(p.OptionalDependencies)+len(p.PeerDependencies) > 0
}

// testCommand reports false where the tests would never end.
func (p packageJSON) testCommand(manager packageManager) (string, bool) {
	script := p.Scripts["test"]
	flags, ends := endingFlags(script)
	if ends && flags == "" {
		return manager.run("test", ""), true
	}
	for _, name := range []string{"test:ci", "test:run", "test:once"} {
		if other := p.Scripts[name]; !inert(other) && !watchMode.MatchString(other) {
			return manager.run(name, ""), true
		}
	}
	return manager.run("test", flags), ends
}

// endingFlags returns the flags that a script needs in order to end, and
// whether it then does. Flags reach only a script's last command.
func endingFlags(script string) (string, bool) {
	parts := commands(script)
	last := parts[len(parts)-1]
	if slices.ContainsFunc(parts[:len(parts)-1], watchMode.MatchString) {
		return "", false
	}
	watches := watchMode.MatchString(last)
	for _, once := range runOnce {
		if once.runner.MatchString(last) && (watches || once.always && !endsAlready.MatchString(last)) {
			return once.flags, true
		}
	}
	return "", !watches
}
