package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints/roles"
)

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

// AgentChoice chooses an agent, a model and an effort. What it leaves empty stays
// as it would be otherwise.
type AgentChoice struct {
	Agent  string `yaml:"agent" json:"agent,omitempty"`
	Model  string `yaml:"model" json:"model,omitempty"`
	Effort string `yaml:"effort" json:"effort,omitempty"`
}

// Over lays the choice over another. A model and an effort belong to their
// agent, so they never carry over to a different one.
func (c AgentChoice) Over(base AgentChoice) AgentChoice {
	if c.Agent != "" && c.Agent != base.Agent {
		return c
	}
	return AgentChoice{base.Agent, cmp.Or(c.Model, base.Model), cmp.Or(c.Effort, base.Effort)}
}

// Specialist is an implementer that a design may ask for by name.
type Specialist struct {
	AgentChoice `yaml:",inline"`
	// For tells the tech lead which stories suit it.
	For string `yaml:"for" json:"for,omitempty"`
}

// Route is who takes a call.
type Route struct {
	// Name is the agent's in the configuration.
	Name string
	// Agent has the model and the effort that the call is to use.
	Agent Agent
	// Why is empty where the call goes to its role's own agent.
	Why Detour
}

func (r Route) String() string {
	return strings.Join(slices.DeleteFunc([]string{r.Name, r.Agent.Model, r.Agent.Effort}, func(s string) bool { return s == "" }), " ")
}

// Detour is why a call does not go to its role's own agent and model.
type Detour string

// The detours.
const (
	ToSpecialist Detour = "specialist"
	ToStronger   Detour = "escalated"
	ToFallback   Detour = "fallback"
)

// DefaultChoice is the choice of every role that has none of its own.
func (c Config) DefaultChoice() AgentChoice { return AgentChoice{c.Agent, c.Model, c.Effort} }

// ChoiceFor returns a role's own choice over the default one.
func (c Config) ChoiceFor(role roles.Role) AgentChoice { return c.Roles[role].Over(c.DefaultChoice()) }

// RouteOf returns a role's own route.
func (c Config) RouteOf(role roles.Role) Route { return c.Resolve(c.ChoiceFor(role), role, "") }

// Routes lists every route that a sprint can take, with repeats.
func (c Config) Routes() []Route {
	var routes []Route
	for _, role := range roles.All() {
		routes = append(routes, c.RouteOf(role))
		for _, fallback := range c.Fallback {
			routes = append(routes, c.Resolve(fallback.Over(c.DefaultChoice()), role, ToFallback))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Specialists)) {
		routes = append(routes, c.Resolve(c.Specialists[name].Over(c.ChoiceFor(roles.Implementer)), roles.Implementer, ToSpecialist))
	}
	if c.Escalate != (AgentChoice{}) {
		routes = append(routes, c.Resolve(c.Escalate.Over(c.ChoiceFor(roles.Implementer)), roles.Implementer, ToStronger))
	}
	return routes
}

// Resolve returns the route of a choice, with the agent's own model and effort where it names none.
func (c Config) Resolve(choice AgentChoice, role roles.Role, why Detour) Route {
	agent := c.AgentNamed(choice.Agent)
	agent.Model = cmp.Or(choice.Model, agent.Model, usualModel(agent, role))
	agent.Effort = cmp.Or(choice.Effort, agent.Effort)
	if agent.Model == cliDefault {
		agent.Model = ""
	}
	return Route{choice.Agent, agent, why}
}

// usualModel spends Claude Code's strongest model where a mistake costs most.
// Other CLIs have no names for a tier that outlast a release.
func usualModel(agent Agent, role roles.Role) string {
	switch {
	case agent.CLI != Claude, slices.ContainsFunc(agent.Args, func(arg string) bool { return strings.HasPrefix(arg, "--model") }), agent.Env["ANTHROPIC_MODEL"] != "":
		return ""
	case role.Profile().StrongModel:
		return "opus"
	default:
		return "sonnet"
	}
}

// cliDefault as a model leaves the choice to the CLI's own settings.
const cliDefault = "default"

// AgentNamed returns a name's definition. A CLI needs none.
func (c Config) AgentNamed(name string) Agent {
	if agent, ok := c.Agents[name]; ok {
		return agent
	}
	return Agent{CLI: CLI(name)}
}

// withAgent replaces the default agent, and drops the models that were chosen for the old one.
func (c Config) withAgent(name string) Config {
	if name == "" || name == c.Agent {
		return c
	}
	old := c.Agent
	c.Agent = name
	if old == "" {
		return c
	}
	c.Model, c.Effort = "", ""
	c.Roles = maps.Clone(c.Roles)
	maps.DeleteFunc(c.Roles, func(_ roles.Role, choice AgentChoice) bool { return choice.Agent == "" })
	c.Specialists = maps.Clone(c.Specialists)
	maps.DeleteFunc(c.Specialists, func(_ string, s Specialist) bool { return s.Agent == "" })
	if c.Escalate.Agent == "" {
		c.Escalate = AgentChoice{}
	}
	return c
}

// Price is what a model charges, in dollars for a million tokens.
type Price struct {
	Input  float64 `yaml:"input" json:"input"`
	Output float64 `yaml:"output" json:"output"`
	// CacheRead and CacheWrite are Input where they are nil.
	CacheRead  *float64 `yaml:"cache_read" json:"cache_read,omitempty"`
	CacheWrite *float64 `yaml:"cache_write" json:"cache_write,omitempty"`
}

// Cached returns the prices of tokens that are read from the cache, and written to it.
func (p Price) Cached() (read, write float64) {
	return *cmp.Or(p.CacheRead, &p.Input), *cmp.Or(p.CacheWrite, &p.Input)
}

// Free reports whether input and output cost nothing.
func (p Price) Free() bool { return p.Input == 0 && p.Output == 0 }

// TypicalPrice is for estimates, where a model's own price is not known.
func TypicalPrice() Price {
	return Price{Input: 3, Output: 15, CacheRead: new(0.3), CacheWrite: new(3.75)}
}
