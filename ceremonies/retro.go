package ceremonies

import (
	"context"
	"errors"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/team"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// retro commits the sprint's figures, with an agent's reading of them and its
// lessons. Audited work is not held up for want of that reading: the retro states the gap.
func (d *driver) retro(ctx context.Context) error {
	state := d.journal.State()
	message := "Write the retro of " + string(state.ID)
	// A round of fixes on a pull request renews the figures, and is worth no second reading.
	if earlier := state.EarlierRetro; earlier != nil && earlier.Gap == "" {
		return d.queue.Publish(ctx, message, d.papers.Retro, *earlier)
	}
	retrospect, mined := templates.LookBack(state), mine(d.repo, state, d.secrets.Redact)
	retrospect.Series[0].Mined = mined
	answer, err := d.team.Ask(ctx, retroQuestion(retrospect))
	written := readingOf(state.ID, answer)
	if stop, ok := errors.AsType[*sprints.Stop](err); ok && (!stop.Halts() || stop.Cause == sprints.CauseBudget) {
		written, err = sprints.RetroWritten{Gap: stop.Detail}, nil
	}
	if err != nil {
		return err
	}
	written.Mined = mined
	return d.queue.Publish(ctx, message, d.papers.Retro, written)
}

func retroQuestion(retrospect templates.Retrospect) team.Question {
	return team.Question{
		Seat: sprints.Seat{Role: sprints.RetroWriter}, Task: templates.Retro,
		With: func(p *templates.Prompt) { p.Retrospect = retrospect },
	}
}

func readingOf(id sprints.ID, answer team.Report) sprints.RetroWritten {
	return sprints.RetroWritten{Report: answer.Prose, Lessons: sprints.Learned(id, report.Items(answer.Text, "LESSON"))}
}
