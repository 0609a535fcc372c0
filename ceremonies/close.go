package ceremonies

import (
	"context"

	"github.com/scrum-cli/scrum/sprints"
)

// seal writes the close commit, which holds the manifest.
func (d *driver) seal(ctx context.Context) error {
	if err := d.noticeDrift(ctx); err != nil {
		return err
	}
	return d.queue.Publish(ctx, "Close "+string(d.Journal.ID()), d.Renderer.Close, sprints.Sealed{})
}

// deliver takes the next step on the sprint's pull request.
func (d *driver) deliver(ctx context.Context) error {
	if err := d.queue.Sync(ctx); err != nil {
		return err
	}
	return d.pulls.Attend(ctx, "")
}

// close records the close, after it has put the annotated tag on the close commit if that is due.
func (d *driver) close(ctx context.Context, needsTag bool) error {
	state := d.Journal.State()
	if err := d.queue.Sync(ctx); err != nil {
		return err
	}
	if !needsTag {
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
