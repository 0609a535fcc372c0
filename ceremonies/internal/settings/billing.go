package settings

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/sprints/config"
)

// FlatRateAgents lists, and tells of, the agents here whose calls the default
// dollars do not cap, because a subscription covers them.
func FlatRateAgents(ctx context.Context, settings config.Settings, note progress.Note) []string {
	if !settings.DefaultUSD {
		return nil
	}
	names := AgentsHere(settings.Config)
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
