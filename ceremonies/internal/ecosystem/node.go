package ecosystem

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/shell"
)

type node struct{}

// inCI is what tells Vitest and Create React App not to watch, and pnpm not to ask.
const inCI = "CI=true "

var (
	scriptTestFile = lazy.Regexp(`(?:[._]test|\.spec|(?:^|/)test|(?:^|/)(?:tests?|__tests__)/.*)\.[cm]?[jt]sx?$`)

	browserRunners = []string{"playwright test", "cypress run", "wdio", "testcafe", "nightwatch"}
	nodeRunners    = append([]string{
		"jest", "vitest", "mocha", "_mocha", "ava", "tap", "tape", "uvu", "borp", "jasmine", "karma",
		"node --test", "tsx --test", "bun test", "ng test", "react-scripts test",
	}, browserRunners...)

	// nodeLinters with args can run where the project has no script for them.
	nodeLinters = []linter{
		{kind: lintGate, tool: "biome", args: "ci .", configs: "biome.{json,jsonc}"},
		{kind: lintGate, tool: "eslint", args: ".", configs: "{eslint.config.*,.eslintrc,.eslintrc.*}"},
		{kind: formatGate, tool: "prettier", args: "--check .", configs: "{prettier.config.*,.prettierrc,.prettierrc.*}", fixFlags: []string{"-w"}},
		{kind: typeGate, tool: "tsc", args: "--noEmit", configs: "tsconfig.json"},
		{kind: typeGate, tool: "vue-tsc"},
		{kind: lintGate, tool: "xo"},
		{kind: lintGate, tool: "standard"},
		{kind: lintGate, tool: "oxlint"},
		{kind: lintGate, tool: "vue-cli-service lint", checkFlags: []string{"--no-fix"}},
		{kind: formatGate, tool: "oxfmt", args: "--check", configs: ".oxfmtrc.{json,jsonc}", checkFlags: []string{"--check", "--list-different"}},
		{kind: formatGate, tool: "dprint", checkFlags: []string{"check"}},
	}
	// linterPackages are those that are not named as their program is.
	linterPackages = map[string]string{"biome": "@biomejs/biome", "tsc": "typescript"}
)

func (node) conventions() conventions {
	return conventions{
		markers: []string{"package.json", "pnpm-workspace.yaml"},
		// One with neither scripts nor dependencies only sets a module type or an entry point.
		isPart: func(t *tree) bool {
			return len(readPackage(t).Scripts) == 0 && !readPackage(t).hasDependencies() && len(workspaceGlobs(t)) == 0
		},
		manifests: []string{
			"{package,package-lock,npm-shrinkwrap}.json", "pnpm-{lock,workspace}.yaml", "{yarn,bun}.lock", "bun.lockb",
			".{npmrc,yarnrc,yarnrc.yml,pnpmfile.cjs,nvmrc,node-version}", "patches/*.patch",
		},
		tests: union(testDirs, []string{
			"**/*.{test,spec,test-d}.{js,jsx,mjs,cjs,ts,tsx,mts,cts}", "**/{test,test-*,*-test,*_test}.{js,mjs,cjs}",
			"**/{__tests__,__snapshots__,__mocks__,__fixtures__}/**", "**/*.snap", "**/*.test.*.snapshot",
			"**/{setupTests,jest.setup,vitest.setup,test-utils}.*", "spec/**/*[sS]pec.js", "e2e/**", "cypress/**",
		}),
		testFile: scriptTestFile,
		runners:  nodeRunners,
		linters:  nodeLinters,
	}
}

type packageJSON struct {
	Name, PackageManager string
	Scripts              map[string]string
	Workspaces, Jest     json.RawMessage

	Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]string
}

func readPackage(t *tree) packageJSON {
	return parsed(t, "package.json", func() (pkg packageJSON) {
		t.readJSON("package.json", &pkg)
		return pkg
	})
}

func (p packageJSON) hasDependencies() bool {
	return len(p.Workspaces)+len(p.Dependencies)+len(p.DevDependencies)+len(p.OptionalDependencies)+len(p.PeerDependencies) > 0
}

func (p packageJSON) dependsOn(name string) bool {
	return p.Dependencies[name]+p.DevDependencies[name] != ""
}

