package scripts

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/sprints/config"
)

// project holds scripts, and product files that a careless search would take for scripts.
var project = map[string]string{
	"Makefile": "include rules.mk\nLINT = tools/lint.sh\ntest: main.c\n\t@$(MAKE) -C sub\n\t-./gate # ./unused.sh\n" +
		"\tfor d in $$(ls); do awk '{ n++ }' $$d/main.c; done\n",
	"sub/GNUmakefile": "", "vendor/x/Makefile": "test:\n\t./unused.sh\n",
	"rules.mk": "", "tools/lint.sh": "", "gate": "", "unused.sh": "", "main.c": "",

	"ci/all.sh":     "#!/bin/sh\r\n. \"$(dirname \"$0\")/common.sh\"\r\nfor c in checks/*.sh; do sh \"$c\"; done\r\n",
	"ci/common.sh":  "[ -f config.json ] && cd web && bash -e step.sh\n",
	"checks/one.sh": "", "web/step.sh": "", "config.json": "",

	"package.json": `{"scripts": {"test": "run-s unit:*", "pretest": "eslint .", "unit:a": "jest --config=cfg/jest.json", "start": "node unused.sh"}}`,
	".eslintrc":    "", "jest.config.js": "", "cfg/jest.json": "", ".npmrc": "", "vitest.config.ts": "",

	"src/check.sh": "", "app.sh": "", "tool.js": "", "tests/run.sh": "sh tests/a.sh", "tests/a.sh": "sh app.sh",
	"outer.sh": "sh src/check.sh; sh src/main.sh; sh app.sh; . internal/ci/step.sh", "src/main.sh": "", "internal/ci/step.sh": "",
	"my ci/gate": "", "suite.txt": "", "requirements.txt": "",
	"pytest.ini": "", "CMakeLists.txt": "", "tests/CMakeLists.txt": "", ".cargo/config.toml": "", "config.toml": "",
}

