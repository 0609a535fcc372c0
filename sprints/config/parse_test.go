package config_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"gopkg.in/yaml.v3"

	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

const minute = config.Duration(time.Minute)

func defaults() config.Config {
	return config.Config{
		Proof:    config.ProofConfig{Mutants: 3, Time: 5 * minute},
		Review:   config.FullReview,
		Layout:   config.DefaultLayout(),
		Parallel: 4, MaxJobs: 8, MaxAttempts: 5,
		Budget:   config.Budget{USD: 20, Tokens: 5_000_000},
		Timeouts: config.Timeouts{Agent: 45 * minute, Idle: 10 * minute, Check: 20 * minute, Phase: 240 * minute},
		PR: config.PullConfig{
			Remote: "origin", Checks: config.LocalChecks, MaxRounds: 5,
			Poll: config.Duration(30 * time.Second), Grace: config.Duration(2 * time.Minute), Wait: config.Duration(12 * time.Hour),
		},
		Sandbox: config.SandboxAuto,
	}
}

func check(t *testing.T, text string, want config.Config) {
	t.Helper()
	got, err := config.Parse([]byte(text))
	if err != nil {
		t.Errorf("Parse(%q): %v", text, err)
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("Parse(%q) (-want +got):\n%s", text, diff)
	}
}

func full(tb testing.TB) string {
	tb.Helper()
	data, err := os.ReadFile("testdata/full.yaml")
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func TestDefaults(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "---\n", "{}", "format: 1", "format:", "budget:\nchecks:\nmax_jobs:\n", "---\nparallel: 4\n---\n", `workspace: {setup: ""}`} {
		check(t, text, defaults())
	}
}

func TestPartialSettings(t *testing.T) {
	for text, change := range map[string]func(*config.Config){
		"budget: {usd: 5}":             func(c *config.Config) { c.Budget.USD = 5 },
		"budget: {tokens: 2e6}":        func(c *config.Config) { c.Budget.Tokens = 2_000_000 },
		"parallel: 1":                  func(c *config.Config) { c.Parallel = 1 },
		`parallel: "010"`:              func(c *config.Config) { c.Parallel, c.MaxJobs = 10, 20 },
		"timeouts: {idle: 1h 5m}":      func(c *config.Config) { c.Timeouts.Idle = 65 * minute },
		"checks: {test: true}":         func(c *config.Config) { c.Checks = config.Checks{{Name: "test", Command: "true"}} },
		"checks: {test: 'a:\u00a0b'}":  func(c *config.Config) { c.Checks = config.Checks{{Name: "test", Command: "a:\u00a0b"}} },
		"pr: {checks: remote}":         func(c *config.Config) { c.PR.Checks = config.RemoteChecks },
		"pr: {bots: copilot}":          func(c *config.Config) { c.PR.Bots = []string{"copilot"} },
		"trust: l3":                    func(c *config.Config) { c.Trust = phases.TrustL3 },
		`notify: "“a”"`:                func(c *config.Config) { c.Notify = "“a”" },
		"agent: claude":                func(c *config.Config) { c.Agent = "claude" },
		"tests: &t [a]\nprotect: *t\n": func(c *config.Config) { c.Tests, c.Protect = []string{"a"}, []string{"a"} },
		"agents:\n a: &a {cli: claude, model: x}\n b: {<<: *a, model: y}": func(c *config.Config) {
			c.Agents = map[string]config.Agent{"a": {CLI: config.Claude, Model: "x"}, "b": {CLI: config.Claude, Model: "y"}}
		},
	} {
		want := defaults()
		change(&want)
		check(t, text, want)
	}
}