// workspaceGlobs returns the globs of a workspace's members, in any of their three forms.
func workspaceGlobs(t *tree) []string {
	return parsed(t, "pnpm-workspace.yaml", func() []string {
		var workspace struct{ Packages []string }
		_ = json.Unmarshal(readPackage(t).Workspaces, &workspace)
		_ = json.Unmarshal(readPackage(t).Workspaces, &workspace.Packages)
		_ = yaml.Unmarshal([]byte(t.read("pnpm-workspace.yaml")), &workspace)
		return workspace.Packages
	})
}

// members returns the packages of a workspace.
func members(root *tree) []*tree {
	return parsed(root, "node_modules", func() (found []*tree) {
		for _, file := range root.all() {
			if dir := path.Dir(file); path.Base(file) == "package.json" && dir != "." && isListed(workspaceGlobs(root), dir) {
				found = append(found, root.at(root.path(dir)))
			}
		}
		return found
	})
}

// nodePackage is a package, and the workspace root that installs it, which may be itself.
type nodePackage struct {
	*tree
	packageJSON
	root    *tree
	manager packageManager
}

func (node) detect(t *tree) toolchain {
	if !t.has("package.json", "pnpm-workspace.yaml") {
		return toolchain{}
	}
	root := cmp.Or(t.enclosing(func(outer *tree, dir string) bool { return isListed(workspaceGlobs(outer), dir) }), t)
	p := nodePackage{tree: t, packageJSON: readPackage(t), root: root, manager: managerOf(root)}
	found := toolchain{
		name:      "Node (" + p.manager.name + ")",
		build:     p.buildCommand(),
		tools:     union([]string{cmp.Or(p.manager.runtime, "node"), p.manager.name}),
		workspace: len(workspaceGlobs(t)) > 0,
	}
	if root == t {
		found.setup, found.keep = p.manager.install(t), p.manager.keep
	}
	found.test, found.obstacle = p.testCommand()
	tests := t.commandsOf(found.test)
	switch {
	case found.test == "":
		found.confidence = declared
	case needsBrowser(tests) && !slices.ContainsFunc(tests, isUnitRunner):
		found.confidence, found.obstacle = declared, browserSuite
	case slices.ContainsFunc(tests, isNodeRunner) || t.hasAny(scriptTestFile()):
		found.confidence = native
	default:
		found.confidence = scripted
	}
	// A member with no tests has nothing to leave out.
	found.testedAbove = root != t && (p.isFoundByRoot() || found.test == "" && !t.hasAny(scriptTestFile()))
	found.gates, found.leftOut = p.gates(append(t.commandsOf(found.build), tests...))
	if found.confidence == declared && found.build != "" {
		// With no tests, the build is all that would notice a story breaking it.
		found.gates = append(found.gates, gate{kind: buildCheck, tool: cmp.Or(slug(path.Base(t.dir)), "node"), command: found.build})
	}
	found.leftOut = append(found.leftOut, p.otherSuites(tests)...)
	return found
}

const browserSuite = "end-to-end tests, which need a browser or a running server"

func isNodeRunner(c call) bool { return slices.ContainsFunc(nodeRunners, c.is) }

func isUnitRunner(c call) bool { return isNodeRunner(c) && !slices.ContainsFunc(browserRunners, c.is) }

func needsBrowser(calls []call) bool {
	return slices.ContainsFunc(calls, func(c call) bool { return slices.ContainsFunc(browserRunners, c.is) })
}

// works reports whether a script exists, does something and ends.
func (p nodePackage) works(script string) bool {
	return !isNoop(p.Scripts[script]) && !slices.ContainsFunc(p.commandsOf(p.Scripts[script]), call.watches)
}

// buildCommand leaves a workspace's build to its root, which knows the members' order.
func (p nodePackage) buildCommand() string {
	builds := func(member *tree) bool {
		return roleOf(member.dir) == product && !isNoop(readPackage(member).Scripts["build"])
	}
	switch {
	case p.root != p.tree:
		return ""
	case p.works("build"):
		return p.manager.run("build", "")
	}
	return when(slices.ContainsFunc(members(p.tree), builds), p.manager.buildAll)
}

