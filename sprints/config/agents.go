package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

const noGeminiEffort = "is set for Gemini CLI, which takes none: set its thinking level in its own settings"

// agent checks one agent's definition.
func (v *validator) agent(key string, a Agent) {
	var kinds []string
	for kind, given := range map[string]bool{"cli": a.CLI != "", "acp": a.ACP != nil, "command": a.Command != nil} {
		if given {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	switch {
	case len(kinds) > 1:
		v.fail(key, "has both %s and %s: keep one of them", kinds[0], kinds[1])
	case len(kinds) == 0:
		v.fail(key, "has neither cli, acp nor command: add cli: claude, or command: [program, argument]")
	case a.Command != nil && namesNoProgram(a.Command):
		v.fail(child(key, "command"), "names no program: write it as in [python3, agent.py]")
	case a.ACP != nil && namesNoProgram(a.ACP):
		v.fail(child(key, "acp"), "names no program: write it as in [opencode, acp]")
	case a.Command != nil && (a.Model != "" || a.Effort != ""):
		v.fail(key, "has a model or an effort, which only a cli takes: pass it among the command's arguments")
	case a.CLI == Gemini && a.Effort != "":
		v.fail(child(key, "effort"), noGeminiEffort)
	case a.CLI == "" && a.Args != nil:
		v.fail(child(key, "args"), "is for a cli: add the arguments to the list under %s", kinds[0])
	case a.CLI != "" && !slices.Contains(CLIs(), a.CLI):
		v.fail(child(key, "cli"), "is %.60q, which is not a known CLI: %s", a.CLI, suggest(string(a.CLI), names(CLIs())))
	}
	v.env(child(key, "env"), a.Env)
}

func namesNoProgram(argv []string) bool {
	return len(argv) == 0 || strings.TrimSpace(argv[0]) == ""
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	secretName   = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD)$`)
)

// shortestSecret lets through the placeholders that local model servers take for a key.
const shortestSecret = 20

func (v *validator) env(key string, env map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		switch value := env[name]; {
		case !variableName.MatchString(name):
			v.fail(child(key, name), "is not a variable's name: use letters, digits and underscores")
		case secretName.MatchString(name) && len(value) >= shortestSecret && !strings.Contains(value, "${"):
			v.fail(child(key, name), `looks like a secret, and the configuration is recorded in git: export it, and write "${NAME}" here`)
		}
	}
}

// Agent says how to start an agent. It has one of CLI, ACP and Command.
type Agent struct {
	CLI CLI `yaml:"cli" json:"cli,omitempty"`
	// ACP is a program that speaks the Agent Client Protocol, with its arguments.
	ACP []string `yaml:"acp" json:"acp,omitempty"`
	// Command is a program that reads a prompt and writes a report, with its arguments.
	Command []string `yaml:"command" json:"command,omitempty"`

	Model  string `yaml:"model" json:"model,omitempty"`
	Effort string `yaml:"effort" json:"effort,omitempty"`
	// Args are added to a CLI's command line.
	Args []string `yaml:"args" json:"args,omitempty"`
	// Env is added to the agent's environment. A ${NAME} in a value is read
	// when the agent starts, so that no secret is recorded.
	Env map[string]string `yaml:"env" json:"env,omitempty"`
}

// CLI names a coding agent that has an adapter.
type CLI string

// The CLIs, by the names of their programs.
const (
	Claude   CLI = "claude"
	Codex    CLI = "codex"
	Gemini   CLI = "gemini"
	OpenCode CLI = "opencode"
)

// CLIs lists them all, in the order in which an installed one is looked for.
func CLIs() []CLI { return []CLI{Claude, Codex, Gemini, OpenCode} }
