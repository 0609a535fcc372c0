package ecosystem

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/shell"
)

type python struct{}

// sampledTests is how many test files are read to tell which runner they are for.
const sampledTests = 8

var (
	pythonTestFile = lazy.Regexp(`(?:^|/)(?:test_[^/]*|[^/]*_test|tests?)\.py$`)
	topTestFile    = lazy.Regexp(`^(?:tests?/|[^/]*$)`)
	pytestStyle    = lazy.Regexp(`(?m)^(?:(?:import|from) pytest|(?:async )?def test|class Test\w*(?:\(\))?:)`)
	testPaths      = lazy.Regexp(`(?m)^testpaths\s*=(\s*\[[^\]]*\]|.*(?:\n[ \t]+.*)*)`)

	installablePython = []string{"pyproject.toml", "setup.py", "setup.cfg"}
	pythonMarkers     = append([]string{"requirements.txt", "Pipfile"}, installablePython...)
	pythonManifests   = append([]string{"pytest.ini", "tox.ini", "noxfile.py"}, pythonMarkers...)
	pytestFiles       = []string{"pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py", "test/conftest.py"}

	checkOnly     = []string{"--check", "--check-only"}
	pythonLinters = []linter{
		{kind: formatGate, tool: "ruff format", args: "--check .", tables: []string{"pyproject.toml:[tool.ruff.format", "ruff.toml:[format]"}, checkFlags: []string{"--check", "--diff"}},
		{kind: formatGate, tool: "black", args: "--check .", tables: []string{"pyproject.toml:[tool.black"}, checkFlags: checkOnly},
		{kind: formatGate, tool: "isort", args: "--check-only .", configs: ".isort.cfg", checkFlags: checkOnly},
		{kind: lintGate, tool: "ruff check", args: ".", configs: "{,.}ruff.toml", tables: []string{"pyproject.toml:[tool.ruff"}},
		{kind: lintGate, tool: "flake8", configs: ".flake8", tables: []string{"setup.cfg:[flake8]", "tox.ini:[flake8]"}},
		{kind: lintGate, tool: "pylint"},
		{kind: typeGate, tool: "mypy", configs: "{,.}mypy.ini", tables: []string{"pyproject.toml:[tool.mypy]", "setup.cfg:[mypy]"}},
		{kind: typeGate, tool: "pyright", configs: "pyrightconfig.json", tables: []string{"pyproject.toml:[tool.pyright]"}},
		{kind: typeGate, tool: "ty check"},
		{kind: typeGate, tool: "pyrefly check"},
	}
)

func (python) conventions() conventions {
	return conventions{
		markers: pythonMarkers,
		isPart: func(t *tree) bool {
			return t.has("__init__.py") && !t.has("requirements.txt", "pyproject.toml") || roleOfName(path.Base(t.dir)) == harness && t.outer != nil ||
				t.outer != nil && !t.hasAny(pythonTestFile()) && !t.has("pyproject.toml")
		},
		manifests: []string{
			"{pyproject,uv,pixi,hatch}.toml", "setup.{py,cfg}", "{uv,poetry,pdm,pixi}.lock", "pylock*.toml", "Pipfile{,.lock}",
			"*{requirements,constraints}*.{txt,in}", "requirements/*.{txt,in}", "environment.{yml,yaml}", ".python-version",
		},
		tests:    union(testDirs, []string{"**/test_*.py", "**/*_test.py", "**/{test,tests,conftest}.py", "**/__snapshots__/**"}),
		testFile: pythonTestFile,
		runners:  []string{"pytest", "unittest", "manage.py test"},
		linters:  pythonLinters,
	}
}

func (python) detect(t *tree) toolchain {
	manifest, tests := t.has(pythonManifests...), t.matching(pythonTestFile())
	wrapped, wrapper := wrappedTests(t)
	var level confidence
	switch {
	case manifest && len(tests) > 0:
		level = native
	case wrapped != "", slices.ContainsFunc(tests, topTestFile().MatchString):
		level = scripted
	case manifest:
		level = declared
	default:
		return toolchain{}
	}
	found := pythonToolchain(t, runnerOf(t, tests))
	if wrapped != "" {
		found = toolchain{name: "Python (" + wrapper + ")", test: wrapped, keep: []string{"." + wrapper}, tools: []string{"python3", wrapper}}
	}
	found.confidence = level
	found.testedAbove = t.enclosing(isInTestPaths) != nil
	if found.testedAbove || level == declared && t.outer != nil {
		found.setup, found.gates = "", nil
	}
	return found
}

// pythonRunner is a test runner, and the interpreter's arguments that start it.
type pythonRunner struct {
	name, args string
	leftOut    []LeftOut
}

const pytest = "pytest"

