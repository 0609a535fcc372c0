package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/scrum-cli/scrum/sprints"
)

func agentsFault(c sprints.Config) *fault {
	names := slices.Sorted(maps.Keys(c.Agents))
	for _, name := range names {
		if f := agentFault(child("agents", name), c.Agents[name]); f != nil {
			return f
		}
	}
	if c.Agent != "" {
		if f := choiceFault("agent", c.Agent, names); f != nil {
			return f
		}
	}
	var roles []string
	for _, role := range sprints.Roles() {
		roles = append(roles, string(role))
	}
	for _, role := range slices.Sorted(maps.Keys(c.Roles)) {
		key := child("roles", string(role))
		if !slices.Contains(roles, string(role)) {
			return &fault{key, fmt.Sprintf("unknown role %.60q: %s", role, suggest(string(role), roles))}
		}
		if f := choiceFault(key, c.Roles[role], names); f != nil {
			return f
		}
	}
	return nil
}

// choiceFault checks the name of the agent that a key chooses.
func choiceFault(key, name string, defined []string) *fault {
	known := append(cliNames(), defined...)
	if slices.Contains(known, name) {
		return nil
	}
	for i, name := range known {
		known[i] = show(name)
	}
	return faultAt(key, "is %.60q, which is neither a known CLI nor defined under agents: %s", name, suggest(name, known))
}
