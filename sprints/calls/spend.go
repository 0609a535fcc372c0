package calls

import (
	"fmt"
	"math"

	"github.com/scrum-cli/scrum/sprints/config"
)

// Cost is an amount of both things that a budget caps.
type Cost struct {
	USD float64
	// Tokens are those of calls without a price.
	Tokens int64
}

// Plus adds two costs.
func (c Cost) Plus(other Cost) Cost {
	// Rounding keeps sums of cents exact, so that a call that just fits is funded.
	return Cost{math.Round((c.USD+other.USD)*1e9) / 1e9, c.Tokens + other.Tokens}
}

// Minus subtracts a cost.
func (c Cost) Minus(other Cost) Cost { return c.Plus(Cost{-other.USD, -other.Tokens}) }

// AtLeast takes the larger dollars and the larger tokens of the two.
func (c Cost) AtLeast(other Cost) Cost {
	return Cost{max(c.USD, other.USD), max(c.Tokens, other.Tokens)}
}

// Within reports whether the budget covers the cost.
func (c Cost) Within(budget config.Budget) bool {
	return c.USD <= budget.USD && c.Tokens <= budget.Tokens
}

// Exhausts reports whether nothing remains of left. A cap that was met exactly
// does not stop calls that take nothing from it.
func (c Cost) Exhausts(left Cost) bool {
	dollars := c.USD > left.USD || c.USD > 0 && c.USD == left.USD
	tokens := c.Tokens > left.Tokens || c.Tokens > 0 && c.Tokens == left.Tokens
	return dollars || tokens
}

// Spend sums what some calls consumed.
type Spend struct {
	// Cost is what was measured, and Estimated stands in for what was not.
	Cost
	Estimated       Cost
	Calls, Unpriced int
	// FlatRate counts the calls that a subscription covered.
	FlatRate int
	Elapsed  config.Duration
	// Most is the most expensive single call.
	Most Cost
}

// Total is what counts against the budget.
func (s Spend) Total() Cost { return s.Plus(s.Estimated) }

// Add counts one more call, with its lost attempts. It is unpriced if any of them is.
func (s Spend) Add(reply Reply) Spend {
	call := Spend{Calls: 1, Elapsed: reply.Elapsed}
	call.count(reply.Usage)
	if reply.Usage.Billing == FlatRate {
		call.FlatRate = 1
	}
	// A call that took all of the budget must not reserve as much again to finish.
	if !reply.AtCap {
		call.Most = call.Cost
	}
	for _, usage := range reply.Lost {
		call.count(usage)
	}
	return s.Join(call)
}

func (s *Spend) count(usage Usage) {
	s.Estimated.USD += plausible(usage.EstimatedUSD)
	if usage.CostUSD != nil {
		s.USD += plausible(*usage.CostUSD)
		return
	}
	s.Unpriced = 1
	// Tokens that are counted in dollars are not capped a second time.
	switch tokens := plausible(usage.InputTokens) + plausible(usage.OutputTokens); {
	case usage.TokensEstimated && usage.PricedAs == "":
		s.Estimated.Tokens += tokens
	case !usage.TokensEstimated && usage.EstimatedUSD == 0:
		s.Tokens += tokens
	}
}

// Join sums two sets of calls.
func (s Spend) Join(other Spend) Spend {
	return Spend{
		Cost: s.Plus(other.Cost), Estimated: s.Estimated.Plus(other.Estimated),
		Calls: s.Calls + other.Calls, Unpriced: s.Unpriced + other.Unpriced, Elapsed: s.Elapsed + other.Elapsed,
		FlatRate: s.FlatRate + other.FlatRate, Most: s.Most.AtLeast(other.Most),
	}
}

// String gives the cost, and never shows a call without a price as free, or an estimate as measured.
func (s Spend) String() string {
	if s.HasEstimate() && s.Unpriced == s.Calls && s.Cost == (Cost{}) {
		return fmt.Sprintf("$%.2f estimated", s.Estimated.USD)
	}
	if s.HasEstimate() {
		return fmt.Sprintf("%s + $%.2f estimated", s.measured(), s.Estimated.USD)
	}
	return s.measured()
}

// HasEstimate reports whether enough of the cost is estimated to show as a cent.
func (s Spend) HasEstimate() bool { return s.Estimated.USD >= 0.005 }

func (s Spend) measured() string {
	switch {
	// Where no tokens were counted, the estimate stands for all the calls without a price.
	case s.Unpriced == 0, s.HasEstimate() && s.Tokens == 0:
		return fmt.Sprintf("$%.2f", s.USD)
	case s.Unpriced == s.Calls:
		return "unpriced"
	default:
		return fmt.Sprintf("$%.2f + %d unpriced", s.USD, s.Unpriced)
	}
}

// plausible keeps an agent's own figure from paying money back, or overflowing a sum.
func plausible[N int64 | float64](figure N) N {
	return min(max(figure, 0), 1e12)
}

// CostRecord is what some agent calls consumed. USD leaves out the calls without a price.
type CostRecord struct {
	USD            float64         `json:"usd"`
	Calls          int             `json:"calls"`
	UnpricedCalls  int             `json:"unpriced_calls,omitempty"`
	UnpricedTokens int64           `json:"unpriced_tokens,omitempty"`
	AgentTime      config.Duration `json:"agent_time"`
	// EstimatedUSD is what the budget counted, beyond USD, for calls that reported too little.
	EstimatedUSD float64 `json:"estimated_cost_usd,omitempty"`
}

// Record returns the spend as it is stored.
func (s Spend) Record() CostRecord {
	return CostRecord{USD: s.USD, Calls: s.Calls, UnpricedCalls: s.Unpriced, UnpricedTokens: s.Tokens, AgentTime: s.Elapsed, EstimatedUSD: s.Estimated.USD}
}

// Spend is the inverse of Record, but for what that leaves out.
func (c CostRecord) Spend() Spend {
	return Spend{
		Cost: Cost{USD: c.USD, Tokens: c.UnpricedTokens}, Estimated: Cost{USD: c.EstimatedUSD},
		Calls: c.Calls, Unpriced: c.UnpricedCalls, Elapsed: c.AgentTime,
	}
}

func (c CostRecord) String() string {
	return c.Spend().String()
}
