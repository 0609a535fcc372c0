package config

import (
	"maps"
	"math"
	"slices"

	"github.com/scrum-cli/scrum/sprints"
)

// maxPrice is far above any model's, and keeps a call's cost finite.
const maxPrice = 1e6

// requiredPrices would make tokens free if they were left out.
var requiredPrices = []string{"input", "output"}

func pricesFault(prices map[string]sprints.Price, origins Origins) *fault {
	for _, name := range slices.Sorted(maps.Keys(prices)) {
		key, p := child("prices", name), prices[name]
		read, write := p.Cached()
		if least, most := min(p.Input, p.Output, read, write), max(p.Input, p.Output, read, write); least < 0 || most > maxPrice || math.IsNaN(most) {
			return faultAt(key, "has an impossible price: give dollars for a million tokens, such as {input: 1.25, output: 10}")
		}
		for _, part := range requiredPrices {
			if _, set := origins[child(key, part)]; !set && origins != nil {
				return faultAt(key, "has no %s: give dollars for a million tokens, such as {input: 1.25, output: 10}", part)
			}
		}
	}
	return nil
}
