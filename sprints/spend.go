package sprints

import (
	"fmt"
	"math"
)

// Cost is an amount of both things that a budget caps.
type Cost struct {
	USD float64
	// Tokens are those of calls without a price.
	Tokens int64
}

func (c Cost) plus(other Cost) Cost {
	// Rounding keeps sums of cents exact, so that a call that just fits is funded.
	return Cost{math.Round((c.USD+other.USD)*1e9) / 1e9, c.Tokens + other.Tokens}
}

func (c Cost) minus(other Cost) Cost { return c.plus(Cost{-other.USD, -other.Tokens}) }

func (c Cost) atLeast(other Cost) Cost {
	return Cost{max(c.USD, other.USD), max(c.Tokens, other.Tokens)}
}

func (c Cost) within(budget Budget) bool {
	return c.USD <= budget.USD && c.Tokens <= budget.Tokens
}

// Spend sums what some calls consumed.
type Spend struct {
	// Cost is what was measured, and Estimated stands in for what was not.
	Cost
	Estimated       Cost
	Calls, Unpriced int
	// FlatRate counts the calls that a subscription covered.
	FlatRate int
	Elapsed  Duration
	// Most is the dearest single call.
	Most Cost
}

// Total is what counts against the budget.
func (s Spend) Total() Cost { return s.plus(s.Estimated) }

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

// plausible keeps an agent's own figure from paying money back, or overflowing a sum.
func plausible[N int64 | float64](figure N) N {
	return min(max(figure, 0), 1e12)
}

// Join sums two sets of calls.
func (s Spend) Join(other Spend) Spend {
	return Spend{
		Cost: s.plus(other.Cost), Estimated: s.Estimated.plus(other.Estimated),
		Calls: s.Calls + other.Calls, Unpriced: s.Unpriced + other.Unpriced, Elapsed: s.Elapsed + other.Elapsed,
		FlatRate: s.FlatRate + other.FlatRate, Most: s.Most.atLeast(other.Most),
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
	if s.HasEstimate() && s.Tokens == 0 {
		// The estimate stands for all the calls without a price.
		return fmt.Sprintf("$%.2f", s.USD)
	}
	switch s.Unpriced {
	case 0:
		return fmt.Sprintf("$%.2f", s.USD)
	case s.Calls:
		return "unpriced"
	default:
		return fmt.Sprintf("$%.2f + %d unpriced", s.USD, s.Unpriced)
	}
}

// Spent sums all finished calls.
func (s State) Spent() Spend {
	var total Spend
	for _, role := range Roles() {
		total = total.Join(s.Spend[role])
	}
	return total
}

// Overshoot says by how much the budget was exceeded, or "". A call
// shows its usage only after it has spent it.
func (s State) Overshoot() string {
	switch spent, budget := s.Spent().Total(), s.Config.Budget; {
	case spent.USD > budget.USD:
		return fmt.Sprintf("$%.2f over the budget of $%.2f", spent.USD-budget.USD, budget.USD)
	case spent.Tokens > budget.Tokens:
		return fmt.Sprintf("%d tokens over the budget of %d", spent.Tokens-budget.Tokens, budget.Tokens)
	default:
		return ""
	}
}