// runnerOf falls back on pytest, which runs every style of test.
func runnerOf(t *tree, tests []string) pythonRunner {
	needsPytest := func(file string) bool { return pytestStyle().MatchString(t.read(file)) }
	switch {
	case t.has(pytestFiles...), t.mentions(pytest, union(pythonManifests, requirementFiles(t))...), len(t.invocations(pytest)) > 0,
		slices.ContainsFunc(tests[:min(len(tests), sampledTests)], needsPytest):
		return pytestRunner(t)
	case t.mentions("django", "manage.py"):
		return pythonRunner{name: "Django", args: "manage.py test"}
	}
	start, ok := discoveryStart(t, tests)
	if !ok {
		return pytestRunner(t)
	}
	return pythonRunner{name: "unittest", args: "-m unittest discover -s " + quotePath(start)}
}

// configuredTestPaths returns where pytest is told to look, if it is.
func configuredTestPaths(t *tree) []string {
	found := captures(testPaths(), t.read("pytest.ini")+t.read("pyproject.toml")+t.read("tox.ini")+t.read("setup.cfg"))
	return strings.FieldsFunc(words(found...), func(r rune) bool { return strings.ContainsRune(" \t\n,[]\"'", r) })
}

// isInTestPaths reports whether pytest is told to look in a directory, or in one inside it.
func isInTestPaths(t *tree, dir string) bool {
	return slices.ContainsFunc(configuredTestPaths(t), func(listed string) bool {
		depth := min(strings.Count(dir, "/"), strings.Count(path.Clean(listed), "/")) + 1
		cut := func(name string) string { return path.Join(strings.Split(path.Clean(name), "/")[:depth]...) }
		return isListed([]string{cut(listed)}, cut(dir))
	})
}

// pytestRunner keeps pytest out of examples, and out of the projects below,
// which have their own dependencies.
func pytestRunner(t *tree) pythonRunner {
	runner := pythonRunner{name: pytest, args: "-m pytest"}
	if len(configuredTestPaths(t)) > 0 {
		return runner
	}
	var dirs []string
	for _, file := range immutable.Filter(t.all(), pythonTestFile().MatchString) {
		// Below a test directory, such names are those of tests about examples.
		if dir := t.excluded(file); dir != "" && (roleOf(path.Dir(dir)) == product || slices.Contains(t.inner, t.path(dir))) {
			dirs = union(dirs, []string{dir})
		}
	}
	for _, dir := range dirs {
		// A package of that name is a part of the product.
		if t.has(path.Join(path.Dir(dir), "__init__.py")) {
			continue
		}
		runner.args += " " + shell.Join("--ignore="+dir)
		if !slices.Contains(t.inner, t.path(dir)) {
			runner.leftOut = append(runner.leftOut, LeftOut{dir + "/", sampleTests})
		}
	}
	return runner
}

// discoveryStart returns the one directory from which unittest finds all the
// tests. It descends only into packages, and silently skips the rest.
func discoveryStart(t *tree, tests []string) (string, bool) {
	var start string
	for _, file := range tests {
		dir := path.Dir(file)
		for dir != "." && t.has(path.Join(dir, "__init__.py")) {
			dir = path.Dir(dir)
		}
		if start != "" && dir != start || !strings.HasPrefix(path.Base(file), "test") {
			return "", false
		}
		start = dir
	}
	return start, start != ""
}

// wrappedTests returns the command of tox or nox, and which it is, where that runs
// the tests with something other than a known runner.
func wrappedTests(t *tree) (command, wrapper string) {
	isOwn := func(calls []call) bool { return len(calls) > 0 && !slices.ContainsFunc(calls, call.runsTests) }
	switch session := noxTestSession(t); {
	case t.has(pytestFiles...), t.mentions("[tool.pytest", "pyproject.toml"), t.mentions(pytest, "tox.ini", "noxfile.py"):
	case isOwn(t.commandsOf(toxSetting(t, "testenv", "commands"))):
		return "tox -e py", "tox"
	case session != "" && isOwn(t.follow(noxCalls(t, session, "run"))):
		return "nox -s " + session, "nox"
	}
	return "", ""
}

// pyproject is what is read of pyproject.toml. A table that is missing is nil.
type pyproject struct {
	Project *projectTable
	Groups  map[string]requirements `toml:"dependency-groups"`
	Tool    struct {
		UV *struct {
			Workspace       *struct{ Members []string }
			DevDependencies requirements `toml:"dev-dependencies"`
		}
		Poetry *struct {
			Group map[string]struct{ Optional bool }
		}
		Poe   struct{ Tasks map[string]any }
		PDM   struct{ Scripts map[string]any }
		Hatch struct {
			Envs map[string]struct {
				Dependencies, Features []string
				Extra                  []string `toml:"extra-dependencies"`
			}
		}
	}
}

type projectTable struct {
	Dependencies requirements
	Extras       map[string]requirements `toml:"optional-dependencies"`
}

func readPyproject(t *tree) pyproject {
	return parsed(t, "pyproject.toml", func() (project pyproject) {
		t.readTOML("pyproject.toml", &project)
		return project
	})
}

// requirements are strings, and in a group also tables that include another group.
type requirements []any

var requirementName = lazy.Regexp(`^[\w.-]*`)

func (r requirements) have(name string) bool {
	return slices.ContainsFunc(r, func(item any) bool {
		requirement, _ := item.(string)
		return strings.EqualFold(requirementName().FindString(requirement), name)
	})
}

