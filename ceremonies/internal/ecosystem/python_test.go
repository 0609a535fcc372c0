package ecosystem_test

import (
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/sprints/config"
)

const (
	rootFirst = `PYTHONPATH="$PWD${PYTHONPATH:+:$PYTHONPATH}" `
	srcFirst  = `PYTHONPATH="$PWD/src${PYTHONPATH:+:$PYTHONPATH}" `
	venvFirst = `PATH="$PWD/.venv/bin:$PATH" `
	testCase  = "import unittest\n\nclass TestA(unittest.TestCase):\n    def test_a(self): pass\n"
)

func TestPythonRunners(t *testing.T) {
	const pytest, unittest = rootFirst + venvFirst + "python3 -m pytest", rootFirst + venvFirst + "python3 -m unittest discover -s "
	for _, tc := range []struct {
		name  string
		files files
		want  string
	}{
		{"plain functions", files{"test_a.py": "def test_a(): pass"}, pytest},
		{"configured", files{"pyproject.toml": "[tool.pytest.ini_options]\n", "tests/test_a.py": testCase}, pytest},
		{"in CI", files{ci: workflow("python -m pytest"), "tests/test_a.py": testCase}, pytest},
		{"no tests yet", files{"pyproject.toml": "[project]\ndependencies = []\n"}, pytest},
		{"src layout", files{"setup.py": "", "src/a/__init__.py": ""}, srcFirst + venvFirst + "python3 -m pytest"},
		{"src is the package", files{"setup.py": "", "src/__init__.py": ""}, pytest},
		{"unittest in a folder", files{"tests/test_a.py": testCase}, unittest + "tests"},
		{"unittest in a package", files{"tests/test_a.py": testCase, "tests/__init__.py": ""}, unittest + "."},
		{"beyond one discovery", files{"tests/a/test_a.py": testCase, "tests/b/test_b.py": testCase}, pytest},
		{"a name that unittest skips", files{"a_test.py": testCase}, pytest},
		{"django", files{"setup.py": "", "manage.py": "import django", "a/tests.py": testCase}, rootFirst + venvFirst + "python3 manage.py test"},
		{"a stray test", files{"tools/test_a.py": testCase}, ""},
		{"example", files{"conftest.py": "", "test_a.py": "", "examples/x/test_a.py": ""}, pytest + " --ignore=examples"},
		{"project below", files{"setup.py": "", "test_a.py": "def test_a()", "b/setup.py": "", "b/test_a.py": "def test_a()"}, "(" + pytest + " --ignore=b) && (cd b && " + pytest + ")"},
		{"project in the test paths", files{"setup.cfg": "", "pytest.ini": "testpaths = b/tests\n", "b/setup.py": "", "b/tests/test_a.py": ""}, pytest},
		{"tox has a runner of its own", files{"tox.ini": "[testenv]\ncommands = python runtests.py {posargs}\n"}, "tox -e py"},
		{"so has nox", files{"noxfile.py": "def tests(session):\n    session.run('python', 'run.py')\n"}, "nox -s tests"},
		{"tox only wraps", files{"tox.ini": "[testenv]\ncommands =\n  {envpython} -m unittest\n", "test_a.py": testCase}, unittest + "."},
	} {
		project, _ := ecosystem.Find(mapFS(tc.files))
		if got, _ := project.Checks.Named(config.TestCheck); got.Command != tc.want {
			t.Errorf("%s:\n got %s\nwant %s", tc.name, got.Command, tc.want)
		}
	}
}

