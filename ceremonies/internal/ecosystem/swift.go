package ecosystem

import "github.com/scrum-cli/scrum/internal/lazy"

type swift struct{}

var (
	swiftTestFile = lazy.Regexp(`Tests?\.swift$`)
	swiftPath     = lazy.Regexp(`\.package\((?:name:\s*"[^"]*",\s*)?path:\s*"([^"\n]+)"`)

	swiftLinters = []linter{
		{kind: formatGate, tool: "swift format", args: "lint --strict --recursive .", configs: ".swift-format", checkFlags: []string{"lint"}},
		{kind: formatGate, tool: "swiftformat", args: "--lint .", configs: ".swiftformat", checkFlags: []string{"--lint"}},
		{kind: lintGate, tool: "swiftlint", configs: ".swiftlint.yml"},
	}
)

func (swift) conventions() conventions {
	return conventions{
		markers:   []string{"Package.swift"},
		manifests: []string{"Package.{swift,resolved}"},
		tests:     []string{"Tests/**", "**/*{Test,Tests}.swift"},
		testFile:  swiftTestFile,
		runners:   []string{"swift test"},
		linters:   swiftLinters,
	}
}

func (swift) detect(t *tree) toolchain {
	if !t.has("Package.swift") {
		return toolchain{}
	}
	found := toolchain{
		confidence: declared,
		name:       "Swift",
		build:      "swift build",
		test:       "swift test",
		keep:       []string{"/.build"},
		tools:      []string{"swift"},
	}
	if t.mentions(".testTarget", "Package.swift") {
		found.confidence, found.gates = native, t.lint(swiftLinters, "")
	}
	return found
}

func (swift) localPaths(t *tree) []string { return captures(swiftPath(), t.read("Package.swift")) }
