package ecosystem

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints/config"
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
	if isNoop(pkg.Scripts["test"]) {
		return toolchain{}
	}
	manager := managerOf(t, pkg)
	test, ok := pkg.testCommand(manager)
	if !ok {
		return toolchain{}
	}
	// CI is what tells Vitest and Create React App not to watch.
	found := toolchain{confidence: scripted, name: "Node (" + manager.name + ")", test: "CI=true " + test, tests: nodeTests}
	if build := pkg.Scripts["build"]; !isNoop(build) && !watchMode.MatchString(build) {
		found.build = manager.run("build", "")
	}
	found.tools = []string{manager.name}
	for _, name := range []string{"lint", "typecheck"} {
		if script := pkg.Scripts[name]; !isNoop(script) && !watchMode.MatchString(script) && !strings.Contains(script, "--fix") {
			found.gates = append(found.gates, config.Check{Name: name, Command: manager.run(name, "")})
		}
	}
	if manager.alwaysInstalls || pkg.hasDependencies() || t.has("pnpm-workspace.yaml") {
		found.setup, found.keep = manager.install(t), manager.keep
	}
	if nodeRunner.MatchString(pkg.Scripts["test"]) || slices.ContainsFunc(t.list(), nodeTestFile.MatchString) {
		found.confidence = native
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
		if other := p.Scripts[name]; !isNoop(other) && !watchMode.MatchString(other) {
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

type packageManager struct {
	name  string
	locks []string
	// locked installs exactly what a lock file says, and unlocked writes none.
	locked, unlocked string
	keep             []string
	// alwaysInstalls means that no script runs before an install.
	alwaysInstalls bool
}

var (
	nodeModules = []string{"node_modules"}

	npm = packageManager{
		name: "npm", locks: []string{"package-lock.json", "npm-shrinkwrap.json"}, keep: nodeModules,
		locked:   "npm ci --no-audit --no-fund",
		unlocked: "npm install --no-package-lock --no-audit --no-fund",
	}
	// Outside CI, pnpm asks before it replaces a node_modules.
	pnpm = packageManager{
		name: "pnpm", locks: []string{"pnpm-lock.yaml"}, keep: nodeModules,
		locked:   "CI=true pnpm install --frozen-lockfile",
		unlocked: "CI=true pnpm install --no-lockfile",
	}
	yarnClassic = packageManager{
		name: "yarn", locks: []string{"yarn.lock"}, keep: nodeModules,
		locked:   "yarn install --frozen-lockfile --non-interactive",
		unlocked: "yarn install --no-lockfile --non-interactive",
	}
	// Yarn 2 and later cannot work without writing a lock file.
	yarnBerry = packageManager{
		name: "yarn", locks: []string{"yarn.lock"}, alwaysInstalls: true,
		keep:     []string{"node_modules", ".yarn", ".pnp.cjs", ".pnp.loader.mjs"},
		locked:   "yarn install --immutable",
		unlocked: "yarn install --no-immutable",
	}
	bun = packageManager{
		name: "bun", locks: []string{"bun.lock", "bun.lockb"}, keep: nodeModules,
		locked:   "bun install --frozen-lockfile",
		unlocked: "bun install --no-save",
	}
)

// managerOf prefers packageManager to lock files, and any other lock file
// to npm's, which is the one that gets left behind by accident.
func managerOf(t *tree, pkg packageJSON) packageManager {
	name, version, _ := strings.Cut(pkg.PackageManager, "@")
	uses := func(m packageManager) bool { return name == m.name || name == "" && t.has(m.locks...) }
	switch {
	case uses(pnpm), name == "" && t.has("pnpm-workspace.yaml"):
		return pnpm
	case uses(bun):
		return bun
	case !uses(yarnClassic):
		return npm
	case strings.HasPrefix(version, "1."):
		return yarnClassic
	case version != "", t.has(".yarnrc.yml"), strings.Contains(t.read("yarn.lock"), "\n__metadata:"):
		return yarnBerry
	}
	return yarnClassic
}

func (m packageManager) install(t *tree) string {
	if t.has(m.locks...) {
		return m.locked
	}
	return m.unlocked
}

func (m packageManager) run(script, flags string) string {
	if m.name == npm.name && flags != "" {
		flags = "-- " + flags
	}
	// "bun test" is Bun's own runner, and not the script.
	if script == "test" && m.name != bun.name {
		return words(m.name, script, flags)
	}
	return words(m.name, "run", script, flags)
}