var (
	unitScripts = []string{"test:unit", "test-unit", "unit", "unit-test", "tests"}
	onceScripts = []string{"test:ci", "test-ci", "test:run", "test:once"}
	e2eScript   = lazy.Regexp(`e2e|browser|playwright|cypress`)
)

// testCommand returns the command that runs the tests, or why there is none.
func (p nodePackage) testCommand() (command, obstacle string) {
	script := p.Scripts["test"]
	flags, ends := endingFlags(script)
	if unit := slices.IndexFunc(unitScripts, p.works); unit >= 0 && (isNoop(script) || p.testIsEndToEnd(unitScripts[unit])) {
		return inCI + p.manager.run(unitScripts[unit], ""), ""
	}
	if once := slices.IndexFunc(onceScripts, p.works); once >= 0 && (isNoop(script) || flags != "" || !ends) {
		return inCI + p.manager.run(onceScripts[once], ""), ""
	}
	switch {
	case isNoop(script):
		return p.runnerCommand(), "package.json has no test script"
	case !ends:
		return "", "its test script watches, and never ends"
	}
	return inCI + p.manager.run("test", flags), ""
}

// testIsEndToEnd reports whether the test script includes tests that the unit script spares.
func (p nodePackage) testIsEndToEnd(unit string) bool {
	all := p.commandsOf(p.Scripts["test"])
	isEndToEnd := func(c call) bool {
		return isNodeRunner(c) && e2eScript().MatchString(words(flagValues(c.args, "--config", "-c")...))
	}
	if needsBrowser(all) || slices.ContainsFunc(all, isEndToEnd) {
		return true
	}
	isInCI := func(calls []call) bool {
		return !slices.ContainsFunc(calls, func(own call) bool { return !slices.ContainsFunc(p.evidence(), own.equals) })
	}
	hasEndToEnd := slices.ContainsFunc(slices.Collect(maps.Keys(p.Scripts)), e2eScript().MatchString)
	return hasEndToEnd && isInCI(p.commandsOf(p.Scripts[unit])) && !isInCI(all)
}

// runnerCommand starts the runner of a package that has tests and no script for them.
func (p nodePackage) runnerCommand() string {
	tests := p.matching(scriptTestFile())
	if len(tests) == 0 {
		return ""
	}
	for _, runner := range []string{"vitest run", "jest", "mocha", "ava"} {
		if p.dependsOn(strings.Fields(runner)[0]) {
			return inCI + p.manager.exec + runner
		}
	}
	switch sample := tests[:min(len(tests), sampledTests)]; {
	case p.mentions("bun:test", sample...):
		return when(p.manager.name == bun.name, "bun test")
	case p.mentions("node:test", sample...):
		return when(!p.has(denoFiles...), "node --test")
	}
	return ""
}

var endsAlready = lazy.Regexp(`--(?:no-watch|watch[= ]false|single-run)\b`)

// runOnce holds the flags that end a runner's watch mode. Those marked always
// watch unless they are told not to, even under CI.
var runOnce = []struct {
	runner func() *regexp.Regexp
	always bool
	flags  string
}{
	{lazy.Regexp(`\bng test\b`), true, "--watch=false"},
	{lazy.Regexp(`\bkarma start\b`), true, "--single-run"},
	{lazy.Regexp(`\b(?:jest|react-scripts test)\b`), false, "--watch=false --watchAll=false"},
	{lazy.Regexp(`\bvitest\b`), false, "--run"},
	{lazy.Regexp(`\bmocha\b`), false, "--watch=false"},
}

// endingFlags returns the flags that a script needs in order to end, and
// whether it then does. Flags reach only a script's last command.
func endingFlags(script string) (string, bool) {
	parts := commands(script)
	last := parts[len(parts)-1]
	if slices.ContainsFunc(parts[:len(parts)-1], watchMode().MatchString) {
		return "", false
	}
	watches := watchMode().MatchString(last)
	for _, once := range runOnce {
		if once.runner().MatchString(last) && (watches || once.always && !endsAlready().MatchString(last)) {
			return once.flags, true
		}
	}
	return "", !watches
}

