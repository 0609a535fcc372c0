package sprints

import (
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Priced gives a cost to a call that reported only tokens, if prices has an entry
// for it. Estimated tokens give an estimated cost, with or without an entry.
// A call that a subscription covers loses its cost, so that its tokens count.
func Priced(c config.Config, call CallStarted, usage calls.Usage) calls.Usage {
	if usage.Billing == calls.FlatRate {
		if usage.CostUSD != nil && *usage.CostUSD > 0 {
			usage.CostUSD = nil
		}
		usage.EstimatedUSD = 0
		return usage
	}
	if usage.CostUSD != nil || !usage.HasTokens() {
		return usage
	}
	switch price, name := priceOf(c, call, usage); {
	case usage.TokensEstimated:
		usage.EstimatedUSD, usage.PricedAs = calls.CostOf(price, usage), name
	case name != "":
		usage.CostUSD, usage.EstimatedUSD, usage.PricedAs = new(calls.CostOf(price, usage)), 0, name
	}
	return usage
}

// priceOf finds the entry of prices for the model that a call named, the model
// that it was asked for, or its agent. Without one it returns the typical price and no name.
func priceOf(c config.Config, call CallStarted, usage calls.Usage) (_ config.Price, name string) {
	for _, name := range []string{usage.Model, call.Model, call.Agent} {
		if price, ok := c.Prices[name]; ok {
			return price, name
		}
	}
	return config.TypicalPrice(), ""
}

// PricedAll is Priced for each of a call's attempts.
func PricedAll(c config.Config, call CallStarted, attempts []calls.Usage) (priced []calls.Usage) {
	for _, usage := range attempts {
		priced = append(priced, Priced(c, call, usage))
	}
	return priced
}
