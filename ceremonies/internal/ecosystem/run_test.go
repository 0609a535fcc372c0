package ecosystem_test

import (
	"archive/zip"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestMain(m *testing.M) {
	gittest.Main(m, "go", "gofmt", "node", "npm", "make", "python3", "cargo", "rustc", "rustdoc", "cc", "as", "ld", "deno")
}

const offline = "offline=true\nupdate-notifier=false\n"

func nodeTest(module string) string {
	return `require("node:assert").equal(require("` + module + `"), 42)`
}

func pythonTest(module string) string {
	return "import unittest, " + module + "\nclass A(unittest.TestCase):\n    def test(self): assert " + module + ".answer == 42\n"
}

// needs starts the tool, since one that a version manager installed may not run without the user's HOME.
func needs(t *testing.T, tool string) {
	t.Helper()
	flag := "--version"
	if tool == "go" {
		flag = "version"
	}
	if err := exec.CommandContext(t.Context(), tool, flag).Run(); err != nil {
		t.Skip(err)
	}
}

func TestDetectedCommandsRun(t *testing.T) {
	const (
		answer = "package main\n\nconst answer = 42\n\nfunc main() {}\n"
		goTest = "package main\n\nimport \"testing\"\n\nfunc TestAnswer(t *testing.T) {\n\tif answer != 42 {\n\t\tt.Fail()\n\t}\n}\n"
	)
	for i, tc := range []struct {
		name, tool string
		files      files
		// code is the file whose 42 the tests depend on.
		code string
	}{
		{"main package named as its folder", "go", files{
			"go.mod": "module example.com/app\n", "app/main.go": answer, "app/main_test.go": goTest,
		}, "app/main.go"},
		{"go workspace", "go", files{
			"go.work": "go 1.22\nuse ./a\nuse ./b\n", "a/go.mod": "module a\n", "a/a.go": "package a\n",
			"b/go.mod": "module b\ngo 1.22\n", "b/main.go": answer, "b/main_test.go": goTest,
		}, "b/main.go"},
		{"npm with a dependency and no lock", "npm", files{
			"package.json":     `{"scripts": {"test": "node --test"}, "dependencies": {"answer": "file:lib"}}`,
			"lib/package.json": `{"name": "answer", "version": "1.0.0"}`,
			"lib/index.js":     "module.exports = 42",
			"a.test.js":        nodeTest("answer"),
			".npmrc":           offline,
			".gitignore":       "node_modules\n",
		}, "lib/index.js"},
		{"two projects below the top", "npm", files{
			"api/go.mod": "module api\n", "api/main.go": answer, "api/main_test.go": goTest,
			"web/package.json": `{"scripts": {"test": "node --test"}}`, "web/a.js": "module.exports = 42", "web/a.test.js": nodeTest("./a.js"),
		}, "web/a.js"},
		{"npm workspace with no script at its root", "npm", files{
			"package.json": `{"workspaces": ["p/*"]}`, ".npmrc": offline, ".gitignore": "node_modules\n",
			"p/a/package.json": `{"name": "a", "version": "1.0.0"}`, "p/a/index.js": "module.exports = 42",
			"p/b/package.json": `{"name": "b", "scripts": {"test": "node --test"}}`, "p/b/b.test.js": nodeTest("a"),
		}, "p/a/index.js"},
		{"build tag", "go", files{
			"go.mod": "module a\n", "main.go": answer, "main_test.go": "//go:build slow\n\n" + goTest, ci: workflow("go test -tags slow ./..."),
		}, "main.go"},
		{"python without dependencies", "python3", files{
			".gitignore": "__pycache__\n", "pyproject.toml": "[project]\ndependencies = []\n", "a.py": "answer = 42", "test_a.py": pythonTest("a"),
		}, "a.py"},
		{"cargo feature", "cargo", files{
			"Cargo.toml": "[package]\nname = 'a'\nversion = '1.0.0'\nedition = '2021'\n[features]\nmore = []\n", ".gitignore": "target\nCargo.lock\n",
			"src/lib.rs": "pub const A: u8 = 42;", "tests/a.rs": "#![cfg(feature = \"more\")]\n#[test]\nfn a() { assert_eq!(a::A, 42) }",
		}, "src/lib.rs"},
		{"deno", "deno", files{
			"deno.json": "{}", "a.ts": "export const a: number = 42", "a_test.ts": `import {a} from "./a.ts"; Deno.test("a", () => { if (a != 42) throw a })`,
		}, "a.ts"},
		{"make with a folder named test", "make", files{
			"Makefile": "test:\n\tsh test/run.sh\n", "test/run.sh": "grep -qx 42 answer.txt", "answer.txt": "42",
		}, "answer.txt"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			gittest.Sample(t, i, 6)
			t.Parallel()
			needs(t, tc.tool)
			repo := gittest.New(t, tc.files)
			project, _ := ecosystem.Find(repo.Files(t.Context(), gitops.Hash(repo.Git("rev-parse", "HEAD"))))
			if step, output := firstFailure(t, repo.Root, project); step != "" {
				t.Fatalf("%s failed on working code:\n%s", step, output)
			}
			if left := repo.Git("status", "--porcelain"); left != "" {
				t.Errorf("the commands left files behind:\n%s", left)
			}
			gittest.Write(t, repo.Root, files{tc.code: strings.Replace(tc.files[tc.code], "42", "142", 1)})
			if step, output := firstFailure(t, repo.Root, project); step != "test" {
				t.Errorf("on broken code, %q failed instead of the tests:\n%s", step, output)
			}
		})
	}
}

