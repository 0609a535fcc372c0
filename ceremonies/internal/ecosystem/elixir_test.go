package ecosystem_test

import "testing"

func TestElixir(t *testing.T) {
	mix := summary{Name: "Elixir", Setup: "mix deps.get", Test: "mix test", Keep: "/deps /_build"}
	checkDetections(t, []detection{
		{"project", files{"mix.exs": ""}, mix},
		{"umbrella", files{"mix.exs": `apps_path: "apps"`, "apps/a/mix.exs": ""}, mix},
	})
	checkExtras(t, []extras{
		{name: "gates", files: files{"mix.exs": "", ".formatter.exs": "", ci: workflow("mix credo --strict")}, gates: []string{
			"format: mix format --check-formatted", "lint: mix credo --strict",
		}},
	})
}
