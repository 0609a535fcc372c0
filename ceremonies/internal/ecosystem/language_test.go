package ecosystem_test

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/internal/glob"
)

func TestGlobsTellTestsFromCode(t *testing.T) {
	for _, tc := range []struct {
		tree        files
		tests, code string
	}{
		{files{"go.mod": ""}, "a_test.go a/b/testdata/in.txt internal/testutil/db.go test/e2e/run.go", "a.go latest/a.go internal/test/run.go"},
		{
			files{"package.json": `{"scripts": {"test": "jest"}}`},
			"test.js src/a.test.tsx a.spec.mjs src/__snapshots__/a.snap pkg/test/helper.js src/setupTests.ts",
			"src/a.ts src/contest.js spec/openapi.yaml src/mocks/api.ts package.json",
		},
		{files{"setup.py": ""}, "test_a.py a/conftest.py a/tests.py tests/data/a.csv", "a/testing.py a/fixtures/users.json"},
		{files{"Cargo.toml": ""}, "tests/a.rs crates/a/src/tests.rs src/snapshots/a.snap", "src/lib.rs"},
		{files{"pom.xml": ""}, "src/test/resources/a.xml app/src/integrationTest/A.kt", "src/main/java/A.java"},
		{files{"CMakeLists.txt": ""}, "tests/CMakeLists.txt src/a_test.cc test.c", "CMakeLists.txt src/latest.c"},
		{files{"Makefile": "test: a"}, "test.sh a.bats spec/a_spec.rb spec/support/db.rb t/a.t", "Makefile lib/a.rb src/t/a.c"},
	} {
		project, _ := ecosystem.Find(mapFS(tc.tree))
		for file := range strings.FieldsSeq(tc.tests) {
			if !glob.Match(project.Tests, file) || !glob.Match(ecosystem.TestGlobs(), file) {
				t.Errorf("%s: %s is not taken for a test", project.Name, file)
			}
		}
		for file := range strings.FieldsSeq(tc.code) {
			if glob.Match(project.Tests, file) {
				t.Errorf("%s: %s is taken for a test", project.Name, file)
			}
		}
	}
}

func TestIsManifest(t *testing.T) {
	for want, paths := range map[bool]string{
		true: "go.sum go.work a/b/package.json pnpm-lock.yaml web/.npmrc uv.lock Pipfile Pipfile.lock requirements.txt " +
			"dev-requirements.txt a/requirements/base.txt a/Cargo.toml build.gradle.kts gradle/libs.versions.toml Gemfile",
		false: "main.go tsconfig.json package.json.bak package.json/a.js docs/requirements.md notes.txt",
	} {
		for path := range strings.FieldsSeq(paths) {
			if ecosystem.IsManifest(path) != want {
				t.Errorf("IsManifest(%q) = %t", path, !want)
			}
		}
	}
}
