package output

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/estimate"
)

// Estimate says what a sprint is likely to take, and whether its budget is enough.
func Estimate(w io.Writer, state sprints.State, forecast estimate.Estimate) {
	fmt.Fprintf(w, "Estimate:    %s in all, and %s to build with parallel: %d.\n", view.EstimatedCost(state, forecast), roughly(forecast.Time), state.Config.Parallel)
	fmt.Fprintf(w, "Based on:    %s.\n", EstimateBasis(forecast))
	switch budget, short := state.Config.Budget, ShortOfDollars(state); {
	case forecast.UnpricedTokens > budget.Tokens, short && forecast.USD > budget.USD:
		fmt.Fprintln(w, "             That is over the budget, so the sprint is likely to stop before its end.")
	case short:
		fmt.Fprintf(w, "             Calls reserve more than that, so it takes a budget of about $%.2f to reach the end.\n", estimate.LeastBudget(state))
	}
}

// ShortOfDollars reports whether the budget is likely to stop the sprint. Where one agent has all
// roles and has given only tokens, the estimate's dollars are guesses that will never be counted.
func ShortOfDollars(state sprints.State) bool {
	spent, routes := state.Calls.Spent(), state.Config.Routes()
	several := slices.ContainsFunc(routes, func(r config.Route) bool { return r.Name != routes[0].Name || r.Agent.Model != routes[0].Agent.Model })
	return estimate.LeastBudget(state) > state.Config.Budget.USD && (several || spent.Calls == 0 || spent.Unpriced < spent.Calls || spent.HasEstimate())
}

// EstimateBasis says what an estimate is based on.
func EstimateBasis(e estimate.Estimate) string {
	if e.Sprints == 0 {
		return "defaults, since no earlier sprint here has landed a story. They assume that none goes back"
	}
	basis := fmt.Sprintf("%s here (%s, %.1f rounds each)", text.Count(e.Sprints, "earlier sprint"), text.Count(e.Stories, "story"), e.RoundsPerStory)
	switch {
	case len(e.FromDefaults) == 0:
		return basis
	case len(e.FromHistory) == 0:
		return "defaults, with the rounds and the check time of " + basis + ": other agents or models ran those, or they reported no cost"
	default:
		return basis + ", and defaults for " + text.List(e.FromDefaults)
	}
}

// roughly claims no more precision than an estimate has.
func roughly(d config.Duration) string {
	if time.Duration(d) < time.Minute {
		return "under a minute"
	}
	return "about " + strings.TrimSuffix(time.Duration(d).Round(time.Minute).String(), "0s")
}

// Spending says what a sprint's agents have cost.
func Spending(state sprints.State) string {
	text := SpentOf(state.Calls.Spent(), state.Config.Budget)
	if over := state.Budget().Overshoot(); over != "" {
		text += ", " + over
	}
	return text
}

// SpentOf sets a spend against its budget, and never shows an unpriced call as free, or an estimate as measured.
func SpentOf(spent calls.Spend, budget config.Budget) string {
	calls := text.Count(spent.Calls, "agent call")
	if total := spent.Total(); spent.FlatRate > 0 && total.USD == 0 {
		return fmt.Sprintf("no dollars on your subscription, and %d of %d tokens for %s", total.Tokens, budget.Tokens, calls)
	}
	if spent.HasEstimate() {
		return estimatedSpentOf(spent, budget, calls)
	}
	switch spent.Unpriced {
	case 0:
		return fmt.Sprintf("$%.2f of $%.2f for %s", spent.USD, budget.USD, calls)
	case spent.Calls:
		if spent.Tokens == 0 {
			return fmt.Sprintf("unknown for %s (no usage was reported)", calls)
		}
		return fmt.Sprintf("unpriced, %d of %d tokens for %s", spent.Tokens, budget.Tokens, calls)
	default:
		return fmt.Sprintf("$%.2f of $%.2f for %s, of which %d had no price (%d tokens)", spent.USD, budget.USD, calls, spent.Unpriced, spent.Tokens)
	}
}

func estimatedSpentOf(spent calls.Spend, budget config.Budget, calls string) string {
	text := fmt.Sprintf("$%.2f estimated, of $%.2f for %s", spent.Estimated.USD, budget.USD, calls)
	if spent.USD > 0 {
		text = fmt.Sprintf("$%.2f + %s", spent.USD, text)
	}
	if spent.Tokens > 0 {
		text += fmt.Sprintf(", and %d of %d tokens without a price", spent.Tokens, budget.Tokens)
	}
	return text
}
