package sprints

import "cmp"

// Price is what a model charges, in dollars for a million tokens.
type Price struct {
	Input  float64 `yaml:"input" json:"input"`
	Output float64 `yaml:"output" json:"output"`
	// CacheRead and CacheWrite are Input where they are nil.
	CacheRead  *float64 `yaml:"cache_read" json:"cache_read,omitempty"`
	CacheWrite *float64 `yaml:"cache_write" json:"cache_write,omitempty"`
}

// Cached returns the prices of tokens that are read from the cache, and written to it.
func (p Price) Cached() (read, write float64) {
	return *cmp.Or(p.CacheRead, &p.Input), *cmp.Or(p.CacheWrite, &p.Input)
}

// TypicalPrice is for estimates, where a model's own price is not known.
func TypicalPrice() Price {
	return Price{Input: 3, Output: 15, CacheRead: new(0.3), CacheWrite: new(3.75)}
}

// Of returns what the tokens cost, in dollars.
func (p Price) Of(usage Usage) float64 {
	written := min(plausible(usage.CacheWriteTokens), plausible(usage.InputTokens))
	fresh, read, output := plausible(usage.InputTokens)-written, plausible(usage.CacheReadTokens), plausible(usage.OutputTokens)
	toRead, toWrite := p.Cached()
	return (float64(fresh)*p.Input + float64(output)*p.Output + float64(read)*toRead + float64(written)*toWrite) / 1e6
}

func (p Price) free() bool { return p.Input == 0 && p.Output == 0 }

// Priced gives a cost to a call that reported only tokens, if prices has an entry
// for it. Estimated tokens give an estimated cost, with or without an entry.
// A call that a subscription covers loses its cost, so that its tokens count.
func (c Config) Priced(call CallStarted, usage Usage) Usage {
	if usage.Billing == FlatRate {
		if usage.CostUSD != nil && *usage.CostUSD > 0 {
			usage.CostUSD = nil
		}
		usage.EstimatedUSD = 0
		return usage
	}
	if usage.CostUSD != nil || !usage.hasTokens() {
		return usage
	}
	switch price, name := c.priceOf(call, usage); {
	case usage.TokensEstimated:
		usage.EstimatedUSD, usage.PricedAs = price.Of(usage), name
	case name != "":
		usage.CostUSD, usage.EstimatedUSD, usage.PricedAs = new(price.Of(usage)), 0, name
	}
	return usage
}

// priceOf finds the entry of prices for the model that a call named, the model
// that it was asked for, or its agent. Without one it returns the typical price and no name.
func (c Config) priceOf(call CallStarted, usage Usage) (_ Price, name string) {
	for _, name := range []string{usage.Model, call.Model, call.Agent} {
		if price, ok := c.Prices[name]; ok {
			return price, name
		}
	}
	return TypicalPrice(), ""
}

// PricedAll is Priced for each of a call's attempts.
func (c Config) PricedAll(call CallStarted, attempts []Usage) (priced []Usage) {
	for _, usage := range attempts {
		priced = append(priced, c.Priced(call, usage))
	}
	return priced
}