// selection is the optional lists of dependencies to install.
type selection struct{ extras, groups []string }

// listsWith returns the one list that holds a package, and so the rest of what
// goes with it. It is empty if the package is always installed, or never.
func (p pyproject) listsWith(name string, usual ...string) (chosen selection, declared bool) {
	project := cmp.Or(p.Project, &projectTable{})
	if project.Dependencies.have(name) || p.Tool.UV != nil && p.Tool.UV.DevDependencies.have(name) {
		return selection{}, true
	}
	// The usual names come first, since a list such as "all" installs far more.
	for _, list := range slices.Concat(usual, slices.Sorted(maps.Keys(project.Extras)), slices.Sorted(maps.Keys(p.Groups))) {
		if project.Extras[list].have(name) {
			return selection{extras: []string{list}}, true
		}
		if p.Groups[list].have(name) {
			return selection{groups: []string{list}}, true
		}
	}
	return selection{}, false
}

var (
	testLists = []string{"test", "tests", "testing", "dev"}
	lintLists = []string{"lint", "typing", "typecheck", "dev"}
)

// forTests returns the lists that the tests need: the one with pytest or one that is
// named for tests, and the extras that CI or tox installs.
func (p pyproject) forTests(t *tree) selection {
	extras := cmp.Or(p.Project, &projectTable{}).Extras
	chosen, _ := p.listsWith(pytest, testLists...)
	wanted := selection{
		extras: slices.Concat(testLists[:3], strings.Fields(strings.ReplaceAll(toxSetting(t, "testenv", "extras"), ",", " ")), p.Tool.Hatch.Envs["default"].Features),
		groups: slices.Concat(testLists[:3], strings.Fields(toxSetting(t, "testenv", "dependency_groups"))),
	}
	for _, c := range slices.Concat(t.invocations("pip install"), t.invocations("uv sync"), t.invocations("poetry install"), noxCalls(t, noxTestSession(t), "install")) {
		if !c.special {
			named := strings.Split(strings.Join(captures(ownExtras(), words(c.args...)), ","), ",")
			wanted.extras = slices.Concat(wanted.extras, named, flagItems(c.args, "--extra", "--extras", "-E"))
		}
		if !c.special && hasFlag(c.args, "--all-extras") {
			wanted.extras = append(wanted.extras, slices.Sorted(maps.Keys(extras))...)
		}
	}
	return chosen.with(selection{
		extras: immutable.Filter(wanted.extras, func(name string) bool { return len(extras[name]) > 0 && !isForOtherWork().MatchString(name) }),
		groups: immutable.Filter(wanted.groups, func(name string) bool { return len(p.Groups[name]) > 0 }),
	})
}

var (
	ownExtras      = lazy.Regexp(`(?:^| )\.\[([\w,-]+)\]`)
	isForOtherWork = lazy.Regexp(`doc|lint|bench|release|build|publish`)
)

func (s selection) with(other selection) selection {
	return selection{union(s.extras, other.extras), union(s.groups, other.groups)}
}

// flags names each list after the flag for its kind.
func (s selection) flags(extra, group string) string {
	var args []string
	for _, name := range s.extras {
		args = append(args, extra, name)
	}
	for _, name := range s.groups {
		args = append(args, group, name)
	}
	return shell.Join(args...)
}

// pipArgs installs the project itself with its extras, if it has any or if editable is set.
func (s selection) pipArgs(editable bool) string {
	target := "." + when(len(s.extras) > 0, "["+strings.Join(s.extras, ",")+"]")
	return words(when(editable || len(s.extras) > 0, "-e "+shell.Quote(target)), selection{groups: s.groups}.flags("", "--group"))
}

const (
	venvPython = ".venv/bin/python"
	pipInstall = venvPython + " -m pip install --quiet --disable-pip-version-check"
	// The system's packages are visible, so that large ones are not fetched
	// for each worktree. The directory ignores itself, or an agent would commit it.
	makeVenv = "python3 -m venv --system-site-packages .venv && echo '*' > .venv/.gitignore"
	// venvFirst finds a program in the worktree's environment if there is one, and else in the user's.
	venvFirst = `PATH="$PWD/.venv/bin:$PATH" `
	// linterVenv holds the linters of a project whose tests run in the user's environment.
	linterVenv   = ".venv/linters"
	lintersFirst = `PATH="$PWD/.venv/bin:$PWD/` + linterVenv + `/bin:$PATH" `
)

// pythonKeep is what installing makes, so that setup need not run for every job.
var pythonKeep = []string{".venv", "*.egg-info"}

