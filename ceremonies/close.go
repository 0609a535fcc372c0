package ceremonies

import (
	"context"

	"github.com/scrum-cli/scrum/sprints"
)

// close writes the close commit, which holds the manifest, sees it through the
// pull request if there is one, and puts the annotated tag on it.
func (d *driver) close(ctx context.Context) error {
	state := d.Journal.State()
	if state.Purpose == sprints.ForSprint && !state.Sealed() {
		if err := d.noticeDrift(ctx); err != nil {
			return err
		}
		return d.queue.Publish(ctx, "Close "+string(state.ID), d.Renderer.Close, sprints.Sealed{})
	}
	if err := d.queue.Sync(ctx); err != nil {
		return err
	}
	switch {
	case state.AwaitsPull(""):
		return d.pulls.Attend(ctx, "")
	case state.Purpose != sprints.ForSprint || state.Tag != "":
		return d.Journal.Record(ctx, sprints.Closed{Tag: state.Tag})
	}
	tag, err := d.ownTag(ctx)
	if err != nil {
		return err
	}
	if tag == "" {
		if tag, err = d.createTag(ctx, state); err != nil {
			return err
		}
	}
	return d.Journal.Record(ctx, sprints.Closed{Tag: tag})
}

// tidy cleans up after a close. The sprint is closed whatever comes of it.
func (d *driver) tidy(ctx context.Context) {
	if err := d.CleanUp(ctx); err != nil {
		d.Note.Printf("The worktrees could not all be removed, and `scrum cleanup` tries again: %v", err)
	}
}
