package ecosystem

import (
	"path"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
)

type php struct{}

var (
	phpTestFile = lazy.Regexp(`Test\.php$`)

	phpLinters = []linter{
		{kind: formatGate, tool: "php-cs-fixer", args: "fix --dry-run --diff", configs: ".php-cs-fixer{,.dist}.php", checkFlags: []string{"--dry-run", "check"}},
		{kind: formatGate, tool: "pint", args: "--test", configs: "pint.json", checkFlags: []string{"--test"}},
		{kind: lintGate, tool: "phpcs", configs: "{,.}phpcs.xml{,.dist}"},
		{kind: typeGate, tool: "phpstan", args: "analyse --no-progress", configs: "phpstan{.neon,.neon.dist,.dist.neon}"},
		{kind: typeGate, tool: "psalm", configs: "psalm.xml{,.dist}", fixFlags: []string{"--alter"}},
	}
)

func (php) conventions() conventions {
	return conventions{
		markers:   []string{"composer.json"},
		manifests: []string{"composer.{json,lock}"},
		tests:     []string{"**/*Test.php", "**/{tests,Tests}/**", "test/**"},
		testFile:  phpTestFile,
		runners:   []string{"phpunit", "simple-phpunit", "pest"},
		linters:   phpLinters,
	}
}

type composerJSON struct {
	// Scripts are each a command or a list of them.
	Scripts map[string]any
	// Repositories is a list, or an object of the same entries.
	Repositories any
}

func readComposer(t *tree) (manifest composerJSON) {
	t.readJSON("composer.json", &manifest)
	return manifest
}

func (php) detect(t *tree) toolchain {
	if !t.has("composer.json") {
		return toolchain{}
	}
	requires := func(name string) bool { return t.mentions(name, "composer.json") }
	found := toolchain{
		confidence: declared,
		name:       "PHP",
		setup:      "composer install --no-interaction --no-progress",
		keep:       []string{"/vendor", "/composer.lock"},
		tools:      []string{"php", "composer"},
		obstacle:   "composer.json has no test runner",
	}
	switch {
	case requires(`"pestphp/pest"`):
		found.test = "vendor/bin/pest"
	case requires(`"phpunit/phpunit"`):
		found.test = "vendor/bin/phpunit"
	case readComposer(t).Scripts["test"] != nil:
		found.test = "composer run-script test"
	case requires(`"symfony/phpunit-bridge"`):
		found.test = "vendor/bin/simple-phpunit"
	case len(t.named("phpunit{.xml,.xml.dist,.dist.xml}")) > 0:
		found.test = "vendor/bin/phpunit"
	}
	if found.test != "" {
		found.confidence = native
	}
	// The packages of a monorepo are split from it, and tested from its top.
	found.testedAbove = t.outer != nil && t.outer.mentions(`"replace"`, "composer.json")
	if found.testedAbove {
		return toolchain{confidence: native, name: found.name, testedAbove: true}
	}
	for _, g := range t.lint(phpLinters, "vendor/bin/") {
		if requires(g.tool) || g.tool == "phpcs" && requires("codesniffer") || g.tool == "phpstan" && requires("larastan") {
			found.gates = append(found.gates, g)
		} else {
			found.leftOut = append(found.leftOut, LeftOut{g.tool, notADependency})
		}
	}
	return found
}

func (php) localPaths(t *tree) []string {
	var entries []any
	switch repositories := readComposer(t).Repositories.(type) {
	case []any:
		entries = repositories
	case map[string]any:
		for _, entry := range repositories {
			entries = append(entries, entry)
		}
	}
	return immutable.Map(entries, func(entry any) string {
		fields, _ := entry.(map[string]any)
		url, _ := fields["url"].(string)
		return when(fields["type"] == "path", strings.TrimSuffix(url, "/*"))
	})
}

func (php) unwrap(t *tree, args []string) ([]call, bool) {
	switch program, rest := strings.TrimPrefix(args[0], "@"), skipFlags(args[1:], "-d"); {
	case program == "php":
		return t.runs(rest...)
	case program != args[0]:
		return t.runs("composer", program)
	case path.Base(program) != "composer" || len(rest) == 0:
	case rest[0] == "exec":
		return t.runs(immutable.Filter(rest[1:], func(arg string) bool { return arg != "--" })...)
	case rest[0] == "run", rest[0] == "run-script":
		return t.runs(append([]string{"composer"}, rest[1:]...)...)
	default:
		script := scriptText(readComposer(t).Scripts[rest[0]])
		return t.calls(script), script != ""
	}
	return nil, false
}