var narrowsSearch = lazy.Regexp(`\b(?:include|dir|roots|rootDir|testMatch|testRegex|projects|spec)\b`)

// isFoundByRoot reports whether a runner at the top of the workspace finds this
// member's tests. A root that calls the member's own script is not meant here.
func (p nodePackage) isFoundByRoot() bool {
	root := nodePackage{tree: p.root, packageJSON: readPackage(p.root), root: p.root, manager: p.manager}
	command, _ := root.testCommand()
	dir, _ := below(root.dir, p.dir)
	group, _, _ := strings.Cut(dir, "/")
	settings := string(root.Jest)
	for _, file := range root.named("{vitest,vite,jest}.{config,workspace}.*") {
		settings += root.read(file)
	}
	return slices.ContainsFunc(root.commandsOf(command), func(c call) bool {
		if c.dir != root.dir || !isUnitRunner(c) {
			return false
		}
		searches := c.is("jest") || c.is("vitest") || c.is("node --test") || c.is("bun test")
		hasPaths := slices.ContainsFunc(operands(c.args[1:]), func(arg string) bool { return strings.Contains(arg, "/") || root.has(arg) })
		return strings.Contains(words(c.args...), group+"/") || !hasPaths && strings.Contains(settings, group+"/") ||
			searches && !hasPaths && !narrowsSearch().MatchString(settings) || !root.hasAny(scriptTestFile())
	})
}

// gateScripts are the usual names for each kind of gate, best first, without their punctuation.
var gateScripts = []struct{ kind, names string }{
	{lintGate, "lintcheck checklint lintci lint testlint eslint lintjs"},
	{formatGate, "formatcheck checkformat fmtcheck checkfmt prettiercheck checkprettier lintformat lintprettier testformat format fmt prettier"},
	{typeGate, "typecheck checktypes checktype typescheck testtypes linttypes testtypescript typecheckci tsc checkts"},
}

var (
	checkScript   = lazy.Regexp(`^(?:lint|check|format|prettier|type|knip)|check$|^test.*(?:types?|dts)$`)
	writingScript = lazy.Regexp(`gen|build|doc|fix|write|update`)
)

