package caller

import (
	"context"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// WhileAssigned returns a context for work on a story. It ends when the user takes,
// recalls, replans, resolves or drops the story, which ends its jobs and no others.
func (t *Team) WhileAssigned(ctx context.Context, story *sprints.Story) (context.Context, context.CancelFunc) {
	return t.while(ctx, func() bool { return !sprints.Withdrawn(t.journal.State(), story) })
}

// while returns a context that ends at the first change of the store after which wanted is false.
func (c *Caller) while(ctx context.Context, wanted func() bool) (context.Context, context.CancelFunc) {
	ctx, end := context.WithCancel(ctx)
	go func() {
		defer end()
		for ctx.Err() == nil {
			_, changed := c.store.Watch(calls.Assignee{})
			if !wanted() {
				return
			}
			select {
			case <-ctx.Done():
			case <-changed:
			}
		}
	}()
	return ctx, end
}
