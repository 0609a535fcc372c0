package lane

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// consult has the tech lead or the product owner reply to the implementer's question.
func (l *Lane) consult(ctx context.Context, story *sprints.Story, question sprints.Message) error {
	answer, err := l.Caller.Ask(ctx, caller.Question{
		Assignee: seat(roles.Role(question.To), story), Task: templates.Consult,
		With: func(p *templates.Prompt) { p.Question = question },
	})
	if err != nil {
		return err
	}
	answered := answer.Verdict == verdicts.Ready || answer.Verdict == verdicts.DesignReady
	return l.Journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		return sprints.Replying(state, question, answer.Prose, answered), nil
	})
}