// gates returns the package's gates, apart from those that the commands in done are.
// A script is preferred, and a linter's own configuration stands in for one.
func (p nodePackage) gates(done []call) (gates []gate, left []LeftOut) {
	add := func(kind, tool, command string) {
		gates, done = append(gates, gate{kind: kind, tool: tool, command: command}), append(done, p.commandsOf(command)...)
	}
	unsafe := map[string]string{}
	for _, wanted := range gateScripts {
		if script, safe := p.gateScript(wanted.names); safe && !p.rootHas(wanted.names) {
			add(wanted.kind, script, p.manager.run(script, ""))
		} else if script != "" && !safe {
			unsafe[wanted.kind] = script
		}
	}
	for _, script := range slices.Sorted(maps.Keys(p.Scripts)) {
		if !checkScript().MatchString(script) || writingScript().MatchString(script) {
			continue
		}
		if calls := p.commandsOf(p.Scripts[script]); isSafeGate(script, calls) && p.isExtraGate(calls, done) {
			l, _ := calls[len(calls)-1].linter()
			add(cmp.Or(l.kind, lintGate), script, p.manager.run(script, ""))
		}
	}
	for _, l := range nodeLinters {
		isKind := func(c call) bool {
			other, _ := c.linter()
			return other.tool == l.tool || other.kind == l.kind
		}
		if l.args == "" || p.root != p.tree || !p.dependsOn(cmp.Or(linterPackages[l.tool], l.tool)) || slices.ContainsFunc(done, isKind) {
			continue
		}
		if commands := l.commands(p.tree); len(commands) > 0 && !slices.ContainsFunc(gates, func(g gate) bool { return g.kind == l.kind }) {
			add(l.kind, l.tool, p.manager.exec+commands[0])
			delete(unsafe, l.kind)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(unsafe)) {
		left = append(left, LeftOut{p.manager.run(unsafe[kind], ""), rewritesFiles})
	}
	return gates, left
}

// gateScript returns the first script of those names that only checks, or else the last that does not.
func (p nodePackage) gateScript(names string) (found string, safe bool) {
	scripts := slices.Sorted(maps.Keys(p.Scripts))
	for name := range strings.FieldsSeq(names) {
		for _, script := range scripts {
			if notInName().ReplaceAllString(strings.ToLower(script), "") != name || isNoop(p.Scripts[script]) {
				continue
			}
			if found = script; isSafeGate(script, p.commandsOf(p.manager.run(script, ""))) {
				return script, true
			}
		}
	}
	return found, false
}

// rootHas reports whether a member's workspace has a gate of those names, which covers it.
func (p nodePackage) rootHas(names string) bool {
	_, safe := nodePackage{tree: p.root, packageJSON: readPackage(p.root), manager: p.manager}.gateScript(names)
	return p.root != p.tree && safe
}

// isExtraGate reports whether CI runs all that a script does, and nothing else here does yet.
func (p nodePackage) isExtraGate(calls, done []call) bool {
	work := immutable.Filter(calls, call.isWork)
	isNew := func(c call) bool { return !slices.ContainsFunc(done, c.equals) }
	isUnfit := func(own call) bool {
		return own.runsTests() || !slices.ContainsFunc(p.evidence(), func(c call) bool { return c.inCI && !c.special && own.equals(c) })
	}
	return slices.ContainsFunc(work, isNew) && !slices.ContainsFunc(work, isUnfit)
}

var suiteScript = lazy.Regexp(`^(?:tests?[:-])?(?:e2e|integration|browser|smoke|acceptance|functional|cypress|playwright)(?:[:-](?:run|test|ci))?$`)

// otherSuites names the scripts for tests that the test command does not come to.
func (p nodePackage) otherSuites(tests []call) (left []LeftOut) {
	for _, script := range slices.Sorted(maps.Keys(p.Scripts)) {
		isMissed := func(c call) bool { return c.isWork() && !slices.ContainsFunc(tests, c.equals) }
		if suiteScript().MatchString(script) && slices.ContainsFunc(p.commandsOf(p.Scripts[script]), isMissed) {
			left = append(left, LeftOut{p.manager.run(script, ""), "a separate script, which may need a browser or a service"})
		}
	}
	return left
}

type packageManager struct {
	name string
	// runtime is set if it is not Node.
	runtime string
	locks   []string
	// locked installs exactly what a lock file says. unlocked writes none, and
	// follows one that a story adds.
	locked, unlocked string
	// exec starts a program of a dependency, and buildAll builds a workspace's members.
	exec, buildAll string
	keep           []string
	// alwaysInstalls means that no script runs before an install.
	alwaysInstalls bool
}

var (
	nodeModules = []string{"node_modules"}

	npm = packageManager{
		name: "npm", locks: []string{"package-lock.json", "npm-shrinkwrap.json"}, keep: nodeModules,
		locked:   "npm ci --no-audit --no-fund",
		unlocked: "npm install --no-save --no-audit --no-fund",
		exec:     "npx --no-install ", buildAll: "npm run build --workspaces --if-present",
	}
	pnpm = packageManager{
		name: "pnpm", locks: []string{"pnpm-lock.yaml"}, keep: nodeModules,
		locked:   inCI + "pnpm install --frozen-lockfile",
		unlocked: inCI + "pnpm install $(test -f pnpm-lock.yaml || echo --no-lockfile)",
		exec:     "pnpm exec ", buildAll: "pnpm --recursive run build",
	}
	// Its own command for all members fails on one without the script.
	yarnClassic = packageManager{
		name: "yarn", locks: []string{"yarn.lock"}, keep: nodeModules,
		locked:   "yarn install --frozen-lockfile --non-interactive",
		unlocked: "yarn install --pure-lockfile --non-interactive",
		exec:     "yarn run ", buildAll: npm.buildAll,
	}
	// Yarn 2 and later cannot work without writing a lock file.
	yarnBerry = packageManager{
		name: "yarn", locks: []string{"yarn.lock"}, alwaysInstalls: true,
		keep:     []string{"node_modules", ".yarn", ".pnp.cjs", ".pnp.loader.mjs"},
		locked:   "yarn install --immutable",
		unlocked: "yarn install --no-immutable",
		exec:     "yarn run ", buildAll: "yarn workspaces foreach --all --topological run build",
	}
	bun = packageManager{
		name: "bun", runtime: "bun", locks: []string{"bun.lock", "bun.lockb"}, keep: nodeModules,
		locked:   "bun install --frozen-lockfile",
		unlocked: "bun install --no-save",
		exec:     "bun run ", buildAll: "bun run --filter '*' build",
	}
)

// managerOf prefers packageManager to lock files, and any other lock file
// to npm's, which is the one that gets left behind by accident.
func managerOf(t *tree) packageManager {
	name, version, _ := strings.Cut(readPackage(t).PackageManager, "@")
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
	case version != "", t.has(".yarnrc.yml"), t.mentions("\n__metadata:", "yarn.lock"):
		return yarnBerry
	}
	return yarnClassic
}

