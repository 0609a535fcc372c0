package ceremonies

import (
	"context"
	"errors"

	"github.com/scrum-cli/scrum/ceremonies/internal/history"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// retro commits the sprint's figures, with an agent's reading of them and its
// lessons. Audited work is not held up for want of that reading: the retro states the gap.
func (d *driver) retro(ctx context.Context) error {
	state := d.Journal.State()
	message := "Write the retro of " + string(state.ID)
	// A round of fixes on a pull request renews the figures, and is worth no second reading.
	if earlier := state.EarlierRetro; earlier != nil && earlier.Gap == "" {
		return d.queue.Publish(ctx, message, d.Renderer.Retro, *earlier)
	}
	retrospect, mined := templates.NewRetrospect(state), history.RepeatedFailures(d.Repo, state, d.Secrets.Redact)
	retrospect.Series[0].Mined = mined
	answer, err := d.Caller.Ask(ctx, history.RetroQuestion(retrospect))
	written := history.ParseRetro(state.ID, answer)
	if stop, ok := errors.AsType[*sprints.Stop](err); ok && (!stop.Halts() || stop.Cause == sprints.CauseBudget) {
		written, err = sprints.RetroWritten{Gap: stop.Detail}, nil
	}
	if err != nil {
		return err
	}
	written.Mined = mined
	return d.queue.Publish(ctx, message, d.Renderer.Retro, written)
}
