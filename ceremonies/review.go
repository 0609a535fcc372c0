package ceremonies

import (
	"context"

	"github.com/scrum-cli/scrum/sprints"
)

// review commits each story's Definition of Done, written from the evidence.
// Gaps are marked for the auditor, and block nothing.
func (d *driver) review(ctx context.Context) error {
	state := d.Journal.State()
	fact := sprints.ConcludeReview(state)
	if _, aborted := fact.(sprints.Aborted); aborted {
		return d.queue.Publish(ctx, "Write the retro of "+string(state.ID), d.Renderer.Retro, fact)
	}
	return d.queue.Publish(ctx, "Review "+string(state.ID), d.Renderer.Review, fact)
}
