package sprints

import (
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// FlatRate reports whether a role's next call is likely to cost no dollars. One
// that does all the same, as a fallback's may, is metered like any other.
func (s State) FlatRate(role roles.Role) bool {
	if !s.DefaultUSD {
		return false
	}
	if !s.Config.Fleet.On() {
		return len(s.FlatRateAgents) > 0 && slices.Contains(s.FlatRateAgents, s.Config.RouteOf(role).Name)
	}
	// The workers have logins of their own, which only their calls tell of.
	spend := s.Spend[role]
	if spend.Calls == 0 {
		spend = s.Spent()
	}
	return spend.FlatRate > 0 && spend.Total().USD == 0
}

// OnSubscription reports whether the implementers, who cost the most, are likely to pay no dollars.
func (s State) OnSubscription() bool { return s.FlatRate(roles.Implementer) }

// Cap names the budget that binds the sprint: "$20.00", or on a subscription its tokens.
func (s State) Cap() string {
	if s.OnSubscription() {
		return fmt.Sprintf("%d tokens", s.Config.Budget.Tokens)
	}
	return fmt.Sprintf("$%.2f", s.Config.Budget.USD)
}

// TokensFor is how many tokens stand in for an estimate in dollars.
func TokensFor(usd float64) int64 { return int64(usd / config.TypicalPrice().Output * 1e6) }
