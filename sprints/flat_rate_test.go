package sprints_test

import (
	"testing"
	"time"

	"github.com/scrum-cli/scrum/sprints"
)

func TestOnlyTheUsersOwnDollarsEndTheDefault(t *testing.T) {
	t.Parallel()
	plansShare := sprints.Flags{Budget: sprints.Budget{USD: 12}, DefaultUSD: true}
	settings := sprints.Settings{DefaultUSD: true}.WithFlags(plansShare).WithFlags(sprints.Flags{Budget: sprints.Budget{Tokens: 9}})
	if !settings.DefaultUSD {
		t.Error("a master plan's share counts as the user's dollars")
	}
	settings = settings.WithFlags(sprints.Flags{Budget: sprints.Budget{USD: 20}})
	if reloaded := (sprints.Settings{DefaultUSD: true}).WithFlags(settings.Flags); settings.DefaultUSD || reloaded.DefaultUSD {
		t.Errorf("the user's dollars do not hold: %+v, and reloaded %+v", settings, reloaded)
	}
}

func TestACallOnASubscriptionCountsInTokens(t *testing.T) {
	t.Parallel()
	var state sprints.State
	state.Config.Prices = map[string]sprints.Price{"codex": {Input: 100, Output: 100}}
	call := sprints.CallStarted{Seat: sprints.Seat{Role: sprints.Implementer}, Agent: "codex"}
	for name, usage := range map[string]sprints.Usage{
		"with a list price": {CostUSD: new(30.0), InputTokens: 1000},
		"with prices":       {InputTokens: 1000},
		"cut off":           {EstimatedUSD: 30, InputTokens: 1000},
		"silent":            {},
	} {
		usage.Billing = sprints.FlatRate
		reply := state.Costed(call, sprints.Reply{Outcome: sprints.Replied, Usage: usage}, time.Time{})
		if total := (sprints.Spend{}).Add(reply).Total(); total.USD != 0 || total.Tokens < 1000 {
			t.Errorf("%s: %+v", name, total)
		}
	}
}
