package ceremonies

import (
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/sprints"
)

// detectAgent fills in the default agent where a role needs one, and anchors the user's own.
func detectAgent(c *sprints.Config, root string, watcher Watcher) error {
	for name, agent := range c.Agents {
		c.Agents[name] = agents.Anchor(agent, root)
	}
	if !slices.ContainsFunc(c.Routes(), func(r sprints.Route) bool { return r.Name == "" }) {
		return nil
	}
	if len(c.Agents) > 0 {
		return fmt.Errorf("%s defines agents and chooses none: add a line `agent: <name>`", sprints.ConfigPath)
	}
	cli, found := agents.Detect()
	if !found {
		return fmt.Errorf("no coding agent was found: install Claude Code (npm install -g @anthropic-ai/claude-code), or name your own in %s", sprints.ConfigPath)
	}
	c.Agent = string(cli)
	watcher.note("Detected the agent %s.", cli)
	return nil
}

// checkAgents makes sure of every agent that a sprint may call, since a
// fallback is first needed when nobody is watching.
func checkAgents(c sprints.Config, root string) error {
	for _, name := range agentsInUse(c) {
		if err := agents.Check(name, c.AgentNamed(name), root); err != nil {
			return err
		}
	}
	return nil
}

func agentsInUse(c sprints.Config) []string {
	var names []string
	for _, route := range c.Routes() {
		if route.Name != "" && !slices.Contains(names, route.Name) {
			names = append(names, route.Name)
		}
	}
	return names
}
