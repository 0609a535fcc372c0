package lane

import (
	"cmp"
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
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
	answer, err := l.Caller.Ask(ctx, caller.Question{Seat: seat(roles.Implementer, story), Task: task})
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
	facts := append([]sprints.Fact{sprints.Claimed{Story: story.ID, Claim: claim}}, unfinished(story, answer)...)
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

// unfinished returns what follows from an implementer's own word that it is not done.
func unfinished(story *sprints.Story, answer caller.Report) []sprints.Fact {
	switch answer.Verdict {
	case verdicts.Stuck:
		stop := sprints.Stop{Cause: sprints.CauseStoryBlocked, Story: story.ID, Role: roles.Implementer, Detail: cmp.Or(answer.Prose, answer.Fields["reason"])}
		return []sprints.Fact{sprints.SendBack(story, pipeline.StepClaim, "The implementer reported BLOCKED."), sprints.Blocked{Stop: stop}}
	case verdicts.Partial:
		return []sprints.Fact{sprints.SendBack(story, pipeline.StepClaim, "The implementer reported PARTIAL. Finish what remains.")}
	default:
		return nil
	}
}
