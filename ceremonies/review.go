package ceremonies

import (
	"context"

	"github.com/scrum-cli/scrum/sprints"
)

// review commits each story's Definition of Done, written from the evidence.
// Gaps are marked for the auditor, and block nothing.
func (d *driver) review(ctx context.Context) error {
	state := d.Journal.State()
	if len(state.Delivered()) == 0 {
		aborted := sprints.Aborted{Reason: "Every story was dropped, so there is nothing to audit or to tag."}
		return d.queue.Publish(ctx, "Write the retro of "+string(state.ID), d.Renderer.Retro, aborted)
	}
	return d.queue.Publish(ctx, "Review "+string(state.ID), d.Renderer.Review, sprints.ReviewWritten{})
}
