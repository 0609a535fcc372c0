package ecosystem_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

type files = gittest.Files

// summary is a project without its globs. The zero summary is none found.
type summary struct{ Name, Setup, Build, Test, Keep string }

type detection struct {
	name  string
	files files
	want  summary
}

func mapFS(tree files) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, content := range tree {
		fsys[name] = &fstest.MapFile{Data: []byte(content), Mode: 0o644}
		if strings.HasPrefix(content, "#!") {
			fsys[name].Mode = 0o755
		}
	}
	return fsys
}

func checkDetections(t *testing.T, cases []detection) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			project, found := ecosystem.Find(mapFS(tc.files))
			build, _ := project.Checks.Named("build")
			test, _ := project.Checks.Named(config.TestCheck)
			got := summary{project.Name, project.Setup, build.Command, test.Command, strings.Join(project.Keep, " ")}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Fatalf("project (-want +got):\n%s", diff)
			}
			if found != (tc.want != summary{}) {
				t.Fatalf("found = %t", found)
			}
			if found && (project.Checks[len(project.Checks)-1] != test || len(project.Tests) == 0) {
				t.Errorf("want the test check last, and test globs: %+v", project)
			}
		})
	}
}

func goProject(packages string) summary {
	return summary{Name: "Go", Build: "go build -o /dev/null " + packages, Test: "go test -count=1 " + packages}
}

func TestGo(t *testing.T) {
	const work = "go 1.22\r\n\r\nuse .\r\nuse (\r\n\t./api // why\r\n\t\"./my tools\"\r\n\t// ./old\r\n\t../outside\r\n)\r\n"
	checkDetections(t, []detection{
		{"module", files{"go.mod": "", "a.go": ""}, goProject("./...")},
		{"empty module", files{"go.mod": ""}, goProject("./...")},
		{"workspace", files{"go.work": work}, goProject("./... ./api/... './my tools/...'")},
		{"workspace with the work pattern", files{"go.work": "go 1.25.0\nuse ./a\n"}, goProject("work")},
		{"module below the root", files{"api/go.mod": "", "api/a.go": ""}, summary{}},
	})
}

func TestRust(t *testing.T) {
	rust := func(flags string) summary {
		return summary{Name: "Rust", Build: "cargo build --all-targets" + flags, Test: "cargo test" + flags, Keep: "/target"}
	}
	checkDetections(t, []detection{
		{"library", files{"Cargo.toml": "[package]\n"}, rust("")},
		{"workspace", files{"Cargo.toml": "[workspace]\nmembers = [\"a\"]\n", "Cargo.lock": ""}, rust(" --workspace --locked")},
		{"workspace without keys", files{"Cargo.toml": "[package]\n[workspace]\n"}, rust(" --workspace")},
		{"dotted keys", files{"Cargo.toml": "\ufeffworkspace.members = [\"a\"]\r\n"}, rust(" --workspace")},
		{"default members", files{"Cargo.toml": "[workspace]\ndefault-members = [\n\"a\",\n]\n"}, rust("")},
	})
}

func TestJVM(t *testing.T) {
	const jar = "gradle/wrapper/gradle-wrapper.jar"
	maven := func(tool string) summary { return summary{Name: "Maven", Test: tool + " --batch-mode test"} }
	gradle := func(tool string) summary {
		return summary{Name: "Gradle", Test: tool + " --no-daemon --console=plain -Pkotlin.compiler.execution.strategy=in-process test"}
	}
	checkDetections(t, []detection{
		{"maven", files{"pom.xml": ""}, maven("mvn")},
		{"maven wrapper", files{"pom.xml": "", "mvnw": "#!", ".mvn/wrapper/maven-wrapper.properties": ""}, maven("./mvnw")},
		{"gradle wrapper", files{"build.gradle.kts": "", "gradlew": "#!", jar: ""}, gradle("./gradlew")},
		{"wrapper not executable", files{"settings.gradle": "", "gradlew": "", jar: ""}, gradle("sh ./gradlew")},
		{"wrapper without its jar", files{"build.gradle": "", "gradlew": "#!"}, gradle("gradle")},
		{"both", files{"pom.xml": "", "build.gradle": ""}, maven("mvn")},
		{"both, with a gradle wrapper", files{"pom.xml": "", "build.gradle": "", "gradlew": "#!", jar: ""}, gradle("./gradlew")},
	})
}

