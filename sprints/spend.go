package sprints

import (
	"fmt"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Spent sums all finished calls.
func (s State) Spent() calls.Spend {
	var total calls.Spend
	for _, role := range roles.All() {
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
