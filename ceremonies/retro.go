package ceremonies

import (
	"context"
	"errors"

	"github.com/scrum-cli/scrum/ceremonies/internal/history"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// retro commits the sprint's figures, with an agent's analysis and lessons. If the
// agent fails, the retro says so and the sprint goes on, since its work is audited.
func (d *driver) retro(ctx context.Context) error {
	state := d.Journal.State()
	message := "Write the retro of " + string(state.ID)
	// A revision, or a round of fixes on a pull request, renews the figures and is not worth another call.
	if earlier := state.EarlierRetro; earlier != nil && (earlier.Gap == "" || len(state.Tags) > 0) {
		return d.queue.Publish(ctx, message, d.Renderer.Retro, *earlier)
	}
	retrospect := templates.NewRetrospect(state)
	mined := history.RepeatedFailures(d.Repo, state, d.Secrets.Redact)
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
