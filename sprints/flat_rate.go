package sprints

import "slices"

// Billing says how a call is paid for, where the sprint's budget has the default dollars.
type Billing string

const (
	// FlatRate means that a subscription covers the call. Its tokens count, and no dollars.
	FlatRate Billing = "flat-rate"
	// Metered means that a call on a subscription was charged all the same.
	Metered Billing = "metered"
)

// flatRate reports whether a role's next call is likely to cost no dollars: it
// has cost none so far, and its agent's login is a subscription. The driver of a
// fleet learns that only from the calls.
func (s State) flatRate(role Role) bool {
	spend := s.Spend[role]
	switch {
	case !s.DefaultUSD, spend.Total().USD > 0:
		return false
	case spend.FlatRate > 0:
		return true
	case s.Config.Fleet.On():
		all := s.Spent()
		return all.FlatRate > 0 && all.Total().USD == 0
	}
	return slices.Contains(s.FlatRateAgents, s.Config.RouteOf(role).Name)
}

// tokensFor is how many tokens stand in for an estimate in dollars.
func tokensFor(usd float64) int64 { return int64(usd / TypicalPrice().Output * 1e6) }

// roomInTokens is Room for the roles that a subscription covers.
func (s State) roomInTokens() float64 {
	var perStory int64
	for _, role := range s.callsAhead(&Story{}) {
		if s.flatRate(role) {
			perStory += max(tokensFor(usualCost(role)), s.likely(role).Tokens)
		}
	}
	if perStory == 0 {
		return MaxStories
	}
	return float64(s.left().Tokens) / float64(perStory)
}
