package ceremonies

import (
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// guessedLanes is how many lanes are prepared for before there is a backlog.
// The product owner's own worktree serves the first.
const guessedLanes = 2

// likelyLanes is how many stories may come to run at once.
func likelyLanes(state sprints.State) int {
	if len(state.Stories) == 0 {
		return min(guessedLanes, state.Config.Parallel)
	}
	widest := 0
	for _, wave := range state.Stories.Waves() {
		widest = max(widest, len(wave))
	}
	return min(widest, state.Config.Parallel)
}

// askOwner has the product owner write the backlog. One that cannot be run goes back with its faults.
func (d *driver) askOwner(ctx context.Context) error {
	state := d.Journal.State()
	defer d.Runner.Warm(ctx, state.Tip, likelyLanes(state))()
	answer, err := d.Caller.Ask(ctx, caller.Question{Assignee: calls.Assignee{Role: roles.ProductOwner}, Task: templates.WriteBacklog})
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
	backlog.Choices = report.Choices(backlog.Text)
	d.newBacklog = len(state.Stories) == 0
	return d.Journal.Record(ctx, sprints.BacklogAccepted{Backlog: backlog})
}

// ownersBacklog reads the latest reply that holds a backlog. An owner who is
// asked only for its verdict may or may not write the stories again.
func ownersBacklog(answer caller.Report, baseRed bool) (latest backlog.Backlog, faults []string) {
	for _, part := range slices.Backward(answer.Parts) {
		if latest, faults = settings.ReadBacklog([]byte(part), settings.BacklogRules{BaseRed: baseRed}); len(latest.Stories) > 0 {
			break
		}
	}
	return latest, faults
}

// showBacklog lets the user change the budget, or stop, before money is spent on the stories.
func (d *driver) showBacklog(ctx context.Context) error {
	state := d.Journal.State()
	if d.watcher.Backlog == nil {
		return nil
	}
	switch usd := d.watcher.Backlog(ctx, state); {
	case ctx.Err() != nil || usd == state.Config.Budget.USD:
		return ctx.Err()
	case usd <= 0:
		detail := fmt.Sprintf("The backlog would take about $%.2f, and the budget is $%.2f.", estimate.Forecast(state), state.Config.Budget.USD)
		return &sprints.Stop{Cause: sprints.CauseBudget, Detail: detail}
	default:
		return d.Journal.Record(ctx, sprints.Reconfigured{Settings: state.WithFlags(config.Flags{Budget: config.Budget{USD: usd}})})
	}
}

// design has a tech lead design one story. One that came after planning has its design committed at once.
func (d *driver) design(ctx context.Context, id backlog.StoryID) error {
	if err := d.askTechLead(ctx, id); err != nil {
		return err
	}
	if state := d.Journal.State(); state.Phase == phases.Design || state.NeedsBacklog() {
		return nil
	}
	return d.publishPlan(ctx, string(id))
}

// askTechLead sends a story that the tech lead cannot work from back to the product owner, or else to the user.
func (d *driver) askTechLead(ctx context.Context, id backlog.StoryID) error {
	story := d.Journal.State().Story(id)
	answer, err := d.Caller.Ask(ctx, caller.Question{Assignee: calls.Assignee{Role: roles.TechLead, Story: id}, Task: templates.Design})
	switch {
	case err != nil:
		return err
	case answer.Verdict != verdicts.NeedsRefinement:
		return d.Journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
			return sprints.HandInDesign(state, story, readDesign(answer), answer.Verdict == verdicts.BlockedHighRisk)
		})
	case d.Journal.State().Refinable():
		return d.Journal.Record(ctx, sprints.RefinementAsked{Story: id, Request: answer.Text})
	default:
		return &sprints.Stop{Cause: sprints.CauseClarification, Story: id, Role: roles.TechLead, Detail: answer.Prose}
	}
}

func readDesign(answer caller.Report) sprints.Design {
	design := sprints.Design{
		Report: answer.Prose, Specialist: answer.Fields["specialist"],
		Files: report.List(answer.Fields["files"]), Changes: report.List(answer.Fields["changes"]),
	}
	_, stated := answer.Fields["changes"]
	design.Unstated = !stated
	for _, id := range report.List(answer.Fields["depends"]) {
		design.DependsOn = append(design.DependsOn, backlog.StoryID(id))
	}
	return design
}

// publishPlan commits the backlog, the designs and the plan.
func (d *driver) publishPlan(ctx context.Context, subject string) error {
	return d.queue.Publish(ctx, "Plan "+subject, d.Renderer.Plan, sprints.Planned{})
}