func TestEverySettingHoweverSaved(t *testing.T) {
	want := config.Config{
		Agent: "fake",
		Agents: map[string]config.Agent{
			"fake": {Command: []string{"python3", "agent.py", "5"}},
			"deep": {CLI: config.Claude, Model: "opus", Effort: "high"},
		},
		Roles:        map[roles.Role]config.AgentChoice{roles.Auditor: {Agent: "deep"}},
		Checks:       config.Checks{{Name: "lint", Command: "! grep -r TODO src"}, {Name: "test", Command: "go test ./..."}, {Name: "build", Command: "make\nmake install\n"}},
		CheckRetries: 1,
		Tests:        []string{"**/*_test.go"},
		Protect:      []string{".github/", "app/[id]/page.tsx"},
		Proof:        config.ProofConfig{Time: 3 * minute / 2, Scripts: []string{"ci/*.sh"}, JUnit: []string{"out/*.xml"}, MutantsSet: true},
		Secrets:      config.Secrets{Allow: []string{"testdata/**"}},
		Parallel:     6, MaxJobs: 7, MaxChecks: 3, MaxAttempts: 2,
		Budget:    config.Budget{USD: 7.5, Tokens: 1_000_000},
		Timeouts:  config.Timeouts{Agent: 90 * minute, Idle: minute, Check: 2 * minute, Phase: 480 * minute},
		Workspace: config.Workspace{Copy: []string{".env"}, Setup: "npm ci", Keep: []string{"node_modules"}},
		PR: config.PullConfig{
			Remote: "upstream", Base: "develop", Checks: config.RemoteChecks, Bots: []string{"copilot", "lint[bot]"}, MaxRounds: 3,
			Poll: minute, Grace: 5 * minute, Wait: 120 * minute,
		},
		Trust: phases.TrustL4, Sandbox: config.SandboxOff, Review: config.FullReview, Layout: config.DefaultLayout(),
	}
	text := full(t)
	wide, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	pasted := strings.NewReplacer("  ", "\u00a0\u00a0", "\nagent: ", "\nagent:\u00a0").Replace(text)
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), wide, pasted} {
		check(t, saved, want)
	}
}

