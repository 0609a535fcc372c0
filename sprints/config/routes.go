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

func agentsFault(c Config) *fault {
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		if f := agentFault(child("agents", name), c.Agents[name]); f != nil {
			return f
		}
	}
	if c.Agent != "" {
		if f := choiceFault("agent", c.Agent, c); f != nil {
			return f
		}
	}
	if f := cmp.Or(modelFault("", AgentChoice{Model: c.Model, Effort: c.Effort}, c.Agent, c), rolesFault(c), fallbackFault(c)); f != nil {
		return f
	}
	implementer := c.RouteOf(roles.Implementer).Name
	for _, name := range slices.Sorted(maps.Keys(c.Specialists)) {
		key := child("specialists", name)
		if !specialistName.MatchString(name) {
			return faultAt(key, `is not a name that a design can give: use one word of small letters, digits, "-" and "_"`)
		}
		if f := castingFault(key, c.Specialists[name].AgentChoice, implementer, c); f != nil {
			return f
		}
	}
	if c.Escalate != (AgentChoice{}) {
		return castingFault("escalate", c.Escalate, implementer, c)
	}
	return nil
}

func rolesFault(c Config) *fault {
	roles := names(roles.All())
	for _, role := range slices.Sorted(maps.Keys(c.Roles)) {
		key := child("roles", string(role))
		if !slices.Contains(roles, string(role)) {
			return &fault{key, fmt.Sprintf("unknown role %.60q: %s", role, suggest(string(role), roles))}
		}
		if f := castingFault(key, c.Roles[role], c.Agent, c); f != nil {
			return f
		}
	}
	return nil
}

func fallbackFault(c Config) *fault {
	for i, casting := range c.Fallback {
		key := entry("fallback", i)
		if casting.Agent == "" {
			return faultAt(key, "names no agent: write it as in [codex], or [{agent: codex, effort: high}]")
		}
		if slices.ContainsFunc(c.Fallback[:i], func(earlier AgentChoice) bool { return earlier.Agent == casting.Agent }) {
			return faultAt(key, "names %.60q again: to fall back on another of its models, define that under agents", casting.Agent)
		}
		if f := castingFault(key, casting, "", c); f != nil {
			return f
		}
	}
	return nil
}

// castingFault checks a choice of agent, model and effort. Usual is the agent if it names none.
func castingFault(key string, casting AgentChoice, usual string, c Config) *fault {
	if casting == (AgentChoice{}) {
		return faultAt(key, "chooses nothing: name an agent, or write it as in {model: opus, effort: high}")
	}
	if casting.Agent != "" {
		if f := choiceFault(key, casting.Agent, c); f != nil {
			return f
		}
	}
	return modelFault(key, casting, cmp.Or(casting.Agent, usual), c)
}

func modelFault(key string, casting AgentChoice, agent string, c Config) *fault {
	for _, setting := range [][2]string{{"model", casting.Model}, {"effort", casting.Effort}} {
		switch key, value := child(key, setting[0]), setting[1]; {
		case value == "":
		case !modelName.MatchString(value):
			return faultAt(key, "is %.60q: give one word, as the agent's CLI spells it", value)
		case setting[0] == "effort" && c.AgentNamed(agent).CLI == Gemini:
			return faultAt(key, noGeminiEffort)
		case c.AgentNamed(agent).Command != nil:
			return faultAt(key, "is set for %.60q, a command, which takes none: pass it among the command's arguments", agent)
		}
	}
	return nil
}

// choiceFault checks the name of the agent that a key chooses.
func choiceFault(key, name string, c Config) *fault {
	known := append(names(CLIs()), slices.Sorted(maps.Keys(c.Agents))...)
	if slices.Contains(known, name) {
		return nil
	}
	for i, name := range known {
		known[i] = show(name)
	}
	return faultAt(key, "is %.60q, which is neither a known CLI nor defined under agents: %s", name, suggest(name, known))
}