func TestPythonEnvironments(t *testing.T) {
	const (
		project = "[project]\ndependencies = [\n  # web\n  \"flask[async]>=3\",\n]\n"
		extra   = project + "[project.optional-dependencies]\ndocs = [\"sphinx\"]\ntest = [\n  \"pytest>=8\",\n]\n"
		group   = project + "[dependency-groups]\nqa = ['pytest']\n"
		pip     = ".venv/bin/python -m pip install --quiet --disable-pip-version-check "
	)
	venv := func(install string) summary {
		return summary{
			Name: "Python (pytest)", Test: rootFirst + ".venv/bin/python -m pytest", Keep: ".venv *.egg-info",
			Setup: "python3 -m venv --system-site-packages .venv && echo '*' > .venv/.gitignore && " + pip + install,
		}
	}
	uv := func(flags, with string) summary {
		return summary{Name: "Python (uv)", Setup: "uv sync" + flags, Test: rootFirst + "uv run" + flags + with + " python -m pytest", Keep: ".venv *.egg-info"}
	}
	managed := func(name, setup string) summary {
		return summary{Name: "Python (" + name + ")", Setup: setup, Test: rootFirst + ".venv/bin/python -m pytest", Keep: ".venv *.egg-info"}
	}
	const poetry = "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"
	checkDetections(t, []detection{
		{"uv with a group", files{"uv.lock": "", "pyproject.toml": group}, uv(" --locked --group qa", "")},
		{"uv with an extra", files{"uv.lock": "", "pyproject.toml": extra}, uv(" --locked --extra test", "")},
		{"uv workspace", files{"uv.lock": "", "pyproject.toml": "[tool.uv.workspace]\n"}, uv(" --locked --all-packages", " --with pytest")},
		{"uv without a lock", files{"pyproject.toml": project + "[tool.uv]\ndev-dependencies = [\"pytest\"]\n"}, uv("", "")},
		{"requirements", files{"requirements.txt": "flask\n", "requirements-dev.txt": "faker\n"}, venv("-r requirements.txt -r requirements-dev.txt pytest")},
		{"extra", files{"pyproject.toml": extra}, venv("-e '.[test]' pytest")},
		{"group", files{"pyproject.toml": group}, venv("'pip>=25.1' && " + pip + "-e . --group qa pytest")},
		{"a pinned version is no key", files{"pyproject.toml": "[project]\ndependencies = [\n  \"requests==2.32.3\",\n]\n"}, venv("-e . pytest")},
		{"pytest is pinned", files{"uv.lock": "", "pyproject.toml": "[dependency-groups]\nqa = [\n  {include-group = 'a'},\n  \"pytest==8.3.5\",\n]\n"}, uv(" --locked --group qa", "")},
		{"several lists with pytest", files{"pyproject.toml": extra + "all = ['pytest', 'torch']\n"}, venv("-e '.[test]' pytest")},
		{"setup.py", files{"setup.py": `setup(install_requires=["flask"])`}, venv("-e . pytest")},
		{"extra of setup.py", files{"setup.py": `setup(extras_require={"tests": ["mock"]})`}, venv("-e '.[tests]' pytest")},
		{"only the tests have dependencies", files{"pyproject.toml": "[project.optional-dependencies]\ntest = ['hypothesis']\n"}, venv("-e '.[test]' pytest")},
		{"an extra that CI installs", files{"pyproject.toml": extra + "ssl = ['a']\n", ci: workflow("pip install '.[ssl,docs]'")}, venv("-e '.[test,ssl]' pytest")},
		{"tox", files{"setup.py": "", "tox.ini": "[testenv]\ndeps =\n  pytest\n  mock>=4\n  py38: old\n  -r {toxinidir}/ci.txt\n"}, venv("'mock>=4' -rci.txt pytest")},
		{"tox in TOML", files{"pyproject.toml": "[tool.tox.env_run_base]\ndeps = ['mock']\n"}, venv("mock pytest")},
		{"nox", files{"noxfile.py": "def tests(s):\n    session.install('-e', '.', 'mock', *MORE)\n    session.run('pytest')\n"}, venv("mock pytest")},
		{"hatch", files{"pyproject.toml": "[tool.hatch.envs.hatch-test]\nextra-dependencies = ['mock']\n"}, venv("mock pytest")},
		{"a linter", files{"requirements.txt": "flask\n", "ruff.toml": ""}, venv("-r requirements.txt pytest && { " + pip + "ruff || true; }")},
		{"a linter's plugins", files{
			"requirements.txt": "flask\n", "tox.ini": "[flake8]\n[testenv:style]\ndeps =\n flake8\n flake8-bugbear\ncommands = flake8\n",
		}, venv("-r requirements.txt pytest && { " + pip + "flake8 flake8-bugbear || true; }")},
		{"a package with a program", files{"requirements.txt": "click\n", "pyproject.toml": "[build-system]\n[project.scripts]\n"}, venv("-r requirements.txt -e . pytest")},
		{"hashes", files{"requirements.txt": "flask==3 --hash=sha256:a\n"}, venv("-r requirements.txt && " + pip + "pip pytest")},
		{"coverage is always on", files{"pytest.ini": "[pytest]\naddopts =\n  -q\n  --cov=a\n"}, venv("pytest-cov pytest")},
		{"poetry", files{"pyproject.toml": project, "poetry.lock": ""}, managed("Poetry", poetry)},
		{"poetry's optional group", files{"pyproject.toml": "[tool.poetry.group.test]\noptional = true\n"}, managed("Poetry", poetry+" --with test")},
		{"pdm", files{"pyproject.toml": extra, "pdm.lock": ""}, managed("PDM", "PDM_IGNORE_ACTIVE_VENV=true PDM_USE_VENV=true PDM_VENV_IN_PROJECT=true pdm sync --group test")},
		{"pipenv", files{"Pipfile": "", "Pipfile.lock": ""}, managed("Pipenv", "PIPENV_IGNORE_VIRTUALENVS=1 PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev")},
		{"conda", files{"pyproject.toml": project, "environment.yml": ""}, summary{Name: "Python (pytest)", Test: rootFirst + "python3 -m pytest"}},
	})
}

