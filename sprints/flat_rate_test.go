package sprints_test

import (
	"testing"
	"time"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func TestOnlyTheUsersOwnDollarsEndTheDefault(t *testing.T) {
	t.Parallel()
	plansShare := config.Flags{Budget: config.Budget{USD: 12}, DefaultUSD: true}
	settings := config.Settings{DefaultUSD: true}.WithFlags(plansShare).WithFlags(config.Flags{Budget: config.Budget{Tokens: 9}})
	if !settings.DefaultUSD {
		t.Error("a master plan's share counts as the user's dollars")
	}
	settings = settings.WithFlags(config.Flags{Budget: config.Budget{USD: 20}})
	if reloaded := (config.Settings{DefaultUSD: true}).WithFlags(settings.Flags); settings.DefaultUSD || reloaded.DefaultUSD {
		t.Errorf("the user's dollars do not hold: %+v, and reloaded %+v", settings, reloaded)
	}
}

func TestACallOnASubscriptionCountsInTokens(t *testing.T) {
	t.Parallel()
	var state sprints.State
	state.Config.Prices = map[string]config.Price{"codex": {Input: 100, Output: 100}}
	call := sprints.CallStarted{Assignee: calls.Assignee{Role: roles.Implementer}, Agent: "codex"}
	for name, usage := range map[string]calls.Usage{
		"with a list price": {CostUSD: new(30.0), InputTokens: 1000},
		"with prices":       {InputTokens: 1000},
		"cut off":           {EstimatedUSD: 30, InputTokens: 1000},
		"silent":            {},
	} {
		usage.Billing = calls.FlatRate
		reply := state.Costed(call, calls.Reply{Outcome: calls.Replied, Usage: usage}, time.Time{})
		if total := (calls.Spend{}).Add(reply).Total(); total.USD != 0 || total.Tokens < 1000 {
			t.Errorf("%s: %+v", name, total)
		}
	}
}