// install leaves a package without dependencies alone, until a story gives it one.
func (m packageManager) install(t *tree) string {
	command := m.unlocked
	if t.has(m.locks...) {
		command = m.locked
	}
	if m.alwaysInstalls || readPackage(t).hasDependencies() || t.has("pnpm-workspace.yaml") {
		return command
	}
	return `if grep -qi 'dependencies"' package.json; then ` + command + "; fi"
}

func (m packageManager) run(script, flags string) string {
	if m.name == npm.name && flags != "" {
		flags = "-- " + flags
	}
	// "bun test" is Bun's own runner, and not the script.
	if script == "test" && m.name != bun.name {
		return words(m.name, script, flags)
	}
	return words(m.name, "run", shell.Join(script), flags)
}

var packagePath = lazy.Regexp(`:\s*"(?:file:|link:|portal:)?(\.\.?/[^"]*)"`)

func (node) localPaths(t *tree) []string {
	var links struct {
		Dependencies, DevDependencies, OptionalDependencies, Overrides, Resolutions json.RawMessage
		PNPM                                                                        struct{ Overrides json.RawMessage }
	}
	t.readJSON("package.json", &links)
	all := slices.Concat(links.Dependencies, links.DevDependencies, links.OptionalDependencies, links.Overrides, links.Resolutions, links.PNPM.Overrides)
	outside := immutable.Map(workspaceGlobs(t), func(glob string) string { return strings.TrimRight(glob, "/*") })
	return append(captures(packagePath(), string(all)), outside...)
}

// Flags of the package managers and task runners that take a value.
var (
	dirFlags    = []string{"--prefix", "-C", "--dir", "--cwd"}
	filterFlags = []string{"--filter", "-F", "--workspace", "--scope"}
	valuedFlags = slices.Concat(dirFlags, filterFlags, []string{"--concurrency", "--exclude", "--include"})
)

func (node) unwrap(t *tree, args []string) ([]call, bool) {
	switch program := path.Base(args[0]); program {
	case "npm", "pnpm", "yarn", "bun":
		return unwrapManager(t, args)
	case "node":
		if scripts := flagValues(args, "--run"); len(scripts) > 0 {
			return packageScript(t, scripts[0], nil)
		}
	case "npx", "pnpx", "bunx", "cross-env", "dotenv", "nyc", "c8":
		// Their own flags are too many to know, so the command starts at a name that is known.
		for i := 1; i < len(args); i++ {
			if rest := (call{args: args[i:]}); rest.tool() != "" || slices.Contains([]string{"npm", "pnpm", "yarn", "node", "turbo", "lerna", "nx"}, args[i]) {
				return t.runs(args[i:]...)
			}
		}
	case "run-s", "run-p", "npm-run-all", "npm-run-all2":
		return matchingScripts(t, func(script string) bool {
			return isListed(immutable.Map(operands(args[1:]), colonsAsSlashes), colonsAsSlashes(script))
		})
	case "concurrently":
		return t.calls(strings.ReplaceAll(strings.Join(operands(args[1:], "-n", "-c"), "\n"), "npm:", "run-s ")), true
	case "turbo", "lerna", "nx":
		return memberScripts(t, append(operands(args[1:], valuedFlags...), flagItems(args, "--target", "--targets")...), flagValues(args, filterFlags...))
	}
	return nil, false
}