func TestErrors(t *testing.T) {
	bomb := "agents:\n  a: {command: &big [" + strings.Repeat("x,", 5000) + "x]}\n"
	for i := range 500 {
		bomb += fmt.Sprintf("  b%d: {command: *big}\n", i)
	}
	for text, want := range map[string]string{
		"agent: claude\nparalllel: 2":                 `line 2: unknown key "paralllel": did you mean "parallel"?`,
		"squadrons: 2":                                "or upgrade scrum if a newer release added it",
		"format: one":                                 `line 1: format is "one": write the version`,
		"format: 0":                                   "write the version",
		"\nformat: 2":                                 "line 2: configuration format 2 is newer",
		"protect: ‘.github/**’":                       "line 1: ‘.github/**’ starts with a curly quote",
		"\ntests: [“a”, “b”]":                         "line 2: “a” starts with a curly quote",
		"budget: {usd: 7,5}":                          "a comma splits a number under budget",
		"budget:\n  tokens: 5,000,000":                "write a number without a comma",
		"checks:\r  test: ! grep x y":                 "line 2: a value that starts with !",
		"agent: claude\rchecks:\r\ttest: a":           "line 3: a tab is used",
		"max-attempts: 2":                             `did you mean "max_attempts"?`,
		"budget:\n  dollars: 2":                       `line 2: unknown key "dollars" under budget: use one of usd, tokens`,
		"setup: npm ci":                               "it belongs under workspace",
		"budget:\n  parallel: 2":                      "it belongs at the top level",
		"```yaml\nparallel: 1\n```":                   "line 1: a Markdown fence",
		"- a":                                         "line 1: the configuration is a list: write keys with values",
		"parallel: many":                              `line 1: parallel is "many": write a whole number`,
		"parallel: 2.5":                               "write a whole number",
		"budget: 5":                                   `budget is "5": write keys with values, such as {usd: ...}`,
		"budget: {usd: $5}":                           "write a plain number",
		"checks: [make]":                              "checks is a list",
		"checks:\n  test: [make, test]":               "line 2: checks.test is a list",
		"tests: {a: b}":                               "write a list",
		"parallel: 1\n\nparallel: 2":                  "line 3: parallel is already set on line 1",
		"checks:\n  test: a\n  test: b":               "line 3: checks.test is already set on line 2",
		"agent: claude\nchecks:\n\ttest: a":           "line 3: a tab is used",
		"checks:\n  build: a\n\ttest: a":              "line 3: a tab is used",
		"parallel: 1\n---\nparallel: 2":               "line 2: a second document",
		"parallel: 1\ntests: **/*_test.go":            "line 2: a value that starts with *",
		"parallel: 1\ntests:\n  - *_test":             "line 3: a value that starts with *",
		"checks:\n  test: echo a: b":                  `line 2: a ": " stands`,
		"checks:\n  test: ! grep x y":                 "line 2: a value that starts with !",
		"checks:\n  test: \"grep \\d\"":               "line 2: a backslash",
		"agent: \"claude\nparallel: 1\n":              "line 1: a quote is never closed",
		"checks:\n  test: a\n  lint: [ -f x ] && y":   "line 3: this is not valid YAML",
		"{\n \"parallel\": 1\n \"max_jobs\": 2\n}":    "line 2: this is not valid YAML",
		"{\n \"parallel\": 1,\n \"tests\": [\"a\"\n}": "line 3: this is not valid YAML (did not find expected ',' or ']')",
		"agent: caf\xe9 x":                            "line 1: this is not UTF-8",
		"timeouts:\n  idle: 10":                       `line 2: timeouts.idle is "10": write a number and a unit`,
		"timeouts: {check: 0s}":                       "timeouts.check is 0s: give a time above zero",
		"\nparallel: 65":                              "line 2: parallel is 65: give a number from 1 to 64",
		"max_jobs: 0":                                 "from 1 to 256",
		"max_attempts: 0":                             "at least 1",
		"proof: {mutants: -1}":                        "at least 0",
		"budget: {usd: 0}":                            "above zero",
		"budget: {usd: inf}":                          "budget.usd is +Inf",
		"budget: {usd: .nan}":                         "budget.usd is",
		"budget: {tokens: 1e30}":                      "write a whole number",
		"roles:\n  auditor: claude":                   `line 2: unknown role "auditor": did you mean "sprint-auditor"?`,
		"roles:\n  critic:":                           `line 2: roles.critic chooses nothing`,
		"agent: cluade":                               `neither a known CLI nor defined under agents: did you mean "claude"?`,
		"agents:\n  a: {cli: claude, command: [x]}":   "line 2: agents.a has both",
		"agents:\n  a:":                               "line 2: agents.a has neither",
		"agents: {a: {command: []}}":                  "names no program",
		"agents: {a: {command: python3 a.py}}":        "a list of the program and its arguments",
		"agents: {a: {command: [x], model: y}}":       "only a cli takes",
		"agents:\n  a:\n    cli: vim":                 `line 3: agents.a.cli is "vim"`,
		"pr:\n  checks: ci":                           `line 2: pr.checks is "ci": use local or remote`,
		"pr: {max_rounds: 0}":                         "pr.max_rounds is 0: give",
		"pr: {max-rounds: 2}":                         `did you mean "max_rounds"?`,
		"pr: {poll: 0s}":                              "pr.poll is 0s",
		"pr: {grace: 0s}":                             "pr.grace is 0s",
		"pr: {wait: 12}":                              `pr.wait is "12": write a number and a unit`,
		"pr: {wait: 0s}":                              "pr.wait is 0s",
		"pr:\n  bots:\n    -":                         "line 3: entry 1 of pr.bots is empty",
		`pr: {remote: ""}`:                            "pr.remote is empty",
		"pr: true":                                    `pr is "true": write keys with values`,
		"gates: {M6: {}}":                             "not a built-in gate",
		"gates: {m1: {}}":                             "write M1",
		"gates: {size: {command: wc}}":                "needs min or max",
		"gates: {M1: {min: 1, max: 2}}":               "both min and max",
		"gates: {M1: {min: .inf}}":                    "plain number",
		"gates: {M1: {max: NaN}}":                     "not a number",
		"gates: {M1: {command: x, ask: y}}":           "both command and ask",
		"gates: {M1: {phases: [archived]}}":           "has no gates",
		"gates: {M1: {hold: maybe}}":                  "true or false",
		"gates: {S2: {phases: [do]}}":                 "only after",
		"trust: full":                                 "not a trust level",
		"review: quick":                               `review is "quick": use full or lean`,
		"sandbox: false":                              "use auto, on or off",
		"tests:\n  - a\n  - 'src/[a'":                 "line 3: entry 2 of tests is \"src/[a\", which is not a valid glob",
		"tests: a, b":                                 "would be read as one glob",
		`tests: ['!a']`:                               "cannot exclude",
		`tests: [src\tests]`:                          "write / between directories",
		"protect:\n  -":                               "line 2: entry 1 of protect is empty",
		"workspace: {copy: [a/../../.env]}":           "leaves the repository",
		"workspace: {copy: ['{a,..}/x']}":             "leaves the repository",
		"workspace: {keep: /tmp}":                     "leaves the repository",
		"\nchecks:\n  test: off":                      `line 3: checks.test cannot be off`,
		"checks: {test: a, ../x: b}":                  "not a name for a check",
		"checks: {test: a, setup: b}":                 "reserved",
		"checks: {test: a, Test: b}":                  "the name of another check",
		"checks:\n  test: a\n  lint:":                 "line 3: checks.lint has no command",
		"budget: &a {<<: *a}":                         "the aliases expand",
		bomb:                                          "the aliases expand",
		strings.Repeat("[", 20_000):                   "nested deeper",
		strings.Repeat("#", config.MaxSize+1):         "over the limit of 256 KiB",
	} {
		if _, err := config.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.80q): %v, want %q", text, err, want)
		}
	}
}