// pythonToolchain says where the tests run: in an environment of the worktree's own,
// which the project's manager or else pip fills, or in the user's active one.
func pythonToolchain(t *tree, runner pythonRunner) toolchain {
	project, gates := readPyproject(t), pythonGates(t)
	found := toolchain{name: "Python (" + runner.name + ")", keep: pythonKeep, tools: []string{"python3"}, leftOut: runner.leftOut}
	interpreter, linters := venvPython, linterRequirements(t, project, gates)
	manager, install := managedInstall(t, project)
	switch needs := pipRequirements(t, project); {
	case t.has("uv.lock") || project.Tool.UV != nil && project.Project != nil && manager == "" || uvWorkspace(t) != nil:
		return uvToolchain(t, project, runner, gates)
	case manager != "":
		found.name, found.setup, found.tools = "Python ("+manager+")", install, []string{strings.ToLower(manager)}
	case t.has("pixi.lock", "environment.yml", "environment.yaml"):
		// Pip cannot reproduce these.
		interpreter, found.keep = "python3", nil
	case needs != "":
		found.setup = sequence(makeVenv, pipCommand(words(needs, when(runner.name == pytest, pytest))), mayFail(pipCommand(linters)))
	default:
		interpreter, found.setup = venvFirst+"python3", installOnceNeeded(t, runner, gates, linters)
	}
	found.test = words(ownCodeFirst(t), interpreter, runner.args)
	for _, g := range gates {
		g.command = lintersFirst + g.command
		found.gates = append(found.gates, g)
	}
	return found
}

// ownCodeFirst puts the worktree ahead of any installed copy of the project,
// also for a program that a test starts in another directory. It is part of the
// command so that the command does the same in the user's own shell.
func ownCodeFirst(t *tree) string {
	return `PYTHONPATH="` + path.Join("$PWD", pythonRoot(t)) + `${PYTHONPATH:+:$PYTHONPATH}"`
}

// pythonRoot is the directory that the project's packages are imported from.
func pythonRoot(t *tree) string {
	if t.has("src") && !t.has("src/__init__.py") {
		return "src"
	}
	return "."
}

var topPackage = lazy.Regexp(`^\w+/__init__\.py$`)

// pythonGates returns commands that start with the linter's own name.
func pythonGates(t *tree) []gate {
	code := immutable.Filter(immutable.Map(t.matching(topPackage()), path.Dir), func(dir string) bool { return roleOf(dir) == product })
	if pythonRoot(t) != "." || len(code) == 0 {
		code = []string{pythonRoot(t)}
	}
	gates := t.lint(pythonLinters, "")
	for i, g := range gates {
		switch {
		case g.tool == "ruff check":
			// Its settings may tell it to fix what it finds.
			gates[i].command = strings.Replace(g.command, g.tool, g.tool+when(!strings.Contains(g.command, "--no-fix"), " --no-fix"), 1)
		case g.command == "flake8":
			gates[i].command += " --extend-exclude=.venv"
		case g.command == "pylint", g.command == "mypy" && !mypyTargets().MatchString(t.read("pyproject.toml")+t.read("mypy.ini")+t.read("setup.cfg")):
			gates[i].command += " " + shell.Join(code...)
		}
	}
	return gates
}

var mypyTargets = lazy.Regexp(`(?m)^\[(?:tool\.)?mypy\]\n(?:(?:[^\[\n].*)?\n)*?(?:files|packages|modules)\s*=`)

// managedInstall returns the manager that the project uses, other than uv and pip,
// and its command. Each would install into the user's active environment if it were let.
func managedInstall(t *tree, project pyproject) (manager, command string) {
	lists := project.forTests(t)
	switch poetry := project.Tool.Poetry; {
	case t.has("poetry.lock") || poetry != nil && project.Project == nil:
		if poetry != nil {
			lists.groups = immutable.Filter(union(testLists, lintLists), func(name string) bool { return poetry.Group[name].Optional })
		}
		return "Poetry", words("env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true",
			"poetry install --no-interaction", lists.flags("--extras", "--with"))
	case t.has("pdm.lock"):
		return "PDM", words("PDM_IGNORE_ACTIVE_VENV=true PDM_USE_VENV=true PDM_VENV_IN_PROJECT=true pdm sync", lists.flags("--group", "--group"))
	case t.has("Pipfile"):
		return "Pipenv", "PIPENV_IGNORE_VIRTUALENVS=1 PIPENV_VENV_IN_PROJECT=1 pipenv " + cmp.Or(when(t.has("Pipfile.lock"), "sync"), "install --skip-lock") + " --dev"
	}
	return "", ""
}

// uvWorkspace returns the root of the workspace that t is a member of, or nil.
func uvWorkspace(t *tree) *tree {
	return t.enclosing(func(outer *tree, dir string) bool {
		uv := readPyproject(outer).Tool.UV
		return uv != nil && uv.Workspace != nil && isListed(uv.Workspace.Members, dir)
	})
}

func uvToolchain(t *tree, project pyproject, runner pythonRunner, gates []gate) toolchain {
	root := uvWorkspace(t)
	isRoot := project.Tool.UV != nil && project.Tool.UV.Workspace != nil
	lists := project.forTests(t)
	// with adds a program that the project does not declare.
	with := func(program string, usual []string) string {
		list, declared := project.listsWith(program, usual...)
		lists = lists.with(list)
		return when(!declared, shell.Join("--with", pinned(t, program)))
	}
	withRunner := ""
	if runner.name == pytest {
		withRunner = with(pytest, testLists)
	}
	for i, g := range gates {
		gates[i].command = words(with(strings.Fields(g.tool)[0], lintLists), g.command)
	}
	flags := words(when(cmp.Or(root, t).has("uv.lock"), "--locked"), when(isRoot, "--all-packages"), lists.flags("--extra", "--group"))
	for i, g := range gates {
		gates[i].command = words("uv run", flags, g.command)
	}
	return toolchain{
		name: "Python (uv)",
		// Members share one environment, so none may remove another's packages.
		setup:     words("uv sync", flags, when(root != nil, "--inexact")),
		test:      words(ownCodeFirst(t), "uv run", flags, withRunner, "python", runner.args),
		gates:     gates,
		keep:      pythonKeep,
		tools:     []string{"uv"},
		leftOut:   runner.leftOut,
		workspace: isRoot,
	}
}

