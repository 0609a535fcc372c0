package config_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/sprints/config"
)

func TestEveryKindOfAgent(t *testing.T) {
	c, err := config.Parse([]byte(`
agent: codex
roles: {critic: gemini, verifier: opencode, retro: mine}
agents:
  mine: {acp: [goose, acp], model: m, env: {RETRIES: 3, API_KEY: "${A_KEY_OF_MY_VERY_OWN}", LOCAL_TOKEN: ollama}}
  search: {cli: codex, args: --search}
`))
	want := map[string]config.Agent{
		"mine": {ACP: []string{"goose", "acp"}, Model: "m", Env: map[string]string{
			"RETRIES": "3", "API_KEY": "${A_KEY_OF_MY_VERY_OWN}", "LOCAL_TOKEN": "ollama",
		}},
		"search": {CLI: config.Codex, Args: []string{"--search"}},
	}
	if diff := cmp.Diff(want, c.Agents); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestFaultyAgents(t *testing.T) {
	secret := strings.Repeat("x1", 12)
	for definition, want := range map[string]string{
		"{cli: codx}":                      `did you mean "codex"?`,
		"{cli: codex, acp: [x]}":           "has both acp and cli",
		"{cli: gemini, effort: high}":      "agents.a.effort is set for Gemini CLI",
		"{acp: []}":                        "agents.a.acp names no program",
		"{acp: opencode acp}":              "a list of the program and its arguments",
		"{acp: [x], args: [y]}":            "add the arguments to the list under acp",
		"{cli: codex, env: {A=B: c}}":      "is not a variable's name",
		"{cli: codex, env: [A=b]}":         "write keys with values",
		"{cli: codex, env: {API_KEY: %s}}": "agents.a.env.API_KEY looks like a secret",
	} {
		_, err := config.Parse([]byte("agents:\n  a: " + strings.ReplaceAll(definition, "%s", secret)))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "line 2: ") || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: %v, want %q", definition, err, want)
		}
	}
}