func TestValidate(t *testing.T) {
	c := defaults()
	if err := config.Validate(c); err != nil {
		t.Error(err)
	}
	c.Parallel = 0
	if err := config.Validate(c); err == nil || err.Error() != "parallel is 0: give a number from 1 to 64" {
		t.Errorf("got %v", err)
	}
}

func TestRandomSettingsReadBack(t *testing.T) {
	commands := []string{"make", "! grep -q 'a: b' #c", `echo "\d" & [ -f * ]`, "true", "a\n\tb", "größe 🚀", "a,\u00a0b"}
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		want, written := defaults(), map[string]any{}
		for _, set := range []func(){
			func() {
				want.Parallel = 1 + rng.IntN(64)
				written["parallel"], want.MaxJobs = want.Parallel, max(8, 2*want.Parallel)
			},
			func() {
				want.MaxJobs = 1 + rng.IntN(256)
				written["max_jobs"], want.MaxChecks = want.MaxJobs, want.MaxJobs
			},
			func() {
				want.Budget.USD = 0.01 + 100*rng.Float64()
				written["budget"] = map[string]float64{"usd": want.Budget.USD}
			},
			func() {
				want.Timeouts.Idle = config.Duration(1 + rng.Int64N(int64(time.Hour)))
				written["timeouts"] = map[string]config.Duration{"idle": want.Timeouts.Idle}
			},
			func() { want.Tests = []string{"**/*.{ts,tsx}", "tests/"}; written["tests"] = want.Tests },
			func() {
				want.Checks = config.Checks{{Name: "test", Command: commands[rng.IntN(len(commands))]}}
				written["checks"] = map[string]string{"test": want.Checks[0].Command}
			},
		} {
			if rng.IntN(2) == 0 {
				set()
			}
		}
		for _, marshal := range []func(any) ([]byte, error){yaml.Marshal, json.Marshal, func(v any) ([]byte, error) { return json.MarshalIndent(v, "", "\t") }} {
			data, err := marshal(written)
			if err != nil {
				t.Fatal(err)
			}
			check(t, string(data), want)
		}
	}
}

func TestMutantsAreChosenByAnyValue(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{"": false, "proof: {time: 1m}": false, "proof: {mutants: }": false, "proof: {mutants: 3}": true} {
		if c, err := config.Parse([]byte(text)); err != nil || c.Proof.MutantsSet != want {
			t.Errorf("%q gives %+v, %v", text, c.Proof, err)
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add([]byte(full(f)))
	f.Add([]byte(`{"agents": {"a": &a {"cli": "claude"}, "b": {<<: [*a]}}, "checks": {"test": "x"}}`))
	sentence := regexp.MustCompile(`^(?:line [1-9]\d*: |the configuration is over)[^\n]+$`)
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := config.Parse(data)
		if err != nil && !sentence.MatchString(err.Error()) {
			t.Errorf("%q is not one sentence with a line", err)
		}
		if err == nil && config.Validate(c) != nil {
			t.Errorf("Parse accepts what Validate refuses: %v", config.Validate(c))
		}
	})
}
