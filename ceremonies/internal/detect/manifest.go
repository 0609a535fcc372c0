package detect

import (
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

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
