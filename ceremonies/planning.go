package ceremonies

import (
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// planning takes the next step of planning: the product owner writes the backlog,
// tech leads design its stories in parallel, and the documents are committed.
func (d *driver) planning(ctx context.Context) error {
	switch state := d.Journal.State(); {
	case state.NeedsBacklog():
		return d.askOwner(ctx, state)
	case d.newBacklog:
		d.newBacklog = false
		return d.showBacklog(ctx, state)
	case len(state.Designable()) > 0:
		defer d.Runner.Warm(ctx, state.Tip, likelyLanes(state))()
		return d.schedule(ctx, undesigned, d.design)
	default:
		return d.queue.Publish(ctx, "Plan "+string(state.ID), d.Renderer.Plan, sprints.Planned{})
	}
}

// guessedLanes is how many lanes are prepared for before there is a backlog.
// The product owner's own worktree serves the first.
const guessedLanes = 2

// likelyLanes is how many stories may come to run at once.
func likelyLanes(state sprints.State) int {
	if len(state.Stories) == 0 {
		return min(guessedLanes, state.Config.Parallel)
	}
	widest := 0
	for _, wave := range state.Waves() {
		widest = max(widest, len(wave))
	}
	return min(widest, state.Config.Parallel)
}

// askOwner has the product owner write the backlog. One that cannot be run goes back with its faults.
func (d *driver) askOwner(ctx context.Context, state sprints.State) error {
	if stop := ownerCap(state); stop != nil {
		return stop
	}
	defer d.Runner.Warm(ctx, state.Tip, likelyLanes(state))()
	answer, err := d.Caller.Ask(ctx, caller.Question{Seat: calls.Assignee{Role: roles.ProductOwner}, Task: templates.WriteBacklog})
	switch {
	case err != nil:
		return err
	case answer.Verdict == verdicts.NeedsClarification:
		return &sprints.Stop{Cause: sprints.CauseClarification, Role: roles.ProductOwner, Detail: answer.Prose}
	case answer.Verdict == verdicts.NeedsDescope:
		return &sprints.Stop{Cause: sprints.CauseDescope, Role: roles.ProductOwner, Detail: answer.Prose}
	}

	backlog, faults := ownersBacklog(answer, state.BaseFailure != nil)
	if len(faults) > 0 {
		return d.Journal.Record(ctx, sprints.BacklogReturned{Text: answer.Prose, Faults: faults})
	}
	d.newBacklog = len(state.Stories) == 0
	return d.Journal.Record(ctx, sprints.BacklogAccepted{Backlog: backlog})
}

// design has a tech lead design one story. A story that the tech lead cannot work
// from goes back to the product owner, or else to the user.
func (d *driver) design(ctx context.Context, id backlog.StoryID) error {
	story := d.Journal.State().Story(id)
	if story.DesignReturns > sprints.MaxReturns {
		detail := fmt.Sprintf("Its design was returned %d times: %s.", story.DesignReturns, story.DesignFault)
		return &sprints.Stop{Cause: sprints.CauseExhausted, Story: id, Role: roles.TechLead, Detail: detail}
	}
	answer, err := d.Caller.Ask(ctx, caller.Question{Seat: calls.Assignee{Role: roles.TechLead, Story: id}, Task: templates.Design})
	switch {
	case err != nil:
		return err
	case answer.Verdict != verdicts.NeedsRefinement:
		return d.recordDesign(ctx, story, answer)
	case d.Journal.State().Refinable():
		return d.Journal.Record(ctx, sprints.RefinementAsked{Story: id, Request: answer.Text})
	default:
		return &sprints.Stop{Cause: sprints.CauseClarification, Story: id, Role: roles.TechLead, Detail: answer.Prose}
	}
}
