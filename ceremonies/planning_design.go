package ceremonies

import (
	"context"
	"errors"
	"slices"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// undesigned picks the stories whose tech leads can start.
func undesigned(state sprints.State, active []backlog.StoryID) []backlog.StoryID {
	var ids []backlog.StoryID
	for _, story := range state.Designable() {
		if state.Halt == nil && !slices.Contains(active, story.ID) {
			ids = append(ids, story.ID)
		}
	}
	return ids
}

// recordDesign accepts a design, or returns one that the rules refuse to its
// tech lead. A high-risk design is kept, and waits for the user.
func (d *driver) recordDesign(ctx context.Context, story *sprints.Story, answer caller.Report) error {
	designed := sprints.Designed{Story: story.ID, Design: readDesign(answer)}
	return d.Journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		if now := state.Story(story.ID); now == nil || now.Assignment != story.Assignment || now.Step() != pipeline.StepDesign {
			return nil, sprints.ErrStale
		}
		_, err := state.After(designed)
		if fault, refused := errors.AsType[sprints.Refusal](err); refused {
			return []sprints.Fact{sprints.DesignReturned{Story: story.ID, Fault: string(fault)}}, nil
		}
		if answer.Verdict == verdicts.BlockedHighRisk {
			stop := sprints.Stop{Cause: sprints.CauseHighRisk, Story: story.ID, Role: roles.TechLead, Detail: answer.Prose}
			return []sprints.Fact{designed, sprints.Blocked{Stop: stop}}, nil
		}
		return []sprints.Fact{designed}, nil
	})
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

// designLate designs a story that came after planning. It does not run the lane,
// which has to be dispatched like any other.
func (d *driver) designLate(ctx context.Context, id backlog.StoryID) error {
	if err := d.design(ctx, id); err != nil || d.Journal.State().NeedsBacklog() {
		return err
	}
	return d.queue.Publish(ctx, "Plan "+string(id), d.Renderer.Plan, sprints.Planned{})
}
