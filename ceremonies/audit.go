package ceremonies

import (
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// audit has an auditor rule on every criterion, and the product owner on any
// scope creep.
func (d *driver) audit(ctx context.Context) error {
	state := d.Journal.State()
	audit, err := d.askAuditor(ctx, state)
	if err != nil {
		return err
	}
	audit.Artifacts = d.Journal.State().Calls.Thread(calls.Assignee{Role: roles.Auditor}).Artifacts()
	if len(audit.Creep) > 0 && (audit.Line != verdicts.Inconclusive || len(sprints.AtFault(state, audit)) > 0) {
		answer, err := d.Caller.Ask(ctx, caller.Question{Assignee: calls.Assignee{Role: roles.ProductOwner}, Task: templates.SignOff, Creep: audit.Creep})
		if err != nil {
			return err
		}
		audit.SignOff = &sprints.SignOff{Verdict: answer.Verdict, Report: answer.Prose}
	}
	verdict, facts := sprints.ConcludeAudit(state, audit)
	return d.queue.Publish(ctx, fmt.Sprintf("Audit %s: %s", state.ID, verdict), d.Renderer.Audit, facts...)
}

// askAuditor asks again while a criterion is left out, or a failure names no story.
func (d *driver) askAuditor(ctx context.Context, state sprints.State) (sprints.Audit, error) {
	stories := state.Stories.IDs()
	for _, inherited := range state.InheritedStories() {
		stories = append(stories, inherited.ID)
	}
	read := func(answer caller.Report) sprints.Audit {
		return sprints.WithoutSignOff(state, sprints.Audit{
			Product: state.Product, Line: answer.Verdict, Report: answer.Text,
			Rulings: report.Rulings(answer.Text, sprints.CriterionIDs(state.AuditScope()...)),
			Lanes:   report.Lanes(answer.Text), FollowUps: report.Items(answer.Text, "FOLLOW_UP"),
			Violations: report.Remarks(answer.Text, "DOD_VIOLATION", stories),
			Creep:      report.Remarks(answer.Text, "SCOPE_CREEP", stories),
			Comments:   report.Items(answer.Text, "NOTE"),
		})
	}
	lacks := func(answer caller.Report) string {
		if answer.Verdict == verdicts.Inconclusive {
			return ""
		}
		return read(answer).Gap(state.AuditScope())
	}
	answer, err := d.Caller.Ask(ctx, caller.Question{Assignee: calls.Assignee{Role: roles.Auditor}, Task: templates.Audit, Lacks: lacks})
	// A report that has a verdict and keeps its gaps is still an audit, and Judge never passes it.
	if caller.IsStop(err, sprints.CauseNoVerdict) && answer.Verdict != "" {
		err = nil
	}
	return read(answer), err
}