var releaseNumber = lazy.Regexp(`^\d+(?:\.\d+)+$`)

// pinned returns a requirement for a linter, at the version that a requirements file
// or its pre-commit hook has.
func pinned(t *tree, program string) string {
	for _, file := range requirementFiles(t) {
		for word := range strings.FieldsSeq(t.read(file)) {
			if strings.HasPrefix(word, program+"==") {
				return word
			}
		}
	}
	for _, hook := range readHooks(t) {
		if name, _, _ := strings.Cut(hook.command(), " "); name == program && releaseNumber().MatchString(hook.version) {
			return program + "==" + hook.version
		}
	}
	return program
}

var (
	requirementFile = lazy.Regexp(`^(?:(?:(?:dev|tests?)[-_.])?requirements(?:[-_.](?:dev|tests?|testing))?|requirements/(?:base|dev|tests?|testing)|tests?/requirements)\.txt$`)
	requirementLine = lazy.Regexp(`(?m)^\s*([^#\s].*)`)
	installRequires = lazy.Regexp(`install_requires\s*=\s*(?:\[\s*)?[^\s\[\]]`)
	// needsInstalling marks a project that cannot run from its sources alone.
	needsInstalling = lazy.Regexp(`\b(?:version[-_]file|write_to|pytest11|maturin|mesonpy|scikit[-_]build|cythonize)\b|dynamic\s*=.*"dependencies"`)
	hasPrograms     = lazy.Regexp(`\[project\.scripts\]|console_scripts`)
	testExtra       = lazy.Regexp(`(?s)extras_require.*?[\s"'(](tests?|testing|dev)["']?\s*[:=]`)
	ownVersion      = lazy.Regexp(`^(?:src/)?\w+/_*(?:init|version|about)_*\.py$`)
)

// requirementFiles returns those that the tests may need, the main one first.
func requirementFiles(t *tree) []string {
	files := immutable.Filter(t.all(), func(file string) bool { return strings.HasSuffix(file, ".txt") && requirementFile().MatchString(file) })
	return union(immutable.Filter(files, func(file string) bool { return file == "requirements.txt" }), files)
}

// pipRequirements returns pip's arguments for what the project and its tests depend on.
// They are empty if that is no more than pytest, the linters and coverage.
func pipRequirements(t *tree, project pyproject) string {
	table, lists := cmp.Or(project.Project, &projectTable{}), project.forTests(t)
	legacy := t.read("setup.py") + t.read("setup.cfg")
	lists.extras = union(lists.extras, captures(testExtra(), legacy))
	editable := len(table.Dependencies) > 0 || installRequires().MatchString(legacy) || needsInstalling().MatchString(t.read("pyproject.toml")+legacy) ||
		t.has(installablePython...) && t.mentions("importlib.metadata", t.matching(ownVersion())...)
	isRead := func(item string) bool { return slices.Contains(requirementFiles(t), strings.TrimPrefix(item, "-r")) }
	listed := slices.DeleteFunc(wrapperRequirements(t, project), isRead)
	wanted := slices.Concat(listed, captures(testExtra(), legacy))
	var files []string
	for _, file := range requirementFiles(t) {
		if lines := captures(requirementLine(), t.read(file)); len(lines) > 0 {
			files, wanted = append(files, "-r", file), append(wanted, lines...)
		}
	}
	var items requirements
	for _, name := range lists.extras {
		items = append(items, table.Extras[name]...)
	}
	for _, name := range lists.groups {
		items = append(items, project.Groups[name]...)
	}
	wanted = append(wanted, immutable.Map(items, scriptText)...)
	measuresCoverage := coverageOption().MatchString(t.read("pytest.ini") + t.read("pyproject.toml") + t.read("tox.ini") + t.read("setup.cfg"))
	if !editable && !measuresCoverage && !slices.ContainsFunc(wanted, isNeededToTest) {
		return ""
	}
	// The tests of a package often start its programs.
	editable = editable || hasPrograms().MatchString(t.read("pyproject.toml")+legacy) && (t.has("setup.py") || t.mentions("[build-system]", "pyproject.toml"))
	// Pip refuses to install anything without hashes together with a file that has them.
	if t.mentions("--hash=", immutable.Filter(files, func(arg string) bool { return arg != "-r" })...) {
		return shell.Join(files...) + " && " + pipInstall + " " + cmp.Or(lists.pipArgs(editable), "pip")
	}
	return words(shell.Join(files...), lists.pipArgs(editable), shell.Join(listed...), when(measuresCoverage, "pytest-cov"))
}

