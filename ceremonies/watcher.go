package ceremonies

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/sprints"
)

// Watcher is told how a sprint goes. Any field may be nil.
type Watcher struct {
	// Event gets each event in order, with the state after it, once it is durable.
	Event func(sprints.Event, sprints.State)
	// Note gets what happens outside the journal, such as the checks on the base.
	Note func(string)
	// Backlog is called once, when the backlog is known and before money is
	// spent on its stories. It returns the budget in dollars to go on with, or 0 to stop.
	Backlog func(context.Context, sprints.State) (budgetUSD float64)
}

func (w Watcher) note(format string, args ...any) { progress.Note(w.Note).Printf(format, args...) }
