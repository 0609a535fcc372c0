package settings

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// DetectAgent fills in the default agent where a role needs one, and resolves the paths of the user's own.
func DetectAgent(c *config.Config, root string, note progress.Note) error {
	// On a fleet, each worker resolves them in its own clone.
	if !c.Fleet.On() {
		for name, agent := range c.Agents {
			c.Agents[name] = agents.ResolveProgram(agent, root)
		}
	}
	if !slices.ContainsFunc(c.Routes(), func(r config.Route) bool { return r.Name == "" }) {
		return nil
	}
	if len(c.Agents) > 0 {
		return advice.Errorf("the configuration defines agents and chooses none").WithFix("add a line `agent: <name>` to %s", config.Path)
	}
	switch installed := agents.Installed(); len(installed) {
	case 0:
		return advice.Errorf("no coding agent was found").
			WithFix("install Claude Code (npm install -g @anthropic-ai/claude-code), Codex, Gemini CLI or OpenCode, or name your own in %s", config.Path)
	case 1:
		c.Agent = string(installed[0])
		note.Printf("Detected the agent %s.", c.Agent)
		return nil
	default:
		// Having installed a CLI is no consent to send this project to its vendor.
		return advice.Errorf("several agents are installed %v, and none is chosen", installed).
			WithFix("pass --agent %[1]s or another, or set a default with `scrum config init --user --agent %[1]s`", installed[0])
	}
}

// Validate checks the configuration and every agent that a sprint may call, since a
// fallback is first needed when nobody is watching.
func Validate(c config.Config, root string) error {
	if err := config.Validate(c); err != nil {
		return err
	}
	for _, name := range LocalAgents(c) {
		if err := agents.Check(name, c.AgentNamed(name), root); err != nil {
			return err
		}
	}
	return nil
}

// LocalAgents lists the agents that this machine needs. A fleet's workers have their own.
func LocalAgents(c config.Config) []string {
	if c.Fleet.On() {
		return nil
	}
	var names []string
	for _, route := range c.Routes() {
		if route.Name != "" && !slices.Contains(names, route.Name) {
			names = append(names, route.Name)
		}
	}
	return names
}

// CheckVendor asks about an agent once, if any of its routes leaves the model to it.
func CheckVendor(ctx context.Context, c config.Config, name string) error {
	for _, route := range c.Routes() {
		if route.Name == name && route.Agent.Model == "" {
			return agents.CheckVendor(ctx, name, route.Agent, os.Environ())
		}
	}
	return nil
}

// Announce tells where the code will go and whether jobs are confined. It refuses
// a vendor that the user did not choose, and the lack of a sandbox that they insist on.
func Announce(ctx context.Context, c config.Config, note progress.Note) error {
	for _, name := range LocalAgents(c) {
		if err := CheckVendor(ctx, c, name); err != nil {
			return err
		}
	}
	var routes []string
	for _, route := range c.Routes() {
		text := route.String()
		if route.Why != "" {
			text += " (" + string(route.Why) + ")"
		}
		if !slices.Contains(routes, text) {
			routes = append(routes, text)
		}
	}
	note.Printf("Agents: %s.", strings.Join(routes, ", "))
	if unpriced := Unpriced(c); len(unpriced) > 0 {
		note.Printf("No cost is known for %s, so %d tokens cap those calls, and the budget in dollars does not: see `scrum doctor`.", strings.Join(unpriced, ", "), c.Budget.Tokens)
	}
	if c.Fleet.On() {
		note.Printf("Agents and checks run on the workers of %s, and the code goes through the remote %s.", c.Fleet.Address, c.Fleet.Remote)
		return nil
	}
	if c.Sandbox == config.SandboxOff {
		return nil
	}
	_, how, err := sandbox.Choose(ctx, c.Sandbox)
	if err != nil {
		return err
	}
	note.Printf("Agents and checks run %s.", how)
	return nil
}

// CheckReroutes validates each route as if it were in the configuration.
func CheckReroutes(c config.Config, reroutes map[calls.Assignee]config.AgentChoice, root string) error {
	for assignee, choice := range reroutes {
		c.Roles = map[roles.Role]config.AgentChoice{assignee.Role: choice}
		if err := config.Validate(c); err != nil {
			return err
		}
		if c.Fleet.On() {
			continue
		}
		route := c.RouteOf(assignee.Role)
		if err := agents.Check(route.Name, route.Agent, root); err != nil {
			return err
		}
	}
	return nil
}

// Unpriced lists the routes whose CLI reports only tokens, and that prices does not cover.
func Unpriced(c config.Config) (unpriced []string) {
	for _, route := range c.Routes() {
		_, byAgent := c.Prices[route.Name]
		_, byModel := c.Prices[route.Agent.Model]
		name := strings.TrimSpace(route.Name + " " + route.Agent.Model)
		if !agents.ReportsCost(route.Agent) && !byAgent && !byModel && !slices.Contains(unpriced, name) {
			unpriced = append(unpriced, name)
		}
	}
	return unpriced
}

// FlatRateAgents lists and announces the agents here whose calls the default
// dollars do not cap, because a subscription covers them.
func FlatRateAgents(ctx context.Context, settings config.Settings, note progress.Note) []string {
	if !settings.DefaultUSD {
		return nil
	}
	names := LocalAgents(settings.Config)
	for _, route := range settings.Config.Routes() {
		if slices.Contains(names, route.Name) && !agents.FlatRate(ctx, route.Agent, os.Environ()) {
			names = slices.DeleteFunc(names, func(name string) bool { return name == route.Name })
		}
	}
	if len(names) == 0 {
		return nil
	}
	note.Printf("A subscription covers %s, so %d tokens cap those calls. Dollars do only if you set budget.usd or --max-budget-usd.",
		strings.Join(names, ", "), settings.Config.Budget.Tokens)
	return names
}
