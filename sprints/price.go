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

// Priced gives a cost to a call that reported only tokens, if prices has the
// model that it named, the model that it was asked for, or its agent. A call
// that reported no tokens either stays unpriced.
func (c Config) Priced(call CallStarted, usage Usage) Usage {
	written := min(plausible(usage.CacheWriteTokens), plausible(usage.InputTokens))
	fresh, read, output := plausible(usage.InputTokens)-written, plausible(usage.CacheReadTokens), plausible(usage.OutputTokens)
	if usage.CostUSD != nil || fresh+written+read+output == 0 {
		return usage
	}
	for _, name := range []string{usage.Model, call.Model, call.Agent} {
		if p, ok := c.Prices[name]; ok {
			toRead, toWrite := p.Cached()
			perMillion := float64(fresh)*p.Input + float64(output)*p.Output + float64(read)*toRead + float64(written)*toWrite
			usage.CostUSD, usage.PricedAs = new(perMillion/1e6), name
			break
		}
	}
	return usage
}

// PricedAll is Priced for each of a call's attempts.
func (c Config) PricedAll(call CallStarted, attempts []Usage) (priced []Usage) {
	for _, usage := range attempts {
		priced = append(priced, c.Priced(call, usage))
	}
	return priced
}
