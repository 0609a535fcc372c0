package ecosystem

import "github.com/scrum-cli/scrum/internal/lazy"

type elixir struct{}

var (
	elixirTestFile = lazy.Regexp(`_test\.exs$`)
	mixPath        = lazy.Regexp(`(?m)^[^#\n]*\bpath:\s*"([^"\n]+)"`)

	elixirLinters = []linter{
		{kind: formatGate, tool: "mix format", args: "--check-formatted", configs: ".formatter.exs", checkFlags: []string{"--check-formatted"}},
		{kind: lintGate, tool: "mix credo", configs: ".credo.exs"},
	}
)

func (elixir) conventions() conventions {
	return conventions{
		markers:   []string{"mix.exs"},
		isPart:    func(t *tree) bool { return t.outer != nil && t.outer.mentions("apps_path", "mix.exs") },
		manifests: []string{"mix.{exs,lock}"},
		tests:     []string{"**/*_test.exs", "test/**", "apps/*/test/**"},
		testFile:  elixirTestFile,
		runners:   []string{"mix test"},
		linters:   elixirLinters,
	}
}

func (elixir) detect(t *tree) toolchain {
	if !t.has("mix.exs") {
		return toolchain{}
	}
	return toolchain{
		confidence: native,
		name:       "Elixir",
		setup:      "mix deps.get",
		test:       "mix test",
		gates:      t.lint(elixirLinters, ""),
		keep:       []string{"/deps", "/_build"},
		tools:      []string{"mix"},
	}
}

func (elixir) localPaths(t *tree) []string { return captures(mixPath(), t.read("mix.exs")) }
