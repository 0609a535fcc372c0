package view

import (
	"fmt"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/estimate"
)

// EstimatedCost never shows calls without a price as free.
func EstimatedCost(state sprints.State, e estimate.Estimate) string {
	switch usd := fmt.Sprintf("about $%.2f", e.USD); {
	case state.Budget().OnSubscription() && e.USD == 0:
		return "no dollars on your subscription"
	case !e.Unpriced:
		return usd
	case len(e.FromHistory) == 0:
		return usd + " at usual prices (calls so far have had none)"
	case e.UnpricedTokens == 0:
		return usd + " plus calls without a price"
	default:
		return fmt.Sprintf("%s plus %d tokens without a price", usd, e.UnpricedTokens)
	}
}