func TestCMake(t *testing.T) {
	const makefile = "test:\n\t./run\n"
	cmake := func(dir string) summary {
		return summary{
			Name:  "CMake",
			Build: "cmake -S . -B " + dir + " && cmake --build " + dir + " --parallel 4",
			Test:  "ctest --test-dir " + dir + " --output-on-failure --no-tests=error",
		}
	}
	checkDetections(t, []detection{
		{"plain", files{"CMakeLists.txt": ""}, cmake("build")},
		{"build is taken", files{"CMakeLists.txt": "", "build/ci.sh": ""}, cmake("cmake-build")},
		{"ctest before make", files{"CMakeLists.txt": "include(CTest)", "Makefile": makefile}, cmake("build")},
		{"make has the tests", files{"CMakeLists.txt": "# enable_testing()", "Makefile": makefile}, summary{Name: "Make", Test: "make test"}},
	})
}

func TestMake(t *testing.T) {
	makefile := func(text string) files { return files{"Makefile": text} }
	runs := func(test string) summary { return summary{Name: "Make", Test: test} }
	checkDetections(t, []detection{
		{"with a build", makefile("all: app\ntest: app ## Run tests\n\t./t\n"), summary{Name: "Make", Build: "make all", Test: "make test"}},
		{"check", files{"GNUmakefile": "check:\r\n\r\n# why\r\n\t@./t\r\n"}, runs("make check")},
		{"one of several targets", makefile("check \\\n test:: ; ./t"), runs("make test")},
		{"only prerequisites", makefile("test: unit e2e\n"), runs("make test")},
		{"folder of that name", files{"Makefile": "test:\n\t./t\n", "test/a.sh": ""}, runs("make -B test")},
		{"phony", files{"Makefile": ".PHONY: a test\ntest:\n\t./t\n", "test/a.sh": ""}, runs("make test")},
		{"program of that name", makefile("test: test.c\n\tcc -o $@ $<\ncheck: test\n\t./test\n"), runs("make check")},
		{"links and runs", makefile("test: test.c\n\tcc -o test $<\n\t./test\n"), runs("make test")},
		{"only declared", makefile(".PHONY: test\nall:\n\tcc a.c\n"), summary{}},
		{"only a message", makefile("test:\n\t@echo \"none; yet\"\nall:\n\tcc a.c\n"), summary{}},
		{"a message and a comment", makefile("test:\n\t@# Later; maybe.\n\t-@echo $(NAME) has none\n"), summary{}},
		{"a loop", makefile("test:\n\t@echo go\n\tfor t in $$(ls t); do $$t; done\n"), runs("make test")},
		{"a variable runs", makefile("test:\n\t$(PYTEST)\n"), runs("make test")},
		{"variables", makefile("test := 1\ncheck: V=1\ntests ::= 2\n"), summary{}},
		{"another target", makefile("test-e2e:\n\t./t\n# test: a\n"), summary{}},
	})
}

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
			Build: plainGo.Build + " && npm run build", Test: plainGo.Test + " && CI=true npm test",
		}},
		{"go.mod of a static site", files{"go.mod": "", "package.json": `{"scripts": {"test": "./links.sh"}}`}, summary{Name: "Node (npm)", Test: "CI=true npm test"}},
		{"pyproject for a linter", files{"pyproject.toml": "[tool.ruff]\n", "Makefile": "test:\n\t./t\n"}, summary{Name: "Make", Test: "make test"}},
	})
}

type countingFS struct {
	fs.FS
	opened *int
}

func (c countingFS) Open(name string) (fs.File, error) {
	*c.opened++
	return c.FS.Open(name)
}

func TestHugeTreeIsSampled(t *testing.T) {
	tree := files{"pyproject.toml": "", "tests/test_a.py": "import unittest\n"}
	for i := range 2000 {
		tree[fmt.Sprintf("a%d/code.py", i)] = ""
	}
	var opened int
	project, _ := ecosystem.Find(countingFS{mapFS(tree), &opened})
	if project.Name != "Python (unittest)" || opened > 300 {
		t.Errorf("found %q after opening %d paths", project.Name, opened)
	}
}
