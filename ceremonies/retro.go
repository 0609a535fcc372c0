package ceremonies

import (
	"context"
	"errors"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/team"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// retro commits the sprint's figures, with an agent's reading of them. Audited
// work is not held up for want of that reading: the retro states the gap.
func (d *driver) retro(ctx context.Context) error {
	answer, err := d.team.Ask(ctx, team.Question{Seat: sprints.Seat{Role: sprints.RetroWriter}, Task: templates.Retro})
	written := sprints.RetroWritten{Report: answer.Prose, Lessons: report.Items(answer.Text, "LESSON")}
	if stop, ok := errors.AsType[*sprints.Stop](err); ok && (!stop.Halts() || stop.Cause == sprints.CauseBudget) {
		written, err = sprints.RetroWritten{Gap: stop.Detail}, nil
	}
	if err != nil {
		return err
	}
	return d.queue.Publish(ctx, "Write the retro of "+string(d.journal.State().ID), d.papers.Retro, written)
}