// wheel returns a Python package with one module, which pip installs without building it.
func wheel(t *testing.T) string {
	t.Helper()
	var archive strings.Builder
	writer := zip.NewWriter(&archive)
	err := writer.AddFS(mapFS(files{
		"pad.py":                   "answer = 42",
		"pad-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: pad\nVersion: 1\n",
		"pad-1.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"pad-1.dist-info/RECORD":   "",
	}))
	if err = errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

func TestStoryAddsTheFirstDependency(t *testing.T) {
	const script = `{"scripts": {"test": "node --test"}`
	const docs = "[dependency-groups]\ndocs = ['./absent.whl']\n"
	for i, tc := range []struct {
		tool, installed string
		base, story     files
	}{
		{"npm", "node_modules", files{"package.json": script + "}", "a.test.js": "", ".npmrc": offline}, files{
			"package.json": script + `, "dependencies": {"pad": "file:pad"}}`, "a.test.js": nodeTest("pad"),
			"pad/package.json": `{"name": "pad", "version": "1.0.0"}`, "pad/index.js": "module.exports = 42",
		}},
		{"python3", ".venv", files{"pyproject.toml": "[project]\ndependencies = [ ]\n", "requirements.txt": "# none\n", "test_a.py": testCase}, files{
			"requirements.txt": "--no-index\n./pad-1-py3-none-any.whl\n", "pad-1-py3-none-any.whl": wheel(t), "test_a.py": pythonTest("pad"),
		}},
		{"python3", ".venv", files{"pyproject.toml": docs, "test_a.py": testCase}, files{
			"pyproject.toml": docs + "test = ['./pad-1-py3-none-any.whl']\n", "pad-1-py3-none-any.whl": wheel(t), "test_a.py": pythonTest("pad"),
		}},
	} {
		t.Run(tc.tool, func(t *testing.T) {
			gittest.Sample(t, i, 3)
			t.Parallel()
			needs(t, tc.tool)
			dir := t.TempDir()
			project, _ := ecosystem.Find(mapFS(tc.base))
			for _, stage := range []files{tc.base, tc.story} {
				if _, err := os.Stat(filepath.Join(dir, tc.installed)); err == nil {
					t.Errorf("%s was made with nothing to install", tc.installed)
				}
				gittest.Write(t, dir, stage)
				if step, output := firstFailure(t, dir, project); step != "" {
					t.Fatalf("%s failed:\n%s", step, output)
				}
			}
			if _, err := os.Stat(filepath.Join(dir, "package-lock.json")); err == nil {
				t.Error("the setup wrote a lock file")
			}
		})
	}
}

func TestGoFormatGateRuns(t *testing.T) {
	needs(t, "go")
	tree := files{"go.mod": "module a\n", "a.go": "package a\n", "testdata/bad.go": "package  a;;", ci: workflow("gofmt -l .")}
	project, _ := ecosystem.Find(mapFS(tree))
	dir, gates := t.TempDir(), ecosystem.Project{Checks: project.Optional}
	gittest.Write(t, dir, tree)
	if step, output := firstFailure(t, dir, gates); step != "" {
		t.Fatalf("%s failed on formatted code:\n%s", step, output)
	}
	gittest.Write(t, dir, files{"b.go": "package  a"})
	if step, output := firstFailure(t, dir, gates); step != "format" || !strings.Contains(string(output), "b.go") {
		t.Errorf("want the format check to name b.go, got %q:\n%s", step, output)
	}
}

func firstFailure(t *testing.T, dir string, project ecosystem.Project) (step string, output []byte) {
	t.Helper()
	run := func(command string) error {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
		cmd.Dir = dir
		var err error
		output, err = cmd.CombinedOutput()
		return err
	}
	if run(project.Setup) != nil {
		return "setup", output
	}
	for _, check := range project.Checks {
		if run(check.Command) != nil {
			return check.Name, output
		}
	}
	return "", output
}
