package config

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints/roles"
)

var (
	specialistName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)
	modelName      = regexp.MustCompile(`^\w[[:graph:]]*$`)
)

func (v *validator) routes() {
	for _, name := range slices.Sorted(maps.Keys(v.Agents)) {
		v.agent(child("agents", name), v.Agents[name])
	}
	v.agentName("agent", v.Agent)
	v.model("", v.DefaultChoice(), v.Agent)
	for _, role := range slices.Sorted(maps.Keys(v.Roles)) {
		key := child("roles", string(role))
		if v.first == nil && !slices.Contains(roles.All(), role) {
			v.first = &fault{key, fmt.Sprintf("unknown role %.60q: %s", role, suggest(string(role), names(roles.All())))}
		}
		v.choice(key, v.Roles[role], v.Agent)
	}
	v.fallback()
	implementer := v.RouteOf(roles.Implementer).Name
	for _, name := range slices.Sorted(maps.Keys(v.Specialists)) {
		key := child("specialists", name)
		if !specialistName.MatchString(name) {
			v.fail(key, `is not a name that a design can give: use one word of lowercase letters, digits, "-" and "_"`)
		}
		v.choice(key, v.Specialists[name].AgentChoice, implementer)
	}
	if v.Escalate != (AgentChoice{}) {
		v.choice("escalate", v.Escalate, implementer)
	}
}

func (v *validator) fallback() {
	seen := map[string]bool{}
	for i, choice := range v.Fallback {
		key := entry("fallback", i)
		switch {
		case choice.Agent == "":
			v.fail(key, "names no agent: write it as in [codex], or [{agent: codex, effort: high}]")
		case seen[choice.Agent]:
			v.fail(key, "names %.60q again: to fall back on another of its models, define that under agents", choice.Agent)
		}
		seen[choice.Agent] = true
		v.choice(key, choice, "")
	}
}

// choice checks a choice of agent, model and effort. usual is the agent if it names none.
func (v *validator) choice(key string, choice AgentChoice, usual string) {
	if choice == (AgentChoice{}) {
		v.fail(key, "chooses nothing: name an agent, or write it as in {model: opus, effort: high}")
	}
	v.agentName(key, choice.Agent)
	v.model(key, choice, cmp.Or(choice.Agent, usual))
}

func (v *validator) model(key string, choice AgentChoice, agent string) {
	for _, setting := range [][2]string{{"model", choice.Model}, {"effort", choice.Effort}} {
		switch key, value := child(key, setting[0]), setting[1]; {
		case value == "":
		case !modelName.MatchString(value):
			v.fail(key, "is %.60q: give one word, as the agent's CLI spells it", value)
		case setting[0] == "effort" && v.AgentNamed(agent).CLI == Gemini:
			v.fail(key, noGeminiEffort)
		case v.AgentNamed(agent).Command != nil:
			v.fail(key, "is set for %.60q, a command, which takes none: pass it among the command's arguments", agent)
		}
	}
}

// agentName checks the name of the agent that a key chooses, if it chooses one.
func (v *validator) agentName(key, name string) {
	// A suggestion is slow to find among many agents, so only the first fault gets one.
	if _, defined := v.Agents[name]; defined || name == "" || slices.Contains(CLIs(), CLI(name)) || v.first != nil {
		return
	}
	known := names(CLIs())
	for _, other := range slices.Sorted(maps.Keys(v.Agents)) {
		known = append(known, show(other))
	}
	v.fail(key, "is %.60q, which is neither a known CLI nor defined under agents: %s", name, suggest(name, known))
}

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

// maxPrice is far above any model's, and keeps a call's cost finite.
const maxPrice = 1e6

// requiredPrices would make tokens free if they were left out.
var requiredPrices = []string{"input", "output"}

func (v *validator) prices(origins Origins) {
	for _, name := range slices.Sorted(maps.Keys(v.Prices)) {
		key, p := child("prices", name), v.Prices[name]
		read, write := p.Cached()
		if least, most := min(p.Input, p.Output, read, write), max(p.Input, p.Output, read, write); least < 0 || most > maxPrice || math.IsNaN(most) {
			v.fail(key, "has an impossible price: give dollars for a million tokens, such as {input: 1.25, output: 10}")
		}
		for _, part := range requiredPrices {
			if _, set := origins[child(key, part)]; !set && origins != nil {
				v.fail(key, "has no %s: give dollars for a million tokens, such as {input: 1.25, output: 10}", part)
			}
		}
	}
}