var (
	developmentTool = lazy.Regexp(`(?i)^(?:pytest|pytest-cov|coverage|tox|nox|ruff|black|isort|flake8|mypy|pylint|pyright|pre-commit|build|twine|wheel|pip|setuptools)$`)
	coverageOption  = lazy.Regexp(`addopts\s*=(?:.*\n[ \t]+)*.*--cov`)
)

func isNeededToTest(requirement string) bool {
	return !developmentTool().MatchString(requirementName().FindString(requirement))
}

// pipCommand first gets a pip that knows dependency groups, if there is one to install.
func pipCommand(args string) string {
	return when(args != "", sequence(when(strings.Contains(args, "--group "), pipInstall+" 'pip>=25.1'"), pipInstall+" "+args))
}

// mayFail is for installing linters, since a gate whose linter is missing is only left out.
func mayFail(command string) string { return when(command != "", "{ "+command+" || true; }") }

// linterRequirements returns pip's arguments for the gates' programs.
func linterRequirements(t *tree, project pyproject, gates []gate) string {
	var lists selection
	var names []string
	for _, program := range programsOf(gates) {
		list, declared := project.listsWith(program, lintLists...)
		if lists = lists.with(list); !declared || len(list.extras)+len(list.groups) == 0 {
			names = append(names, pinned(t, program))
		}
		names = union(names, pluginsOf(t, program))
	}
	return words(lists.pipArgs(false), shell.Join(names...))
}

// pluginsOf returns the plugins and type stubs that pre-commit or tox installs with a linter.
func pluginsOf(t *tree, program string) []string {
	var listed []string
	for _, hook := range readHooks(t) {
		if hook.ID == program {
			listed = append(listed, hook.Plugins...)
		}
	}
	for _, name := range toxEnvironments(t) {
		if strings.Contains(toxSetting(t, "testenv:"+name, "commands"), program) {
			listed = append(listed, strings.Fields(toxSetting(t, "testenv:"+name, "deps"))...)
		}
	}
	return immutable.Filter(listed, func(item string) bool {
		isPlugin := strings.HasPrefix(item, program+"-") || program == "mypy" && strings.HasPrefix(item, "types-")
		return isPlugin && plainRequirement().MatchString(item)
	})
}

func programsOf(gates []gate) []string {
	return union(immutable.Map(gates, func(g gate) string { return strings.Fields(g.tool)[0] }))
}

// declaresDependencies is for grep and for Go alike. It matches a list that is not empty on its first line.
const declaresDependencies = `(^dependencies|install_requires) *= *(\[ *)?([^][ ]|$)`

var declaresOnBase = lazy.Regexp(`(?m)` + strings.Replace(declaresDependencies, "[^][", `[^\]\[`, 1))

// printsOptional prints what the extras and groups of pyproject.toml require, apart from
// its arguments, the project itself, and what is only for some systems.
const printsOptional = `import sys, tomllib; t = tomllib.load(open("pyproject.toml", "rb")); p = t.get("project", {}); ` +
	`lists = [*p.get("optional-dependencies", {}).values(), *t.get("dependency-groups", {}).values()]; ` +
	`print(*(r.replace(" ", "") for r in sum(lists, []) if type(r) is str and r not in sys.argv and ";" not in r and r.split("[")[0] != p.get("name")))`

// addedOptional is a command that prints what a story has added to the extras and groups.
func addedOptional(project pyproject) string {
	var known []string
	for _, lists := range []map[string]requirements{project.Groups, cmp.Or(project.Project, &projectTable{}).Extras} {
		for _, list := range lists {
			known = union(known, immutable.Map([]any(list), scriptText))
		}
	}
	slices.Sort(known)
	return words("grep -Eqs 'optional-dependencies|dependency-groups' pyproject.toml && python3 -c", shell.Quote(printsOptional), shell.Join(known...))
}

// installOnceNeeded is the setup of a project without dependencies. It does nothing
// until a story declares the first one, unless pytest or a linter is missing.
func installOnceNeeded(t *tree, runner pythonRunner, gates []gate, linters string) string {
	isEmpty := func(file string) bool { return !requirementLine().MatchString(t.read(file)) }
	files := immutable.Filter([]string{"requirements.txt", "requirements-dev.txt"}, isEmpty)
	manifest := cmp.Or(t.first(installablePython...), "pyproject.toml")
	usesPytest := runner.name == pytest
	needs := joinPresent([]string{
		when(len(files) > 0, `grep -ls '^[^#[:space:]]' `+words(files...)+` | sed 's/^/-r /'`),
		when(!declaresOnBase().MatchString(t.read(manifest)), "grep -Eqs "+shell.Quote(declaresDependencies)+" "+manifest+" && echo ' -e .'"),
		when(t.has("pyproject.toml"), addedOptional(readPyproject(t))),
		when(usesPytest, "python3 -c 'import pytest' 2>/dev/null || echo pytest"),
		"true",
	}, "; ")
	install := sequence(makeVenv, words(pipInstall, "$needs", when(usesPytest, pytest)), mayFail(pipCommand(linters)))
	if linters != "" {
		// The user's pip fills it, since giving it one of its own takes seconds.
		apart := "python3 -m pip --python " + linterVenv + " install --quiet --disable-pip-version-check --retries 0 " + linters
		install += "; elif ! type " + words(programsOf(gates)...) + " >/dev/null 2>&1; then " +
			mayFail(sequence("python3 -m venv --without-pip "+linterVenv, "echo '*' > .venv/.gitignore", apart))
	}
	return "needs=$(" + needs + `) && if [ -n "$needs" ]; then ` + install + "; fi"
}

