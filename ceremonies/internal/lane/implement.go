package lane

import (
	"cmp"
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// implement calls the implementer, and believes nothing of its report that can be checked.
func (l *Lane) implement(ctx context.Context, story *sprints.Story) error {
	if !story.Output.IsCode() {
		return l.investigate(ctx, story)
	}
	task := templates.Implement
	if story.Round().Removal {
		task = templates.Remove
	}
	answer, err := l.Caller.Ask(ctx, caller.Question{Assignee: seat(roles.Implementer, story), Task: task})
	if err != nil {
		return err
	}
	state := l.Journal.State()
	story = state.Story(story.ID)
	claim, changes, err := l.measure(ctx, story.Round(), state.Tip)
	if err != nil {
		return err
	}
	claim.Verdict, claim.Report = answer.Verdict, answer.Text
	facts := sprints.HandIn(story, claim, cmp.Or(answer.Prose, answer.Fields["reason"]))
	if answer.Verdict == verdicts.Done {
		refusal, err := l.refusal(ctx, story, answer, claim, changes)
		if err != nil {
			return err
		}
		if refusal.Reason != "" {
			facts = append(facts, sprints.SentBack{Story: story.ID, Rejection: refusal})
		}
	}
	return l.Journal.Record(ctx, facts...)
}
