package ceremonies

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// detectAgent fills in the default agent where a role needs one, and anchors the user's own.
func detectAgent(c *sprints.Config, root string, watcher Watcher) error {
	// On a fleet, each worker anchors them in its own clone.
	if !c.Fleet.On() {
		for name, agent := range c.Agents {
			c.Agents[name] = agents.Anchor(agent, root)
		}
	}
	if !slices.ContainsFunc(c.Routes(), func(r sprints.Route) bool { return r.Name == "" }) {
		return nil
	}
	if len(c.Agents) > 0 {
		return fmt.Errorf("the configuration defines agents and chooses none: add a line `agent: <name>` to %s", sprints.ConfigPath)
	}
	switch installed := agents.Installed(); len(installed) {
	case 0:
		return fmt.Errorf("no coding agent was found: install Claude Code (npm install -g @anthropic-ai/claude-code), Codex, Gemini CLI or OpenCode, or name your own in %s", sprints.ConfigPath)
	case 1:
		c.Agent = string(installed[0])
		watcher.note("Detected the agent %s.", c.Agent)
		return nil
	default:
		// Having installed a CLI is no consent to send this project to its vendor.
		return fmt.Errorf("several agents are installed %v, and none is chosen: pass --agent %[2]s or another, or choose for good with `scrum config init --user --agent %[2]s`", installed, installed[0])
	}
}

// checkSettings also makes sure of every agent that a sprint may call, since a
// fallback is first needed when nobody is watching.
func checkSettings(c sprints.Config, root string) error {
	if err := config.Validate(c); err != nil {
		return err
	}
	for _, name := range agentsHere(c) {
		if err := agents.Check(name, c.AgentNamed(name), root); err != nil {
			return err
		}
	}
	return nil
}

// agentsHere lists the agents that this machine needs. A fleet's workers have their own.
func agentsHere(c sprints.Config) []string {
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

// checkVendor asks about an agent once, if any of its routes leaves the model to it.
func checkVendor(ctx context.Context, c sprints.Config, name string) error {
	for _, route := range c.Routes() {
		if route.Name == name && route.Agent.Model == "" {
			return agents.CheckVendor(ctx, name, route.Agent, os.Environ())
		}
	}
	return nil
}

// announce tells where the code will go and whether jobs are confined. It refuses
// a vendor that the user did not choose, and the lack of a sandbox that they insist on.
func announce(ctx context.Context, c sprints.Config, watcher Watcher) error {
	for _, name := range agentsHere(c) {
		if err := checkVendor(ctx, c, name); err != nil {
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
	watcher.note("Agents: %s.", strings.Join(routes, ", "))
	if c.Fleet.On() {
		watcher.note("Agents and checks run on the workers of %s, and the code goes through the remote %s.", c.Fleet.Address, c.Fleet.Remote)
		return nil
	}
	if c.Sandbox == sprints.SandboxOff {
		return nil
	}
	switch _, err := sandbox.Find(ctx); {
	case err == nil:
		watcher.note("Agents and checks run in a sandbox.")
	case c.Sandbox == sprints.SandboxOn:
		return fmt.Errorf("sandbox is on, but %w", err)
	default:
		watcher.note("Agents and checks run without a sandbox, because %v.", err)
	}
	return nil
}
