package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	extrasTable = "project.optional-dependencies"
	groupsTable = "dependency-groups"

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
	requiresPytest  = regexp.MustCompile(`["']pytest\b`)
	installRequires = regexp.MustCompile(`install_requires\s*=\s*(?:\[\s*)?[^\s\[\]]`)
)

// pythonEnvironment says where the tests run: in uv's environment, in one of
// the worktree's own where pip can fill it, and else in the user's active one.
func pythonEnvironment(t *tree, runner pythonRunner) toolchain {
	project := scanTOML(t.read("pyproject.toml"))
	if t.has("uv.lock") || project.hasTable("tool.uv") && project.hasTable("project") {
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

func uvEnvironment(t *tree, project outline, runner pythonRunner) toolchain {
	var locked, scope, selection, with string
	if t.has("uv.lock") {
		locked = "--locked"
	}
	if project.hasTable("tool.uv.workspace") {
		scope = "--all-packages"
	}
	switch source := pytestSource(project); {
	case source.table == extrasTable:
		selection = "--extra " + source.key
	case source.table == groupsTable:
		selection = "--group " + source.key
	case source.table == "" && runner == pytest:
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
func pipCommands(t *tree, project outline, runner pythonRunner) string {
	var args []string
	for _, file := range requirementFiles {
		if requirementLine.MatchString(t.read(file)) {
			args = append(args, "-r "+file)
		}
	}
	source := pytestSource(project)
	if strings.ContainsAny(project.value("project", "dependencies"), `"'`) || installRequires.MatchString(t.read("setup.py")+t.read("setup.cfg")) {
		target := "."
		if source.table == extrasTable {
			target += "[" + source.key + "]"
		}
		args = append(args, "-e "+quote(target))
	}
	if len(args) == 0 {
		return ""
	}
	var upgrade string
	if source.table == groupsTable {
		upgrade, args = pipInstall+" 'pip>=25.1'", append(args, "--group "+source.key)
	}
	if runner == pytest {
		args = append(args, "pytest")
	}
	return sequence(upgrade, pipInstall+" "+words(args...))
}

// pytestSource returns the list of dependencies that holds pytest, and so the
// rest of what the tests need.
func pytestSource(project outline) entry {
	for _, e := range project {
		isList := slices.Contains([]string{extrasTable, groupsTable}, e.table) ||
			e.table == "project" && e.key == "dependencies" || e.table == "tool.uv" && e.key == "dev-dependencies"
		if isList && requiresPytest.MatchString(e.value) {
			return e
		}
	}
	return entry{}
}
