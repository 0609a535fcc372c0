package config

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// maxPrice is far above any model's, and keeps a call's cost finite.
const maxPrice = 1e6

// requiredPrices would make tokens free if they were left out.
var requiredPrices = []string{"input", "output"}

func (v *validator) prices(origins Origins) {
	for _, name := range slices.Sorted(maps.Keys(v.Prices)) {
		key, p := child("prices", name), v.Prices[name]
		read, write := p.Cached()
		if least, most := min(p.Input, p.Output, read, write), max(p.Input, p.Output, read, write); least < 0 || most > maxPrice || math.IsNaN(most) {
			v.fail(key, "has an impossible price: give dollars for a million tokens, such as {input: 1.25, output: 10}")
		}
		for _, part := range requiredPrices {
			if _, set := origins[child(key, part)]; !set && origins != nil {
				v.fail(key, "has no %s: give dollars for a million tokens, such as {input: 1.25, output: 10}", part)
			}
		}
	}
}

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

func (p Price) Free() bool { return p.Input == 0 && p.Output == 0 }

// TypicalPrice is for estimates, where a model's own price is not known.
func TypicalPrice() Price {
	return Price{Input: 3, Output: 15, CacheRead: new(0.3), CacheWrite: new(3.75)}
}
