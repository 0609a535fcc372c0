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

func (c Cost) within(budget Budget) bool {
	return c.USD <= budget.USD && c.Tokens <= budget.Tokens
}

// Spend sums what some calls consumed.
type Spend struct {
	Cost
	Calls, Unpriced int
	Elapsed         Duration
	// Most is the dearest single call.
	Most Cost
}

// Add counts one more call, with its lost attempts. It is unpriced if any of them is.
func (s Spend) Add(reply Reply) Spend {
	call := Spend{Calls: 1, Elapsed: reply.Elapsed}
	call.count(reply.Usage)
	call.Most = call.Cost
	for _, usage := range reply.Lost {
		call.count(usage)
	}
	return s.Join(call)
}

func (s *Spend) count(usage Usage) {
	if usage.CostUSD != nil {
		s.USD += plausible(*usage.CostUSD)
	} else {
		s.Unpriced, s.Tokens = 1, s.Tokens+plausible(usage.InputTokens)+plausible(usage.OutputTokens)
	}
}

// plausible keeps an agent's own figure from paying money back, or overflowing a sum.
func plausible[N int64 | float64](figure N) N {
	return min(max(figure, 0), 1e12)
}

// Join sums two sets of calls.
func (s Spend) Join(other Spend) Spend {
	return Spend{
		Cost:  s.plus(other.Cost),
		Calls: s.Calls + other.Calls, Unpriced: s.Unpriced + other.Unpriced, Elapsed: s.Elapsed + other.Elapsed,
		Most: Cost{max(s.Most.USD, other.Most.USD), max(s.Most.Tokens, other.Most.Tokens)},
	}
}

// String gives the cost, and never shows a call without a price as free.
func (s Spend) String() string {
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

// Overshoot says by how much the budget was exceeded, or "". Calls can cost
// more than was reserved for them, and a running call is not cut off.
func (s State) Overshoot() string {
	switch spent, budget := s.Spent(), s.Config.Budget; {
	case spent.USD > budget.USD:
		return fmt.Sprintf("$%.2f over the budget of $%.2f", spent.USD-budget.USD, budget.USD)
	case spent.Tokens > budget.Tokens:
		return fmt.Sprintf("%d tokens over the budget of %d", spent.Tokens-budget.Tokens, budget.Tokens)
	default:
		return ""
	}
}
