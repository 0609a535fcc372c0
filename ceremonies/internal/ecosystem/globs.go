package ecosystem

import (
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// A product file that is taken for a test would stay in place when a story's
// tests run without its code. So names that products use too, such as spec/,
// fixtures/ and mocks/, are left out.
var (
	testDirs = []string{"**/test/**", "**/tests/**", "**/testdata/**"}

	goTests = []string{
		"**/*_test.go", "**/testdata/**", "**/{testutil,testutils,testhelper,testhelpers}/**", "test/**", "tests/**",
	}
	nodeTests = union(testDirs, []string{
		"**/*.{test,spec,test-d}.{js,jsx,mjs,cjs,ts,tsx,mts,cts}", "**/{test,test-*,*-test,*_test}.{js,mjs,cjs}",
		"**/{__tests__,__snapshots__,__mocks__,__fixtures__}/**", "**/*.snap", "**/*.test.*.snapshot",
		"**/{setupTests,jest.setup,vitest.setup,test-utils}.*", "spec/**/*[sS]pec.js", "e2e/**", "cypress/**",
	})
	pythonTests = union(testDirs, []string{
		"**/test_*.py", "**/*_test.py", "**/{test,tests,conftest}.py", "**/__snapshots__/**",
	})
	rustTests = []string{"**/tests/**", "**/testdata/**", "**/{tests,*_test,*_tests}.rs", "**/*.snap"}
	jvmTests  = []string{"**/src/{test,testFixtures,*Test}/**"}
	cTests    = union(testDirs, []string{
		"**/{test,tests,test_*,*_test,*_tests,*_unittest,*Test,*Tests}.{c,cc,cpp,cxx,h,hpp}", "**/unittests/**",
	})
	otherTests = []string{
		"**/{test,tests,test_*,test-*,*_test,*-test,*.test}.{sh,bash}", "**/*.bats", "t/**",
		"**/*_{spec,test}.{rb,lua,exs,dart}", "spec/{spec_helper.rb,support/**,fixtures/**}",
		"**/*{Test,Tests}.{java,kt,scala,cs,php,swift}", "Tests/**", "**/*.Tests/**",
	}
)

// TestGlobs returns the conventions of all common languages for test files,
// their helpers and their fixtures. It serves a project of no known kind.
func TestGlobs() []string {
	return union(goTests, nodeTests, pythonTests, rustTests, jvmTests, cTests, otherTests)
}

// manifests also covers toolchains that Find does not know, since a user may
// have configured their setup.
var manifests = []string{
	"go.{mod,sum,work,work.sum}",
	"{package,package-lock,npm-shrinkwrap}.json", "pnpm-{lock,workspace}.yaml", "{yarn,bun,deno}.lock", "bun.lockb",
	".{npmrc,yarnrc,yarnrc.yml,pnpmfile.cjs}", "deno.{json,jsonc}", "patches/*.patch",
	"{pyproject,uv,pixi}.toml", "setup.{py,cfg}", "{uv,poetry,pdm,pixi}.lock", "pylock*.toml", "Pipfile{,.lock}",
	"*{requirements,constraints}*.{txt,in}", "requirements/*.{txt,in}", "environment.{yml,yaml}",
	"Cargo.{toml,lock}", "rust-toolchain{,.toml}",
	"pom.xml", "{build,settings}.gradle{,.kts}", "gradle.{properties,lockfile}", "*.versions.toml", "{gradle,maven}-wrapper.properties",
	"CMakeLists.txt", "CMakePresets.json", "conanfile.{txt,py}", "conan.lock", "vcpkg.json",
	"Gemfile{,.lock}", "*.gemspec", "composer.{json,lock}", "mix.{exs,lock}", "pubspec.{yaml,lock}",
	"Package.{swift,resolved}", "*.{csproj,fsproj}", "packages.lock.json",
	".{tool-versions,nvmrc,node-version,python-version,ruby-version}",
}

// IsManifest reports whether a change to the file, at any depth, means that a
// worktree's setup must run again.
func IsManifest(path string) bool {
	return slices.ContainsFunc(manifests, func(name string) bool { return doublestar.MatchUnvalidated("**/"+name, path) })
}