var plainRequirement = lazy.Regexp(`^(?:-r ?[\w./-]+|[A-Za-z][\w.-]*(?:\[[\w,-]+\])? *(?:[<>=!~][\w<>=!~.,* ]*)?(?:;[^{}$]*)?)$`)

// wrapperRequirements returns what tox, nox and Hatch would install for the tests,
// so that those can run without them.
func wrapperRequirements(t *tree, project pyproject) []string {
	listed := immutable.Map(strings.Split(toxSetting(t, "testenv", "deps"), "\n"), strings.TrimSpace)
	for _, c := range noxCalls(t, noxTestSession(t), "install") {
		listed = append(listed, operands(c.args, "-r", "-c", "-e", "--group")...)
	}
	for _, name := range []string{"default", "test", "hatch-test"} {
		env := project.Tool.Hatch.Envs[name]
		listed = slices.Concat(listed, env.Dependencies, env.Extra)
	}
	listed = immutable.Filter(listed, func(item string) bool { return item != pytest && plainRequirement().MatchString(item) })
	// Pip would take the space for a part of the file's name.
	return union(immutable.Map(listed, func(item string) string { return strings.Replace(item, "-r ", "-r", 1) }))
}

var (
	iniSection = lazy.Regexp(`(?m)^\[(.*)\][ \t]*$((?:\n(?:[^\[\n].*)?$)*)`)
	iniSetting = lazy.Regexp(`(?m)^(\w+)[ \t]*=(.*(?:\n(?:[ \t#].*)?$)*)`)
	toxValue   = lazy.Regexp(`\{[^{}\n]*(?:\{[^{}\n]*\}[^{}\n]*)*\}`)
)

// toxTables is tox's configuration in TOML.
type toxTables struct {
	Base map[string]any `toml:"env_run_base"`
	Env  map[string]map[string]any
}

// toxSetting returns a value as tox.ini has it, with a shell variable for each that tox puts in.
func toxSetting(t *tree, section, key string) string {
	tables := parsed(t, "tox.toml", func() toxTables {
		var settings struct{ Tool struct{ Tox toxTables } }
		t.readTOML("pyproject.toml", &settings)
		t.readTOML("tox.toml", &settings.Tool.Tox)
		return settings.Tool.Tox
	})
	table := tables.Env[strings.TrimPrefix(section, "testenv:")]
	if section == "testenv" {
		table = tables.Base
	}
	if items, ok := table[key].([]any); ok {
		// A command is a list of its arguments.
		return strings.Join(immutable.Map(items, func(item any) string { return strings.ReplaceAll(scriptText(item), "\n", " ") }), "\n")
	}
	for _, s := range iniSection().FindAllStringSubmatch(t.read("tox.ini"), -1) {
		for _, m := range iniSetting().FindAllStringSubmatch(when(s[1] == section, s[2]), -1) {
			if m[1] == key {
				known := strings.NewReplacer("{toxinidir}/", "", "{envpython}", "python", "{posargs}", "").Replace(m[2])
				return toxValue().ReplaceAllString(known, "$$VALUE")
			}
		}
	}
	return ""
}

var (
	noxSession   = lazy.Regexp(`(?m)^def (\w+)\((?s:.*?):\n((?:(?:[ \t].*)?\n)*)`)
	noxMethod    = lazy.Regexp(`session\.(run|install)\(([^()]*)`)
	pythonString = lazy.Regexp(`^\s*["']([^"']*)["']\s*$`)
)

func noxTestSession(t *tree) string {
	names := captures(noxSession(), t.read("noxfile.py"))
	return cmp.Or(immutable.Filter([]string{"tests", "test", "unit"}, func(name string) bool { return slices.Contains(names, name) })...)
}

// noxCalls returns the arguments with which a session calls run or install.
func noxCalls(t *tree, session, method string) []call {
	var calls []call
	for _, s := range noxSession().FindAllStringSubmatch(t.read("noxfile.py")+"\n", -1) {
		for _, m := range noxMethod().FindAllStringSubmatch(when(s[1] == session, s[2]), -1) {
			if args := pythonArgs(m[2]); m[1] == method && len(args) > 0 {
				calls = append(calls, call{dir: t.dir, args: args})
			}
		}
	}
	return calls
}

var pythonArg = lazy.Regexp(`(?:"[^"]*"|'[^']*'|[^,"'])+`)

