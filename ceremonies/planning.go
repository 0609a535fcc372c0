package ceremonies

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/intake"
	"github.com/scrum-cli/scrum/ceremonies/internal/team"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// plan takes the next step of planning: the product owner writes the backlog,
// tech leads design its stories in parallel, and the documents are committed.
func (d *driver) plan(ctx context.Context) error {
	switch state := d.Journal.State(); {
	case state.NeedsBacklog():
		return d.askOwner(ctx, state)
	case d.newBacklog:
		d.newBacklog = false
		return d.showBacklog(ctx, state)
	case len(state.Designable()) > 0:
		return d.schedule(ctx, undesigned, d.design)
	default:
		return d.Queue.Publish(ctx, "Plan "+string(state.ID), d.Papers.Plan, sprints.Planned{})
	}
}

func (d *driver) askOwner(ctx context.Context, state sprints.State) error {
	if stop := ownerCap(state); stop != nil {
		return stop
	}
	// The owner's own worktree serves the first lane.
	defer d.Warm(ctx, state.Tip, state.Config.Parallel-1)()
	answer, err := d.Team.Ask(ctx, team.Question{Seat: sprints.Seat{Role: sprints.ProductOwner}, Task: templates.WriteBacklog})
	switch {
	case err != nil:
		return err
	case answer.Verdict == sprints.NeedsClarification:
		return &sprints.Stop{Cause: sprints.CauseClarification, Role: sprints.ProductOwner, Detail: answer.Prose}
	case answer.Verdict == sprints.NeedsDescope:
		return &sprints.Stop{Cause: sprints.CauseDescope, Role: sprints.ProductOwner, Detail: answer.Prose}
	}

	backlog, faults := ownersBacklog(answer, state.BaseFailure != nil)
	if len(faults) > 0 {
		return d.Journal.Record(ctx, sprints.BacklogReturned{Text: answer.Prose, Faults: faults})
	}
	d.newBacklog = len(state.Stories) == 0
	return d.Journal.Record(ctx, sprints.BacklogAccepted{Backlog: backlog})
}

// ownerCap ends the back and forth with the product owner, and turns to the user.
func ownerCap(state sprints.State) *sprints.Stop {
	switch planning := state.Planning; {
	case planning.Returns > sprints.MaxReturns:
		detail := fmt.Sprintf("The product owner's last %d backlogs could not be run:\n\n- %s", planning.Returns, strings.Join(planning.Returned.Faults, "\n- "))
		return &sprints.Stop{Cause: sprints.CauseExhausted, Role: sprints.ProductOwner, Detail: detail}
	case planning.Refinements >= sprints.MaxReturns:
		detail := fmt.Sprintf("The product owner has refined the backlog %d times, and the tech leads still cannot work from it.", planning.Refinements)
		for _, story := range state.Unrefined() {
			detail += fmt.Sprintf("\n\nOn %s: %s", story.ID, story.Refinement)
		}
		return &sprints.Stop{Cause: sprints.CauseClarification, Role: sprints.ProductOwner, Detail: detail}
	default:
		return nil
	}
}

func (d *driver) showBacklog(ctx context.Context, state sprints.State) error {
	if d.watcher.Backlog == nil {
		return nil
	}
	switch usd := d.watcher.Backlog(ctx, state); {
	case ctx.Err() != nil || usd == state.Config.Budget.USD:
		return ctx.Err()
	case usd <= 0:
		detail := fmt.Sprintf("The backlog would take about $%.2f, and the budget is $%.2f.", state.Forecast(), state.Config.Budget.USD)
		return &sprints.Stop{Cause: sprints.CauseBudget, Detail: detail}
	default:
		return d.Journal.Record(ctx, sprints.Reconfigured{Settings: state.WithFlags(sprints.Flags{Budget: sprints.Budget{USD: usd}})})
	}
}

func undesigned(state sprints.State, active []sprints.StoryID) []sprints.StoryID {
	var ids []sprints.StoryID
	for _, story := range state.Designable() {
		if state.Halt == nil && !slices.Contains(active, story.ID) {
			ids = append(ids, story.ID)
		}
	}
	return ids
}

func (d *driver) design(ctx context.Context, id sprints.StoryID) error {
	stop := sprints.Stop{Story: id, Role: sprints.TechLead}
	story := d.Journal.State().Story(id)
	if story.DesignReturns > sprints.MaxReturns {
		stop.Cause, stop.Detail = sprints.CauseExhausted, fmt.Sprintf("Its design was returned %d times: %s.", story.DesignReturns, story.DesignFault)
		return &stop
	}
	answer, err := d.Team.Ask(ctx, team.Question{Seat: sprints.Seat{Role: sprints.TechLead, Story: id}, Task: templates.Design})
	if err != nil {
		return err
	}
	if answer.Verdict == sprints.NeedsRefinement {
		if d.Journal.State().Refinable() {
			return d.Journal.Record(ctx, sprints.RefinementAsked{Story: id, Request: answer.Text})
		}
		stop.Cause, stop.Detail = sprints.CauseClarification, answer.Prose
		return &stop
	}

	designed := sprints.Designed{Story: id, Design: readDesign(answer)}
	return d.Journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		if now := state.Story(id); now == nil || now.Assignment != story.Assignment || now.Step() != sprints.StepDesign {
			return nil, sprints.ErrOvertaken
		}
		_, err := state.After(designed)
		if fault, refused := errors.AsType[sprints.Refusal](err); refused {
			return []sprints.Fact{sprints.DesignReturned{Story: id, Fault: string(fault)}}, nil
		}
		if answer.Verdict == sprints.BlockedHighRisk {
			stop.Cause, stop.Detail = sprints.CauseHighRisk, answer.Prose
			return []sprints.Fact{designed, sprints.Blocked{Stop: stop}}, nil
		}
		return []sprints.Fact{designed}, nil
	})
}

func readDesign(answer team.Report) sprints.Design {
	design := sprints.Design{
		Report: answer.Prose, Specialist: answer.Fields["specialist"],
		Files: report.List(answer.Fields["files"]), Changes: report.List(answer.Fields["changes"]),
	}
	_, stated := answer.Fields["changes"]
	design.Unstated = !stated
	for _, id := range report.List(answer.Fields["depends"]) {
		design.DependsOn = append(design.DependsOn, sprints.StoryID(id))
	}
	return design
}

// ownersBacklog reads the latest reply that holds a backlog. An owner who is
// asked only for its verdict may or may not write the stories again.
func ownersBacklog(answer team.Report, baseRed bool) (latest sprints.Backlog, faults []string) {
	for _, part := range slices.Backward(answer.Parts) {
		if latest, faults = intake.ReadBacklog([]byte(part), intake.BacklogRules{BaseRed: baseRed}); len(latest.Stories) > 0 {
			break
		}
	}
	return latest, faults
}
