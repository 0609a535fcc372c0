package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/scrum-cli/scrum/sprints/roles"
)

// routeKeys are the settings that say where code is sent.
var routeKeys = []string{"agent", "model", "effort", "roles", "specialists", "fallback", "escalate"}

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
			v.fail(key, `is not a name that a design can give: use one word of small letters, digits, "-" and "_"`)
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