func find(t *testing.T, command string) Set {
	t.Helper()
	files := fstest.MapFS{}
	for name, content := range project {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	set, err := Find(config.Checks{{Name: "test", Command: command}}, Project{
		Files: files, Paths: slices.Sorted(maps.Keys(project)),
		IsTest: func(file string) bool { return strings.HasPrefix(file, "tests/") },
		Tested: func(file string) bool { return file == "app.sh" },
	})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestFind(t *testing.T) {
	for command, want := range map[string]string{
		"make test":                              "Makefile gate rules.mk sub/GNUmakefile tools/lint.sh",
		"CI=1 ./ci/all.sh":                       "checks/one.sh ci/all.sh ci/common.sh web/step.sh",
		"npm test":                               ".eslintrc .npmrc cfg/jest.json jest.config.js",
		"sh tests/run.sh":                        "tests/run.sh",
		"uv run python -m pytest":                "pytest.ini",
		"cmake -B b && ctest":                    "CMakeLists.txt tests/CMakeLists.txt",
		"cargo test":                             ".cargo/config.toml",
		"sh src/check.sh; sh app.sh":             "app.sh src/check.sh",
		"sh outer.sh":                            "internal/ci/step.sh outer.sh src/check.sh",
		"bash -eo pipefail +O extglob gate":      "gate",
		"sh <gate>log":                           "gate",
		`echo "step #1" && ./gate`:               "gate",
		"cc -c ./main.c":                         "",
		`FLAGS="-a b" ./gate`:                    "gate",
		`sh "my ci/gate"`:                        "my ci/gate",
		`echo "./app.sh is next"`:                "",
		`sh -ec 'cd web && sh step.sh'`:          "web/step.sh",
		`concurrently "sh gate" "jest -i"`:       "gate jest.config.js",
		"sh <<END\n./gate\nEND":                  "gate",
		`"${NODE:-node}" ./tool.js`:              "tool.js",
		`test "$(./gate)" = ok`:                  "gate",
		"while read t; do :; done <suite.txt":    "suite.txt",
		"for f in src/*.sh; do wc $f; done":      "",
		"if true; then ./gate":                   "gate",
		`run=(sh gate -v); "${run[@]}"`:          "gate",
		"sh <<<./gate":                           "gate",
		"cat gate | sh":                          "gate",
		"timeout 60 ./gate ./app.sh":             "gate",
		"./gate config.json main.c package.json": "config.json gate",
		"xargs -n1 sh <suite.txt":                "suite.txt",
		"pip install -r requirements.txt":        "",
		"python -m mod tool.js":                  "",
		"node --check tool.js":                   "",
		"cc main.c && shellcheck app.sh":         "",
	} {
		set := find(t, command)
		got := slices.DeleteFunc(slices.Sorted(maps.Keys(project)), func(file string) bool { return !set.Has(file) })
		if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", command, diff)
		}
	}
}

func TestFindInRecipes(t *testing.T) {
	for _, tt := range []struct{ file, text string }{
		{"Makefile", "test:\n\t@(cd web && ./gate)\n"},
		{"rules.mk", "test:\n\t+(cd web; sh gate) || exit 1\n"},
		{"Makefile", "define A\nDon't\nendef\ntest:\n\tweb/gate\ndefine B\nIt's\nendef\n"},
		{"justfile", "test:\n    {{justfile_directory()}}/web/gate\n"},
	} {
		never := func(string) bool { return false }
		set, err := Find(config.Checks{{Name: "test", Command: "just; make -f rules.mk"}}, Project{
			Files: fstest.MapFS{tt.file: {Data: []byte(tt.text)}}, Paths: []string{tt.file, "web/gate"}, IsTest: never, Tested: never,
		})
		if err != nil || !set.Has("web/gate") {
			t.Errorf("%q: the script was not found: %v", tt.text, err)
		}
	}
}

func TestGraft(t *testing.T) {
	set := find(t, "npm test")
	for name, tt := range map[string]struct{ file, onto, from, want string }{
		"entries go back, and dependencies stay": {"package.json",
			`{"z": 1, "scripts": {"test": "true"}, "dependencies": {"a": "2"}}`, "\ufeff" + `{"scripts": {"test": "jest"}, "dependencies": {}}`,
			`{"z": 1, "scripts": {"test": "jest"}, "dependencies": {"a": "2"}}`},
		"an entry that no check runs": {"package.json",
			`{"scripts": {"test": "jest", "start": "b"}}`, `{"scripts": {"start": "a", "test": "jest"}}`,
			`{"scripts": {"test": "jest", "start": "b"}}`},
		"new runner configuration": {"package.json", `{"a": 1, "jest": {"testMatch": []}}`, `{}`, `{"a": 1}`},
		"removed runner configuration": {"web/package.json",
			`{"name": "a"}`, `{"jest": {}}`, "{\"name\": \"a\",\n  \"jest\": {}}"},
		"a new package": {"b/package.json", `{"scripts": {"test": "x"}}`, "", `{"scripts": {"test": "x"}}`},
		"pytest's section": {"setup.cfg",
			"[tool:pytest]\naddopts = --co\n[options]\ninstall_requires = a\n", "[options]\n[tool:pytest]\naddopts =\n",
			"[options]\ninstall_requires = a\n\n[tool:pytest]\naddopts =\n"},
		"pytest's table": {"pyproject.toml",
			"[tool.pytest.ini_options]\naddopts = '--co'\n[project]\ndependencies = ['a']\n", "[project]\n[tool.pytest.ini_options]\naddopts = ''\n",
			"[project]\ndependencies = ['a']\n\n[tool]\n[tool.pytest]\n[tool.pytest.ini_options]\naddopts = ''\n"},
		"a dotted key": {"pyproject.toml",
			"tool.pytest.ini_options.addopts = '--co'\nproject.name = 'a'\n", "", "[project]\nname = 'a'\n\n[tool]\n"},
		"a plugin's table": {"pyproject.toml",
			"[tool.pytest-enabler.mypy]\naddopts = ''\n[tool.poetry]\n", "", "[tool]\n[tool.poetry]\n"},
		"only a comment":             {"pyproject.toml", "\ufeff[tool.ruff] # Why.\nfix=true", "[tool.ruff]\nfix = true\n", "\ufeff[tool.ruff] # Why.\nfix=true"},
		"a removed test target":      {"Cargo.toml", "", "[[test]]\nname = 'a'\n", "[[test]]\nname = 'a'\n"},
		"a manifest that breaks":     {"Cargo.toml", "[lints", "[lints]\n", "[lints]\n"},
		"a manifest that was broken": {"Cargo.toml", "[lints]\n", "[lints", "[lints]\n"},
		"only a dependency":          {"Cargo.toml", "[dependencies]\na = '1'\n", "[dependencies]\n", "[dependencies]\na = '1'\n"},
	} {
		got := set.Graft(tt.file, []byte(tt.onto), []byte(tt.from))
		if diff := cmp.Diff(tt.want, string(got)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func FuzzFindNamesOnlyFiles(f *testing.F) {
	f.Add("sh -c 'eval \"./gate $(cat <<E\n`x`\nE\n)\"' | cat")
	f.Fuzz(func(t *testing.T, command string) {
		for file := range find(t, command).named {
			if _, ok := project[file]; !ok {
				t.Errorf("%q is not in the project", file)
			}
		}
	})
}

func FuzzGraftKeepsJSONValid(f *testing.F) {
	f.Add(`{"scripts": {"test": "a"}, "jest": {}}`, `{"mocha": 1}`)
	f.Add(`{}`, `{"scripts": {"test": "a"}}`)
	f.Add(`{"\u006aest": 1}`, `["jest", 2]`)
	set := Set{entries: map[string]bool{"test": true}}
	f.Fuzz(func(t *testing.T, onto, from string) {
		got := set.Graft(packageJSON, []byte(onto), []byte(from))
		if strings.HasPrefix(onto, "{") && json.Valid([]byte(onto)) && !json.Valid(got) {
			t.Errorf("got %s", got)
		}
	})
}

func TestOnlyLists(t *testing.T) {
	const before = "add_library(calc add.c)\nOBJS = add.o\n"
	for after, want := range map[string]bool{
		"add_library(calc add.c src/mul.c)\nOBJS = add.o \\\n\tmul.o\n": true,
		"add_library(calc add.c mul.c)\nOBJS = add.o\n.IGNORE:\n":       false,
		"add_library(calc add.c tests/mul.c)\nOBJS = add.o\n":           false,
		"add_library(calc mul.c)\nOBJS = add.o\n":                       false,
		"add_library(calc add.c)\nOBJS = add.o --skip=src/mul.c\n":      false,
	} {
		if got := OnlyLists([]byte(before), []byte(after), []string{"src/mul.c"}, nil); got != want {
			t.Errorf("OnlyLists(%q) = %t", after, got)
		}
	}
}