// pythonArgs returns the arguments of a call that are strings, and a $ for each other.
func pythonArgs(source string) []string {
	var args []string
	for _, arg := range pythonArg().FindAllString(source, -1) {
		if strings.TrimSpace(arg) != "" {
			args = append(args, cmp.Or(words(captures(pythonString(), arg)...), "$"))
		}
	}
	return args
}

var requirementPath = lazy.Regexp(`(?m)^\s*(?:(?:-e|--editable)[\s=]*)?(?:file:)?(\.\./[^\s\[#;]+)`)

func (python) localPaths(t *tree) []string {
	paths := captures(tomlPath(), t.read("pyproject.toml")+"\n"+t.read("Pipfile"))
	for _, file := range requirementFiles(t) {
		paths = append(paths, captures(requirementPath(), t.read(file))...)
	}
	return paths
}

var (
	pythonProgram = lazy.Regexp(`^python[\d.]*$`)
	uvValuedFlags = []string{"--group", "--only-group", "--extra", "--with", "--python", "-p", "--package", "--from", "--spec", "--resolution", "--project", "--directory"}
)

func (python) unwrap(t *tree, args []string) ([]call, bool) {
	c, program := call{args: args}, path.Base(args[0])
	switch {
	case pythonProgram().MatchString(program), c.is("coverage run"):
		if module := slices.Index(args, "-m"); module > 0 {
			return t.runs(args[module+1:]...)
		}
		if script := slices.IndexFunc(args, func(arg string) bool { return path.Base(arg) == "manage.py" || arg == pytest }); script > 0 {
			return t.runs(args[script:]...)
		}
	case program == "poe" && len(args) > 1:
		calls := t.calls(taskScript(readPyproject(t).Tool.Poe.Tasks[args[1]], "poe "))
		return calls, len(calls) > 0
	case c.is("pdm run") && len(args) > 2 && readPyproject(t).Tool.PDM.Scripts[args[2]] != nil:
		return t.calls(taskScript(readPyproject(t).Tool.PDM.Scripts[args[2]], "pdm run ")), true
	case c.is("uv run"), c.is("poetry run"), c.is("pdm run"), c.is("pipenv run"), c.is("pipx run"):
		return t.runs(skipFlags(args[2:], uvValuedFlags...)...)
	case c.is("uvx"), c.is("uv pip"):
		return t.runs(skipFlags(args[1:], uvValuedFlags...)...)
	case program == "py.test":
		return t.runs(append([]string{pytest}, args[1:]...)...)
	case program == "tox":
		return toxCalls(t, flagItems(args, "-e"), flagItems(args, "-f"))
	case program == "nox":
		var calls []call
		for _, session := range flagItems(args, "-s", "--session", "-e") {
			calls = append(calls, noxCalls(t, session, "run")...)
		}
		return calls, len(calls) > 0
	}
	return nil, false
}

// taskScript returns what a task of Poe or PDM runs. A string in a list names
// another task, and gets the runner's command before it.
func taskScript(task any, runner string) string {
	switch task := task.(type) {
	case []any:
		return joinPresent(immutable.Map(task, func(item any) string {
			_, isName := item.(string)
			return when(isName, runner) + taskScript(item, runner)
		}), "\n")
	case map[string]any:
		return cmp.Or(
			strings.ReplaceAll(scriptText(task["cmd"]), "\n", " "), scriptText(task["shell"]), taskScript(task["sequence"], runner),
			taskScript(task["composite"], runner), when(task["ref"] != nil, runner+scriptText(task["ref"])),
		)
	}
	return scriptText(task)
}

var (
	toxSection = lazy.Regexp(`(?m)^\[(?:testenv:|(?:tool\.tox\.)?env\.)(.+)\]`)
	// toxCondition starts a line that is only for some environments.
	toxCondition = lazy.Regexp(`(?m)^[ \t]*[\w!,.$-]+: `)
)

// toxEnvironments returns the names of those with a section of their own.
func toxEnvironments(t *tree) []string {
	const limit = 50
	names := captures(toxSection(), t.read("tox.ini")+t.read("tox.toml")+t.read("pyproject.toml"))
	return names[:min(len(names), limit)]
}

// toxCalls returns what tox runs for some environments, or those with some factors.
// Where neither is known, those of its list are taken.
func toxCalls(t *tree, environments, factors []string) ([]call, bool) {
	for _, factor := range factors {
		environments = append(environments, immutable.Filter(toxEnvironments(t), func(name string) bool { return strings.Contains(name, factor) })...)
	}
	if len(environments) == 0 || strings.Contains(words(environments...), "$") {
		listed := toxSetting(t, "tox", "envlist") + toxSetting(t, "tox", "env_list")
		environments = append(strings.Fields(strings.ReplaceAll(listed, ",", " ")), "py")
	}
	environments = environments[:min(len(environments), maxVariants)]
	var scripts []string
	for _, name := range environments {
		scripts = append(scripts, cmp.Or(toxSetting(t, "testenv:"+name, "commands"), toxSetting(t, "testenv", "commands")))
	}
	calls := t.calls(toxCondition().ReplaceAllString(strings.Join(union(scripts), "\n"), ""))
	return calls, len(calls) > 0
}