func TestPythonGates(t *testing.T) {
	const found = `PATH="$PWD/.venv/bin:$PWD/.venv/linters/bin:$PATH" `
	const hooks = "repos:\n- rev: v0.9.1\n  hooks: [{id: ruff, args: [--fix]}, {id: ruff-format}]\n- hooks: [{id: mypy, stages: [manual]}]\n"
	checkExtras(t, []extras{
		{name: "configured", files: files{"pyproject.toml": "[tool.black]\n[tool.mypy]\n", ".flake8": "", "app/__init__.py": ""}, gates: []string{
			"format: " + found + "black --check .", "lint: " + found + "flake8 --extend-exclude=.venv", "typecheck: " + found + "mypy app",
		}},
		{name: "mypy knows its files", files: files{"pyproject.toml": "[tool.mypy]\nstrict = true\nfiles = ['a']\n"}, gates: []string{"typecheck: " + found + "mypy"}},
		{
			name:  "through tox",
			files: files{"tox.ini": "[testenv:types]\ncommands = mypy --strict src {posargs}\n", ci: workflow("tox -e types")},
			gates: []string{"typecheck: " + found + "mypy --strict src"},
		},
		{
			name:  "through tox's factors",
			files: files{"tox.ini": "[testenv:lint-{a,b}]\ncommands =\n  a: mypy src\n  b: mypy tests\n", ci: workflow("tox -f lint")},
			gates: []string{"typecheck: " + found + "mypy src", "typecheck-mypy: " + found + "mypy tests"},
		},
		{name: "hooks", files: files{"pyproject.toml": "", "uv.lock": "", ".pre-commit-config.yaml": hooks}, gates: []string{
			"format: uv run --locked --with ruff==0.9.1 ruff format --check .", "lint: uv run --locked --with ruff==0.9.1 ruff check --no-fix .",
		}},
		{name: "in a group", files: files{"pyproject.toml": "[dependency-groups]\ntyping = ['pyright']\n[tool.pyright]\n", "uv.lock": ""}, gates: []string{
			"typecheck: uv run --locked --group typing pyright",
		}},
	})
}
