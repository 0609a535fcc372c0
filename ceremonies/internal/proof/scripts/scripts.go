// Package scripts finds the files that decide what a project's checks do, as
// opposed to the files that they check. It reads commands and runs nothing.
package scripts

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/scrum-cli/scrum/sprints/config"
)

// maxReads bounds how many scripts are searched for further ones.
const maxReads = 300

// Project is a tree to search.
type Project struct {
	Files fs.FS
	// Paths are the files that a command may name. They need not all be in Files.
	Paths []string
	// IsTest reports whether a file is a test, and Tested whether a test names it.
	IsTest, Tested func(file string) bool
}

// Set is the check scripts of one tree.
type Set struct {
	// named are the scripts that a command names, and products the files that
	// a command runs and that were taken for the product itself.
	named, products map[string]bool
	// tools are the known programs in use, and entries the package.json scripts.
	tools, entries map[string]bool
}

// Has reports whether the whole of a file is a check script.
func (s Set) Has(file string) bool {
	return s.named[file] || s.configures(file)
}

// Named reports whether a command names the script, where a tool would find
// any other by itself.
func (s Set) Named(file string) bool { return s.named[file] }

// Product reports whether the checks run the file although it is not a script.
func (s Set) Product(file string) bool { return s.products[file] && !s.Has(file) }

// Find follows the check commands through the scripts, Makefiles and
// package.json entries that they call.
func Find(checks config.Checks, project Project) (Set, error) {
	f := finder{
		Project: project, exists: map[string]bool{}, read: map[string]bool{},
		Set: Set{named: map[string]bool{}, products: map[string]bool{}, tools: map[string]bool{}, entries: map[string]bool{}},
	}
	for _, file := range project.Paths {
		f.exists[file] = true
	}
	for _, check := range checks {
		f.scan(source{text: check.Command, dir: ".", shell: true, direct: true, testing: check.Name == config.TestCheck})
	}
	for known := 0; known < f.size(); {
		known = f.size()
		for _, file := range project.Paths {
			if err := f.follow(file); err != nil {
				return Set{}, fmt.Errorf("read %s: %w", file, err)
			}
		}
	}
	return f.Set, nil
}

type finder struct {
	Project
	Set
	exists, read map[string]bool
}

func (f *finder) size() int { return len(f.named) + len(f.tools) + len(f.entries) }

var (
	shellFile  = regexp.MustCompile(`\.(sh|bash|zsh|mk)$|(^|/)[^./]+$`)
	recipeFile = regexp.MustCompile(`(?i)\.mk$|(^|/)((gnu)?make|just)file$`)
)

// follow searches a file for further scripts, if it is one that calls any.
func (f *finder) follow(file string) error {
	entries := path.Base(file) == packageJSON && len(f.entries) > 0
	if !entries && (f.read[file] || !f.Has(file)) || foreign.MatchString(file) || len(f.read) >= maxReads {
		return nil
	}
	f.read[file] = true
	content, err := fs.ReadFile(f.Files, file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if !entries {
		f.scan(source{text: string(content), dir: path.Dir(file), shell: shellFile.MatchString(file), recipes: recipeFile.MatchString(file)})
		return nil
	}
	for _, command := range f.reached(content) {
		f.scan(source{text: command, dir: path.Dir(file), shell: true})
	}
	return nil
}

var (
	foreign    = regexp.MustCompile(`(^|/)(node_modules|vendor|third_party|testdata)/`)
	productDir = regexp.MustCompile(`(^|/)(src|lib|app|cmd|pkg|internal)/`)
	toolingDir = regexp.MustCompile(`^(tools|hack|\.\w+)/|(^|/)(ci|scripts?)/`)
	tooling    = regexp.MustCompile(`(?i)(^|[^a-z])((run)?(checks?|tests?)|lint|ci|verify|build)([^a-z]|$)`)
	runner     = regexp.MustCompile(`^(run|runner|run[-_]?(tests?|all)|all|check)(\.\w+)?$`)
	testList   = regexp.MustCompile(`(?i)(^|/)(tests?|suites?|skip|exclude)([-_]?(list|suite|tests))?\.(txt|lst)$`)
	callable   = []string{"", ".sh", ".bash", ".js", ".mjs", ".cjs", ".py", ".rb", ".pl", ".list"}
	settings   = strings.Fields(".txt .lst .list .env .cfg .conf .ini .json .toml .yaml .yml")
)

// Tooling reports whether a file's name or directory says that it serves the checks.
func Tooling(file string) bool {
	name := path.Base(file)
	return tooling.MatchString(name) || runner.MatchString(name) || toolingDir.MatchString(file)
}

func inProduct(file string) bool {
	return productDir.MatchString(file) && !toolingDir.MatchString(file)
}

// runs decides on a file that a command executes. Restoring the product
// would undo the story, so a file that looks like product is not a script.
func (f *finder) runs(file string, src source) {
	switch {
	case f.IsTest(file):
		if src.direct || runner.MatchString(path.Base(file)) {
			f.named[file] = true
		}
	case src.testing, Tooling(file), !inProduct(file) && !f.Tested(file):
		f.named[file] = true
	default:
		f.products[file] = true
	}
}

// isSettingsArg reports whether a script's argument may tell it what to do.
func (f *finder) isSettingsArg(file string) bool {
	data := path.Ext(file) == "" || slices.Contains(settings, path.Ext(file))
	return data && !f.IsTest(file) && !inProduct(file) && !IsManifest(file)
}

// mentions decides on a file that is only an argument, which is most often
// the thing that is checked.
func (f *finder) mentions(file string) {
	if f.IsTest(file) || inProduct(file) {
		return
	}
	called := tooling.MatchString(file) && slices.Contains(callable, path.Ext(file)) && !f.Tested(file)
	if called || strings.HasSuffix(file, ".mk") || testList.MatchString(file) {
		f.named[file] = true
	}
}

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
	dirPrefix  = regexp.MustCompile(`^(\$\{?\w+\}?)?[./]*/`)
)

// namesSource reports whether a word is the file, from some directory, or its object file.
func namesSource(word, file string) bool {
	if path.Ext(word) == "" {
		return false
	}
	if objectFile.MatchString(word) {
		return stem(word) == stem(file)
	}
	return strings.HasSuffix("/"+file, "/"+dirPrefix.ReplaceAllString(word, ""))
}

func stem(file string) string {
	return strings.TrimSuffix(path.Base(file), path.Ext(file))
}
