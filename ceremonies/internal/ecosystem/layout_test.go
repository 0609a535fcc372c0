package ecosystem_test

import (
	"fmt"
	"io/fs"
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/internal/glob"
)

const jest = `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "29"}}`

func TestMixedRepositories(t *testing.T) {
	withGo := func(tree files) files {
		tree["go.mod"], tree["cmd/app/main.go"] = "", ""
		return tree
	}
	plainGo := goProject("./...")
	checkDetections(t, []detection{
		{"nothing", files{"README.md": ""}, summary{}},
		{"makefile", withGo(files{"Makefile": "test:\n\tgo test ./...\n"}), plainGo},
		{"node for tooling", withGo(files{"package.json": `{"scripts": {"test": "prettier -c ."}, "devDependencies": {"prettier": "3"}}`}), plainGo},
		{"node as a wrapper", withGo(files{"package.json": `{"scripts": {"test": "go test ./..."}}`}), plainGo},
		{"python for docs", withGo(files{"requirements.txt": "mkdocs\n", "vendor/x/test_a.py": ""}), plainGo},
		{"two with tests", withGo(files{"package.json": `{"scripts": {"build": "tsc", "test": "vitest"}, "devDependencies": {"vitest": "3"}}`}), summary{
			Name: "Go and Node (npm)", Setup: npmInstall, Keep: "node_modules",
			Build: plainGo.Build + " && npm run build", Test: "(" + plainGo.Test + ") && (CI=true npm test)",
		}},
		{"go.mod of a static site", files{"go.mod": "", "package.json": `{"scripts": {"test": "./links.sh"}}`}, summary{
			Name: "Node (npm)", Setup: npmOnceNeeded, Test: "CI=true npm test", Keep: "node_modules",
		}},
		{"pyproject for a linter", files{"pyproject.toml": "[tool.ruff]\n", "Makefile": "test:\n\t./t\n"}, summary{Name: "Make", Test: "make test"}},
	})
}

func TestLayouts(t *testing.T) {
	install := func(dir string) string { return "(cd " + dir + " && " + npmInstall + ")" }
	npm := func(setup, test string) summary {
		return summary{Name: "Node (npm)", Setup: setup, Test: test, Keep: "node_modules"}
	}
	checkDetections(t, []detection{
		{
			"nothing at the top", files{"server/package.json": jest, "web/package.json": jest},
			npm(install("server")+" && "+install("web"), "(cd server && CI=true npm test) && (cd web && CI=true npm test)"),
		},
		{"odd name", files{"-my app/package.json": jest}, npm(install("'./-my app'"), "(cd './-my app' && CI=true npm test)")},
		{"web under Python", files{"environment.yml": "", "setup.py": "", "test_a.py": testCase, "web/package.json": jest}, summary{
			Name: "Python (unittest) and Node (npm)", Setup: install("web"), Keep: "node_modules",
			Test: "(" + rootFirst + "python3 -m unittest discover -s .) && (cd web && CI=true npm test)",
		}},
		{"a makefile runs it", files{"Makefile": "test:\n\tcd web && npm test\n", "web/package.json": jest}, summary{
			Name: "Make and Node (npm)", Setup: install("web"), Test: "make test", Keep: "node_modules",
		}},
		{"a makefile runs others", files{"Makefile": "test:\n\t./t\n", "web/package.json": jest}, summary{
			Name: "Make and Node (npm)", Setup: install("web"), Test: "(make test) && (cd web && CI=true npm test)", Keep: "node_modules",
		}},
		{
			"the top runs it", files{"package.json": `{"scripts": {"test": "npm --prefix web test"}}`, "web/package.json": jest},
			npm(npmOnceNeeded+" && "+install("web"), "CI=true npm test"),
		},
		{"example", files{"package.json": jest, "examples/a/package.json": jest}, npm(npmInstall, "CI=true npm test")},
		{"only an example", files{"examples/a/package.json": jest}, summary{}},
		{"only among the tests", files{"tests/package.json": jest}, npm(install("tests"), "(cd tests && CI=true npm test)")},
		{
			"among the tests, and in CI", files{"package.json": jest, "test/esm/package.json": jest, ci: workflow("cd test/esm && npm test")},
			npm(npmInstall+" && "+install("test/esm"), "(CI=true npm test) && (cd test/esm && CI=true npm test)"),
		},
	})
}

func TestNoSuiteIsLeftOutInSilence(t *testing.T) {
	const lintOnly = `{"scripts": {"lint": "eslint .", "build": "vite build"}, "devDependencies": {"eslint": "9"}}`
	withGo := func(tree files) files {
		tree["go.mod"], tree["a.go"] = "", ""
		return tree
	}
	many := withGo(files{})
	for i := range 9 {
		many[fmt.Sprintf("examples/%d/package.json", i)] = jest
		many[fmt.Sprintf("examples/%d/a.test.js", i)] = ""
	}
	checkExtras(t, []extras{
		{name: "examples", files: many, leftOut: []string{"examples/0/, examples/1/, examples/2/, examples/3/ and 5 more"}},
		{name: "example without tests", files: withGo(files{"examples/go.mod": "", "examples/a.go": ""})},
		{name: "browser", files: withGo(files{"ui/package.json": `{"scripts": {"test": "playwright test"}}`}), leftOut: []string{"ui/"}},
		{name: "end-to-end module", files: withGo(files{"e2e/go.mod": "", "e2e/a_test.go": ""}), leftOut: []string{"e2e/"}},
		{name: "no manifest", files: withGo(files{"scripts/test_a.py": ""}), leftOut: []string{"scripts/*.py"}},
		{name: "never ends", files: files{"package.json": `{"scripts": {"test": "nodemon t"}}`, "a.test.js": ""}, leftOut: []string{"the Node (npm) project at the top"}},
		{
			name: "no test script", files: withGo(files{"web/package.json": lintOnly}), leftOut: []string{"web/"},
			gates: []string{"lint: (cd web && npm run lint)", "build-web: (cd web && npm run build)"},
		},
		{
			name: "script of its own", files: files{"package.json": `{"scripts": {"test": "jest", "test:e2e": "cypress run"}}`},
			leftOut: []string{"npm run test:e2e"},
		},
	})
}

func TestGlobsCoverSubdirectories(t *testing.T) {
	project, _ := ecosystem.Find(mapFS(files{"a[1]/go.mod": "", "a[1]/a.go": "", "cli/Cargo.toml": ""}))
	if !glob.Match(project.Tests, "a[1]/test/run.go") || glob.Match(project.Tests, "test/run.go") || !slices.Equal(project.Keep, []string{"/cli/target"}) {
		t.Errorf("tests = %q, keep = %q", project.Tests, project.Keep)
	}
}

type countingFS struct {
	fs.ReadDirFS
	listed *int
}

func (c countingFS) ReadDir(name string) ([]fs.DirEntry, error) {
	*c.listed++
	return c.ReadDirFS.ReadDir(name)
}

func TestHugeTreeIsSampled(t *testing.T) {
	tree := files{"pyproject.toml": "", "tests/test_a.py": "import unittest\n"}
	for i := range 1200 {
		tree[fmt.Sprintf("a%d/code.py", i)] = ""
	}
	var listed int
	project, _ := ecosystem.Find(countingFS{mapFS(tree), &listed})
	if project.Name != "Python (unittest)" || listed > 1100 {
		t.Errorf("found %q after listing %d directories", project.Name, listed)
	}
}
