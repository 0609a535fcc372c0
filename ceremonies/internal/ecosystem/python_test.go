package ecosystem_test

import "testing"

const (
	rootFirst = `PYTHONPATH="$PWD${PYTHONPATH:+:$PYTHONPATH}" `
	srcFirst  = `PYTHONPATH="$PWD/src${PYTHONPATH:+:$PYTHONPATH}" `
	testCase  = "import unittest\n\nclass TestA(unittest.TestCase):\n    def test_a(self): pass\n"
)

func TestPythonRunners(t *testing.T) {
	pytest := summary{Name: "Python (pytest)", Test: rootFirst + "python3 -m pytest"}
	unittest := func(start string) summary {
		return summary{Name: "Python (unittest)", Test: rootFirst + "python3 -m unittest discover -s " + start}
	}
	checkDetections(t, []detection{
		{"plain functions", files{"test_a.py": "def test_a(): pass"}, pytest},
		{"configured", files{"pyproject.toml": "[tool.pytest.ini_options]\n", "tests/test_a.py": testCase}, pytest},
		{"no tests yet", files{"pyproject.toml": "[project]\ndependencies = []\n"}, pytest},
		{"src layout", files{"setup.py": "", "src/a/__init__.py": ""}, summary{Name: pytest.Name, Test: srcFirst + "python3 -m pytest"}},
		{"src is the package", files{"setup.py": "", "src/__init__.py": ""}, pytest},
		{"unittest in a folder", files{"tests/test_a.py": testCase}, unittest("tests")},
		{"unittest in a package", files{"tests/test_a.py": testCase, "tests/__init__.py": ""}, unittest(".")},
		{"beyond one discovery", files{"tests/a/test_a.py": testCase, "tests/b/test_b.py": testCase}, pytest},
		{"a name that unittest skips", files{"a_test.py": testCase}, pytest},
		{"django", files{"setup.py": "", "manage.py": "import django", "a/tests.py": testCase}, summary{Name: "Python (Django)", Test: rootFirst + "python3 manage.py test"}},
		{"a stray test", files{"tools/test_a.py": testCase}, summary{}},
	})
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
	active := summary{Name: "Python (pytest)", Test: rootFirst + "python3 -m pytest"}
	checkDetections(t, []detection{
		{"uv with a group", files{"uv.lock": "", "pyproject.toml": group}, uv(" --locked --group qa", "")},
		{"uv with an extra", files{"uv.lock": "", "pyproject.toml": extra}, uv(" --locked --extra test", "")},
		{"uv workspace", files{"uv.lock": "", "pyproject.toml": "[tool.uv.workspace]\n"}, uv(" --locked --all-packages", " --with pytest")},
		{"uv without a lock", files{"pyproject.toml": project + "[tool.uv]\ndev-dependencies = [\"pytest\"]\n"}, uv("", "")},
		{"requirements", files{"requirements.txt": "flask\n", "requirements-dev.txt": "faker\n"}, venv("-r requirements.txt -r requirements-dev.txt pytest")},
		{"requirements in UTF-16", files{"requirements.txt": "\xff\xfe#\x00\r\x00\n\x00"}, active},
		{"extra", files{"pyproject.toml": extra}, venv("-e '.[test]' pytest")},
		{"group", files{"pyproject.toml": group}, venv("'pip>=25.1' && " + pip + "-e . --group qa pytest")},
		{"a pinned version is no key", files{"pyproject.toml": "[project]\ndependencies = [\n  \"requests==2.32.3\",\n]\n"}, venv("-e . pytest")},
		{"pytest is pinned", files{"uv.lock": "", "pyproject.toml": "[dependency-groups]\nqa = [\n  {include-group = 'a'},\n  \"pytest==8.3.5\",\n]\n"}, uv(" --locked --group qa", "")},
		{"several lists with pytest", files{"pyproject.toml": extra + "all = ['pytest', 'torch']\n"}, venv("-e '.[test]' pytest")},
		{"setup.py", files{"setup.py": `setup(install_requires=["flask"])`}, venv("-e . pytest")},
		{"setup.py without dependencies", files{"setup.py": "setup(install_requires=[ ])"}, active},
		{"poetry", files{"pyproject.toml": project, "poetry.lock": ""}, active},
	})
}
