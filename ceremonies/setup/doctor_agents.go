package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/sprints/config"
)

func examineAgents(ctx context.Context, c *config.Config, root string, tell func(Diagnosis)) {
	if err := settings.DetectAgent(c, root, nil); err != nil {
		tell(faultIn("agent", err))
	}
	for _, name := range settings.AgentsHere(*c) {
		tell(examineAgent(ctx, *c, name, root))
	}
	if unpriced := settings.Unpriced(*c); len(unpriced) > 0 {
		tell(Diagnosis{"prices", Warning,
			fmt.Sprintf("no cost is known for %s, so budget.tokens caps those calls and budget.usd does not", strings.Join(unpriced, ", ")),
			"add `prices: {<agent or model>: {input: <dollars>, output: <dollars>}}`, for a million tokens each"})
	}
}

func examineAgent(ctx context.Context, c config.Config, name, root string) Diagnosis {
	subject, agent := "agent "+name, c.AgentNamed(name)
	err := agents.Check(name, agent, root)
	if err == nil {
		err = settings.CheckVendor(ctx, c, name)
	}
	if unusable, ok := errors.AsType[*agents.UnusableError](err); ok {
		return Diagnosis{subject, Fault, unusable.Cause, unusable.Fix}
	}
	standing := agents.Inspect(ctx, agent, os.Environ())
	if standing.Tested == "" {
		return healthy(subject, "its program is installed")
	}
	version := "version " + cmp.Or(standing.Version, "unknown")
	if standing.Version != standing.Tested {
		version += " (tested: " + standing.Tested + ")"
	}
	switch standing.Login {
	case call.LoginFound:
		return healthy(subject, "%s, with a login; %s", version, billing(standing))
	case call.LoginMissing:
		return Diagnosis{subject, Fault, version + ", without a login", standing.Fix}
	default:
		finding := version + "; only a paid call would show whether it is logged in"
		if standing.Billed != "" {
			finding += "; " + billing(standing)
		}
		return Diagnosis{subject, Warning, finding, "run it once yourself"}
	}
}

// billing says who pays for an agent's calls.
func billing(standing agents.Status) string {
	switch {
	case standing.Billed == "":
		return "it does not say who is billed"
	case standing.FlatRate:
		return "calls are billed to " + standing.Billed + " at a flat rate, so budget.tokens caps them unless you set dollars"
	case standing.Unused != "":
		return "calls are billed to " + standing.Billed + ", and not to " + standing.Unused
	default:
		return "calls are billed to " + standing.Billed
	}
}
