package detect

import (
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
	var level evidence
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
	found.evidence, found.tests = level, pythonTests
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

// discoveryStart returns the one folder from which unittest finds all the
// tests. It descends only into packages, and passes over the rest in silence.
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
