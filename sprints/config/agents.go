package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
)

// laterCLIs are those that have no adapter yet.
var laterCLIs = []string{"codex", "gemini", "opencode"}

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
	known := append([]string{string(sprints.Claude)}, defined...)
	switch {
	case slices.Contains(known, name):
		return nil
	case slices.Contains(laterCLIs, name):
		return laterCLI(key, name)
	}
	for i, name := range known {
		known[i] = show(name)
	}
	return faultAt(key, "is %.60q, which is neither a known CLI nor defined under agents: %s", name, suggest(name, known))
}

func laterCLI(key, name string) *fault {
	return faultAt(key, "is %s, which %s: use claude, or define an agent with a command", name, unavailable)
}

func agentFault(key string, a sprints.Agent) *fault {
	switch hasCLI, hasCommand := a.CLI != "", a.Command != nil; {
	case hasCLI && hasCommand:
		return faultAt(key, "has both cli and command: keep one of them")
	case !hasCLI && !hasCommand:
		return faultAt(key, "has neither cli nor command: add cli: claude, or command: [program, argument]")
	case hasCommand && (len(a.Command) == 0 || strings.TrimSpace(a.Command[0]) == ""):
		return faultAt(child(key, "command"), "names no program: write it as in [python3, agent.py]")
	case hasCommand && (a.Model != "" || a.Effort != ""):
		return faultAt(key, "has a model or an effort, which only a cli takes: pass it among the command's arguments")
	case slices.Contains(laterCLIs, string(a.CLI)):
		return laterCLI(child(key, "cli"), string(a.CLI))
	case hasCLI && a.CLI != sprints.Claude:
		return faultAt(child(key, "cli"), "is %.60q, which is not a known CLI: use claude, or replace cli with a command", a.CLI)
	}
	return nil
}
