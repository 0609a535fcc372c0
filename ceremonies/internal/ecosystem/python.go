package ecosystem

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/shell"
)

// sampledTests is how many test files are read to tell unittest from pytest.
const sampledTests = 8

var (
	pythonTestFile = regexp.MustCompile(`(?:^|/)(?:test_[^/]*|[^/]*_test|tests?)\.py$`)
	topTestFile    = regexp.MustCompile(`^(?:tests?/|[^/]*$)`)
	pytestStyle    = regexp.MustCompile(`(?m)^(?:(?:import|from) pytest|(?:async )?def test|class Test\w*(?:\(\))?:)`)

	pythonManifests = []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "pytest.ini", "tox.ini"}
	pytestFiles     = []string{"pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py", "test/conftest.py"}
)

func python(t *tree) toolchain {
	manifest, tests := t.has(pythonManifests...), t.matching(pythonTestFile)
	var level confidence
	switch {
	case manifest && len(tests) > 0:
		level = native
	case manifest:
		level = declared
	case slices.ContainsFunc(tests, topTestFile.MatchString):
		level = scripted
	default:
		return toolchain{}
	}
	found := pythonEnvironment(t, runnerOf(t, tests))
	found.confidence, found.tests = level, pythonTests
	return found
}

// pythonRunner is a test runner, and the interpreter's arguments that start it.
type pythonRunner struct{ name, args string }

var pytest = pythonRunner{"pytest", "-m pytest"}