func colonsAsSlashes(script string) string { return strings.ReplaceAll(script, ":", "/") }

// unwrapManager follows a package manager to the script or the program that it runs.
func unwrapManager(t *tree, args []string) ([]call, bool) {
	own := args
	if end := slices.Index(args, "--"); end >= 0 {
		own = args[:end]
	}
	for _, dir := range flagValues(own, dirFlags...) {
		t = t.at(t.path(dir))
	}
	valued, filters := valuedFlags, flagValues(own, filterFlags...)
	if args[0] == "npm" {
		valued, filters = append([]string{"-w"}, valued...), append(filters, flagValues(own, "-w")...)
	}
	rest := skipFlags(args[1:], valued...)
	switch {
	case len(rest) > 2 && rest[0] == "workspace":
		return memberScripts(t, rest[2:], rest[1:2])
	case len(rest) == 0, args[0] == "bun" && rest[0] == "test", slices.Contains(fetches, rest[0]):
		return nil, false
	case len(filters) > 0, rest[0] == "workspaces", hasFlag(own, "-r", "--recursive", "--workspaces", "-ws", "--ws"):
		return memberScripts(t, operands(own[1:], valued...), filters)
	case slices.Contains([]string{"run", "run-script", "exec", "dlx", "x"}, rest[0]):
		rest = skipFlags(rest[1:], valued...)
	}
	if len(rest) == 0 {
		return nil, false
	}
	if pattern, err := regexp.Compile(strings.Trim(rest[0], "/")); err == nil && strings.HasPrefix(rest[0], "/") {
		return matchingScripts(t, pattern.MatchString)
	}
	passed := rest[1:]
	if args[0] == "npm" {
		// It keeps the flags before a -- for itself.
		passed = append(operands(rest[1:max(1, len(rest)-len(args)+len(own))]), args[len(own):]...)
	}
	if calls, ok := packageScript(t, rest[0], passed); ok {
		return calls, true
	}
	inner := call{dir: t.dir, args: rest}
	_, wraps := node{}.unwrap(t, rest)
	return []call{inner}, wraps || inner.tool() != ""
}

// packageScript returns the commands of a script, and of those that run around it.
func packageScript(t *tree, name string, args []string) ([]call, bool) {
	scripts := readPackage(t).Scripts
	extra := shell.Join(immutable.Filter(args, func(arg string) bool { return arg != "--" })...)
	return slices.Concat(t.calls(scripts["pre"+name]), t.calls(words(scripts[name], extra)), t.calls(scripts["post"+name])), scripts[name] != ""
}

func matchingScripts(t *tree, matches func(script string) bool) ([]call, bool) {
	var calls []call
	for _, script := range immutable.Filter(slices.Sorted(maps.Keys(readPackage(t).Scripts)), matches) {
		calls = append(calls, call{dir: t.dir, args: []string{"npm", "run", script}})
	}
	return calls, len(calls) > 0
}

// memberScripts returns what the members that filters select do for the scripts among names.
func memberScripts(root *tree, names, filters []string) ([]call, bool) {
	var calls []call
	for _, member := range members(root) {
		dir, _ := below(root.dir, member.dir)
		if !isSelected(filters, dir, readPackage(member).Name) {
			continue
		}
		for _, script := range names {
			if readPackage(member).Scripts[script] != "" {
				calls = append(calls, call{dir: member.dir, args: []string{"npm", "run", script}})
			}
		}
	}
	return calls, len(calls) > 0
}

// filterSyntax drops the dots that add a package's dependencies, and the braces around a directory.
var filterSyntax = strings.NewReplacer("...", "", "{", "", "}", "")

// isSelected reports whether filters choose a member, by its directory or its name.
func isSelected(filters []string, dir, name string) bool {
	selected := !slices.ContainsFunc(filters, func(filter string) bool { return !strings.HasPrefix(filter, "!") })
	for _, filter := range filters {
		glob, negated := strings.CutPrefix(filterSyntax.Replace(filter), "!")
		if slices.ContainsFunc([]string{dir, name, path.Base(name)}, func(id string) bool { return matchesGlob(path.Clean(glob), id) }) {
			selected = !negated
		}
	}
	return selected
}
