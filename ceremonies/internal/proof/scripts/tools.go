package scripts

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	makefiles     = "{GNUmakefile,Makefile,makefile}"
	cmakeFiles    = "{CMakeLists.txt,CMakePresets.json,CTestCustom.cmake}"
	pytestFiles   = "{pytest.ini,.pytest.ini,pytest.toml,tox.ini,.coveragerc}"
	packagerFiles = "{.npmrc,.yarnrc,.yarnrc.yml,bunfig.toml}"
)

// configs gives the names of the files that a tool reads without being told to.
var configs = map[string]string{
	"make": makefiles, "gmake": makefiles, "just": "{justfile,Justfile,.justfile}", "task": "Taskfile.{yml,yaml}",
	"cmake": cmakeFiles, "ctest": cmakeFiles, "meson": "meson.build",
	"golangci-lint": ".golangci.*", "staticcheck": "staticcheck.conf",
	"npm": packagerFiles, "pnpm": packagerFiles, "yarn": packagerFiles, "bun": packagerFiles, "turbo": "turbo.json",
	"jest": "jest.config.*", "vitest": "{vitest.config,vitest.workspace,vite.config}.*", "mocha": ".mocharc*",
	"ava": "ava.config.*", "playwright": "playwright.config.*", "karma": "karma.conf.*", "jasmine": "jasmine.json",
	"nyc": ".nycrc*", "c8": ".c8rc*", "tsc": "tsconfig*.json", "biome": "biome.json*",
	"eslint": "{eslint.config.*,.eslintrc*,.eslintignore}", "prettier": "{.prettierrc*,.prettierignore}",
	"pytest": pytestFiles, "tox": pytestFiles, "nox": "noxfile.py",
	"ruff": "{ruff.toml,.ruff.toml}", "mypy": "{mypy.ini,.mypy.ini}", "flake8": ".flake8",
	"cargo": "{clippy.toml,.clippy.toml,nextest.toml,.cargo/config.toml}",
	"mvn":   ".mvn/maven.config", "mvnw": ".mvn/maven.config",
	"rake": "Rakefile", "rspec": ".rspec", "rubocop": ".rubocop.yml", "phpunit": "phpunit.xml*",
	"shellcheck": ".shellcheckrc", "prove": ".proverc",
}

var packager = regexp.MustCompile(`^(npm|pnpm|yarn|bun|turbo|lerna|npm-run-all|run-s|run-p)$`)

func (s Set) noteTools(words []string) {
	for i, word := range words {
		tool := path.Base(word)
		if _, known := configs[tool]; known {
			s.tools[tool] = true
		}
		// Any later word may name an entry, and one that names none does no harm.
		if packager.MatchString(tool) {
			for _, entry := range words[i+1:] {
				s.entries[entry] = true
			}
		}
	}
}

func (s Set) configures(file string) bool {
	for tool := range s.tools {
		name := path.Base(file)
		if doublestar.MatchUnvalidated(configs[tool], name) || doublestar.MatchUnvalidated(configs[tool], path.Base(path.Dir(file))+"/"+name) {
			return !foreign.MatchString(file)
		}
	}
	return false
}

// Inseparable reports whether a file mixes dependencies with settings for the
// tests in a way that Graft cannot take apart.
func Inseparable(file string) bool {
	return slices.Contains([]string{"pom.xml", "build.gradle", "build.gradle.kts", "build.sbt", "composer.json", "deno.json"}, path.Base(file))
}

// OnlyLists reports whether a build script differs in nothing but gaining the
// names of added source files and losing those of deleted ones.
func OnlyLists(before, after []byte, added, deleted []string) bool {
	rest := func(script []byte, sources []string) []string {
		words := strings.FieldsFunc(string(script), func(r rune) bool { return strings.ContainsRune(" \t\r\n\\()", r) })
		return slices.DeleteFunc(words, func(word string) bool {
			return slices.ContainsFunc(sources, func(file string) bool { return namesSource(word, file) })
		})
	}
	return len(added)+len(deleted) > 0 && slices.Equal(rest(before, deleted), rest(after, added))
}

var (
	objectFile = regexp.MustCompile(`^[^=]+\.(o|obj|lo|class)$`)
	someFolder = regexp.MustCompile(`^(\$\{?\w+\}?)?[./]*/`)
)

// namesSource reports whether a word is the file, from some folder, or its object file.
func namesSource(word, file string) bool {
	if path.Ext(word) == "" {
		return false
	}
	if objectFile.MatchString(word) {
		return stem(word) == stem(file)
	}
	return strings.HasSuffix("/"+file, "/"+someFolder.ReplaceAllString(word, ""))
}

func stem(file string) string {
	return strings.TrimSuffix(path.Base(file), path.Ext(file))
}