// runnerOf falls back on pytest, which runs every style of test.
func runnerOf(t *tree, tests []string) pythonRunner {
	namesPytest := func(file string) bool { return strings.Contains(t.read(file), "pytest") }
	needsPytest := func(file string) bool { return pytestStyle.MatchString(t.read(file)) }
	switch {
	case t.has(pytestFiles...),
		slices.ContainsFunc(union(pythonManifests, requirementFiles), namesPytest),
		slices.ContainsFunc(tests[:min(len(tests), sampledTests)], needsPytest):
		return pytest
	case strings.Contains(t.read("manage.py"), "django"):
		return pythonRunner{"Django", "manage.py test"}
	}
	start, ok := discoveryStart(t, tests)
	if !ok {
		return pytest
	}
	return pythonRunner{"unittest", "-m unittest discover -s " + shell.Quote(start)}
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

const (
	venvPython = ".venv/bin/python"
	pipInstall = venvPython + " -m pip install --quiet --disable-pip-version-check"
	// The system's packages are visible, so that large ones are not fetched
	// for each worktree. The directory ignores itself, or an agent would commit it.
	makeVenv = "python3 -m venv --system-site-packages .venv && echo '*' > .venv/.gitignore"
)

var (
	requirementFiles = []string{
		"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt",
		"requirements-test.txt", "requirements_test.txt", "test-requirements.txt",
		"requirements/dev.txt", "requirements/test.txt", "tests/requirements.txt",
	}
	installablePython = []string{"pyproject.toml", "setup.py", "setup.cfg"}
	// pythonKeep is what installing makes, so that setup need not run for every job.
	pythonKeep = []string{".venv", "*.egg-info"}
	// managedElsewhere marks an environment that pip cannot reproduce.
	managedElsewhere = []string{"poetry.lock", "Pipfile", "pdm.lock", "pixi.lock", "environment.yml", "environment.yaml"}

	requirementLine = regexp.MustCompile(`(?m)^\s*[^#\s]`)
	requiresPytest  = regexp.MustCompile(`^pytest\b`)
	installRequires = regexp.MustCompile(`install_requires\s*=\s*(?:\[\s*)?[^\s\[\]]`)
)

// pyproject is what detection reads of pyproject.toml. A table that is missing is nil.
type pyproject struct {
	Project *projectTable
	Groups  map[string]requirements `toml:"dependency-groups"`
	Tool    struct{ UV *uvTable }
}

type projectTable struct {
	Dependencies requirements
	Extras       map[string]requirements `toml:"optional-dependencies"`
}

type uvTable struct {
	Workspace       *struct{}
	DevDependencies requirements `toml:"dev-dependencies"`
}

// requirements are strings, and in a group also tables that include another group.
type requirements []any

// pythonEnvironment says where the tests run: in uv's environment, in one of
// the worktree's own where pip can fill it, and else in the user's active one.
func pythonEnvironment(t *tree, runner pythonRunner) toolchain {
	var project pyproject
	t.readTOML("pyproject.toml", &project)
	if t.has("uv.lock") || project.Tool.UV != nil && project.Project != nil {
		return uvEnvironment(t, project, runner)
	}
	found := toolchain{name: "Python (" + runner.name + ")"}
	interpreter := "python3"
	if install := pipCommands(t, project, runner); install != "" && !t.has(managedElsewhere...) {
		interpreter, found.setup, found.keep = venvPython, sequence(makeVenv, install), pythonKeep
	}
	found.test = words(ownCodeFirst(t), interpreter, runner.args)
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

func uvEnvironment(t *tree, project pyproject, runner pythonRunner) toolchain {
	var locked, scope, selection, with string
	if t.has("uv.lock") {
		locked = "--locked"
	}
	if uv := project.Tool.UV; uv != nil && uv.Workspace != nil {
		scope = "--all-packages"
	}
	switch source := project.pytestSource(); {
	case source.extra != "":
		selection = "--extra " + shell.Quote(source.extra)
	case source.group != "":
		selection = "--group " + shell.Quote(source.group)
	case !source.byDefault && runner == pytest:
		with = "--with pytest"
	}
	return toolchain{
		name:  "Python (uv)",
		setup: words("uv sync", locked, scope, selection),
		test:  words(ownCodeFirst(t), "uv run", locked, scope, selection, with, "python", runner.args),
		keep:  pythonKeep,
	}
}

// pipCommands installs the project's dependencies and its tests', and is
// empty where it has none.
func pipCommands(t *tree, project pyproject, runner pythonRunner) string {
	var args []string
	for _, file := range requirementFiles {
		if requirementLine.MatchString(t.read(file)) {
			args = append(args, "-r "+file)
		}
	}
	source := project.pytestSource()
	if project.Project != nil && len(project.Project.Dependencies) > 0 || installRequires.MatchString(t.read("setup.py")+t.read("setup.cfg")) {
		target := "."
		if source.extra != "" {
			target += "[" + source.extra + "]"
		}
		args = append(args, "-e "+shell.Quote(target))
	}
	if len(args) == 0 {
		return ""
	}
	var upgrade string
	if source.group != "" {
		upgrade = pipInstall + " 'pip>=25.1'"
		args = append(args, "--group "+shell.Quote(source.group))
	}
	if runner == pytest {
		args = append(args, "pytest")
	}
	return sequence(upgrade, pipInstall+" "+words(args...))
}

// pytestSource is the list of dependencies that holds pytest, and so the rest
// of what the tests need. At most one field is set.
type pytestSource struct {
	byDefault    bool
	extra, group string
}

func (p pyproject) pytestSource() pytestSource {
	project := cmp.Or(p.Project, &projectTable{})
	if project.Dependencies.havePytest() {
		return pytestSource{byDefault: true}
	}
	if extra := listWithPytest(project.Extras); extra != "" {
		return pytestSource{extra: extra}
	}
	if group := listWithPytest(p.Groups); group != "" {
		return pytestSource{group: group}
	}
	return pytestSource{byDefault: p.Tool.UV != nil && p.Tool.UV.DevDependencies.havePytest()}
}

// listWithPytest prefers the usual names, since a list such as "all" installs far more.
func listWithPytest(lists map[string]requirements) string {
	for _, name := range append([]string{"test", "tests", "dev"}, slices.Sorted(maps.Keys(lists))...) {
		if lists[name].havePytest() {
			return name
		}
	}
	return ""
}

func (r requirements) havePytest() bool {
	return slices.ContainsFunc(r, func(item any) bool {
		requirement, _ := item.(string)
		return requiresPytest.MatchString(requirement)
	})
}
