package config_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/sprints/config"
)

func files(user, project string) []config.File {
	return []config.File{{Name: "user", Data: []byte(user)}, {Name: "project", Data: []byte(project)}}
}

func TestProjectLiesOverUser(t *testing.T) {
	for _, c := range []struct{ user, project, key, want string }{
		{"budget: {usd: 5}", "budget: {tokens: 9}", "budget.usd", "5 user:1"},
		{"parallel: 6", "\nparallel: 2", "parallel", "2 project:2"},
		{"parallel: 6", "parallel:", "parallel", "6 user:1"},
		{"protect: [a, b]", "protect: [c]", "protect", `["c"] project:1`},
		{"checks: {test: a, lint: b}", "checks: {test: c}", "checks.lint", ""},
		{"agents: {a: {cli: codex, model: x}}", "agents: {a: {cli: claude}}", "agents.a", `{"cli":"claude"} project:1`},
		{"agents: {a: {cli: codex}}", "agent: a\nagents: {b: {cli: claude}}", "agents.a", `{"cli":"codex"} user:1`},
		{"escalate: {agent: codex, model: x}", "escalate: claude", "escalate", `{"agent":"claude"} project:1`},
		{"roles: {critic: codex}", "roles: {retro: gemini}", "roles.critic", `{"agent":"codex"} user:1`},
		{"fallback: codex", "", "fallback", `[{"agent":"codex"}] user:1`},
		{"fallback: codex", "fallback: []", "fallback", ""},
		{"fallback: codex", "agent: claude", "fallback", ""},
		{"roles: {critic: codex}", "roles: {retro: gemini}\nagent: claude", "roles.critic", ""},
		{"roles: {critic: codex}", "roles: {retro: gemini}\nagent: claude", "roles.retro", `{"agent":"gemini"} project:1`},
		{"", "specialists: {db: {model: opus, for: SQL}}", "specialists.db", `{"model":"opus","for":"SQL"} project:1`},
		{"", "prices: {gpt-5.1: {input: 0, output: 0}}", "prices.gpt-5.1", `{"input":0,"output":0} project:1`},
	} {
		loaded, origins, err := config.Load(files(c.user, c.project)...)
		if err != nil {
			t.Errorf("%q under %q: %v", c.user, c.project, err)
		}
		got := ""
		for _, entry := range config.Flatten(loaded) {
			if value, _ := json.Marshal(entry.Value); entry.Key == c.key {
				got = string(value) + " " + origins[c.key].String()
			}
		}
		if got != c.want {
			t.Errorf("%q under %q: %s is %q, want %q", c.user, c.project, c.key, got, c.want)
		}
	}
}

func TestRouteErrors(t *testing.T) {
	for _, c := range []struct{ user, project, want string }{
		{"\nfallback: [codx]", "parallel: 2", `user: line 2: entry 1 of fallback is "codx", which is neither`},
		{"prices: {a: {input: 1, output: 2}}", "prices: {a: {input: 3}}", "project: line 1: prices.a has no output"},
		{"", "prices: {a: {input: -1, output: 2}}", "impossible price"},
		{"", "prices: {a: {input: 1, output: nan}}", "impossible price"},
		{"", "prices: {a: {input: 1,25, output: 2}}", "a comma splits a number under prices.a"},
		{"", "fallback: [{model: x}]", "names no agent"},
		{"", "fallback: [codex, {agent: codex, model: x}]", `names "codex" again`},
		{"", "roles: {critic: opus}", "neither a known CLI nor defined"},
		{"", "roles: {critic: {modell: opus}}", `did you mean "model"?`},
		{"", "roles:\n  critic:\n    agent: gemini\n    effort: high", "line 4: roles.critic.effort is set for Gemini CLI"},
		{"", "escalate: true", `escalate is "true", which is neither`},
		{"", "model: Claude Opus", "give one word"},
		{"", "specialists: {Front End: codex}", "not a name that a design can give"},
		{"", "specialists: {db: {for: SQL}}", "chooses nothing"},
		{"", "workspace: {writable: [build]}", "starts with / or ~/"},
	} {
		if _, _, err := config.Load(files(c.user, c.project)...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q under %q: %v, want %q", c.user, c.project, err, c.want)
		}
	}
}
