package ceremonies

import (
	"context"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// audit has an auditor rule on every criterion, and the product owner on any
// scope creep. A failure reopens the stories at fault, and no others,
// and opens a lane for what no story covers.
func (d *driver) audit(ctx context.Context) error {
	state := d.Journal.State()
	audit, err := d.askAuditor(ctx, state)
	if err != nil {
		return err
	}
	if len(audit.Creep) > 0 && (audit.Line != verdicts.Inconclusive || len(state.AtFault(audit)) > 0) {
		answer, err := d.Caller.Ask(ctx, caller.Question{Seat: calls.Assignee{Role: roles.ProductOwner}, Task: templates.SignOff, Creep: audit.Creep})
		if err != nil {
			return err
		}
		audit.SignOff = &sprints.SignOff{Verdict: answer.Verdict, Report: answer.Prose}
	}
	audit.Lanes = append(audit.Lanes, state.InheritedFixes(audit)...)
	audit.Verdict = audit.Judge(state.AuditScope())

	facts := []sprints.Fact{sprints.Audited{Audit: audit}}
	for _, story := range state.AtFault(audit) {
		facts = append(facts, sprints.SentBack{Story: story.ID, Rejection: reopening(audit, story)})
	}
	facts = append(facts, state.Reentering(audit)...)
	if why := undecided(state, audit); why != "" {
		facts = append(facts, sprints.Blocked{Stop: sprints.Stop{Cause: sprints.CauseCouldNotRule, Role: roles.Auditor, Detail: why}})
	}
	return d.queue.Publish(ctx, fmt.Sprintf("Audit %s: %s", state.ID, audit.Verdict), d.Renderer.Audit, facts...)
}

// askAuditor asks again while a criterion is left out, or a failure names no story.
func (d *driver) askAuditor(ctx context.Context, state sprints.State) (sprints.Audit, error) {
	stories := state.StoryIDs()
	for _, inherited := range state.InheritedStories() {
		stories = append(stories, inherited.ID)
	}
	read := func(answer caller.Report) sprints.Audit {
		return sprints.Audit{
			Product: state.Product, Line: answer.Verdict, Report: answer.Text,
			Rulings: report.Rulings(answer.Text, sprints.CriterionIDs(state.AuditScope()...)),
			Lanes:   report.Lanes(answer.Text), FollowUps: report.Items(answer.Text, "FOLLOW_UP"),
			Violations: report.Remarks(answer.Text, "DOD_VIOLATION", stories),
			Creep:      report.Remarks(answer.Text, "SCOPE_CREEP", stories),
		}
	}
	lacks := func(answer caller.Report) string {
		if answer.Verdict == verdicts.Inconclusive {
			return ""
		}
		return read(answer).Gap(state.AuditScope())
	}
	answer, err := d.Caller.Ask(ctx, caller.Question{Seat: calls.Assignee{Role: roles.Auditor}, Task: templates.Audit, Lacks: lacks})
	// A report that has a verdict and keeps its gaps is still an audit, and Judge never passes it.
	if caller.IsStop(err, sprints.CauseNoVerdict) && answer.Verdict != "" {
		err = nil
	}
	return read(answer), err
}

// reopening is what a story at fault is sent back with.
func reopening(audit sprints.Audit, story *sprints.Story) pipeline.Rejection {
	faults := audit.Faults(story)
	reason := "The audit reopened the story: " + strings.Join(faults, "\n\nAlso: ")
	if audit.SignOff != nil && audit.SignOff.Verdict == verdicts.Rejected {
		reason += "\n\nThe product owner on the scope creep:\n\n" + audit.SignOff.Report
	}
	return pipeline.Rejection{Step: pipeline.StepAudit, Reason: reason + "\n\nThe whole report is in the sprint's audit.md."}
}

// undecided says why an audit leaves the sprint with nothing to do next, or "".
func undecided(state sprints.State, audit sprints.Audit) string {
	last := state.Audit()
	switch gap := audit.Gap(state.AuditScope()); {
	case audit.Passed() || len(state.AtFault(audit))+len(audit.Lanes) > 0:
		return ""
	case audit.Line != verdicts.Inconclusive && gap != "":
		return fmt.Sprintf("The auditor was asked again, and its report still cannot be used: %s.\n\n%s", gap, audit.Report)
	case audit.Verdict == verdicts.Fail && (last.Verdict != verdicts.Fail || last.Product != audit.Product):
		// It failed only over scope creep that is now approved, which the next auditor is told.
		return ""
	default:
		return "The auditor neither passed the sprint nor named a story to reopen.\n\n" + audit.Report
	}
}
