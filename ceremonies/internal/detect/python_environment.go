package detect

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/scrum-cli/scrum/internal/shell"
)

const (
	venvPython = ".venv/bin/python"
	pipInstall = venvPython + " -m pip install --quiet --disable-pip-version-check"
	// The system's packages are visible, so that large ones are not fetched
	// for each worktree. The folder ignores itself, or an agent would commit it.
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
// also for a program that a test starts in another folder. It is part of the
// command so that the command does the same in the user's own shell.
func ownCodeFirst(t *tree) string {
	return `PYTHONPATH="` + path.Join("$PWD", pythonRoot(t)) + `${PYTHONPATH:+:$PYTHONPATH}"`
}

// pythonRoot is the folder that the project's packages are imported from.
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
		upgrade, args = pipInstall+" 'pip>=25.1'", append(args, "--group "+shell.Quote(source.group))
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
