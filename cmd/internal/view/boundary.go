package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// AtBoundary reports whether a stop is for an approval or at a gate.
func AtBoundary(stop sprints.Stop) bool { return stop.Cause == sprints.CauseApproval || stop.AtGate() }

// Boundary explains such a stop: what is done, what happens and is spent next, and how the gates stand.
func Boundary(state sprints.State, stop sprints.Stop) string {
	next := state.NextPhase()
	condition := "Once the gates pass"
	if stop.Cause == sprints.CauseApproval {
		condition = "If you approve"
	}
	lines := []string{
		"Done so far: " + doneSoFar(state),
		fmt.Sprintf("%s: %s", condition, phaseAhead[next]),
		"Cost: " + costAhead(state, next),
	}
	return strings.Join(append(lines, gateLines(state, next)...), "\n")
}

var phaseAhead = map[phases.Phase]string{
	phases.Plan:     "the backlog becomes the plan. No code is written yet.",
	phases.Design:   "each story gets a design. No code is written yet.",
	phases.Do:       "agents write the code and the tests, and each story that passes its checks and review lands on the sprint's branch.",
	phases.Iterate:  "agents fix what was found, and each fix is checked and reviewed before it lands on the sprint's branch.",
	phases.QA:       "an auditor tries every criterion on the whole change, and can reopen a story.",
	phases.Report:   "the retro is written, with lessons for later sprints. The code stays as it is.",
	phases.Archived: "the record is committed and tagged, and the sprint closes.",
}

func doneSoFar(state sprints.State) string {
	wanted := slices.DeleteFunc(slices.Clone(state.Stories), func(story *sprints.Story) bool { return story.Dropped })
	stories := text.Count(len(wanted), "story")
	switch landed := len(state.Stories.Delivered()); {
	case state.Audited() && state.Retro != nil:
		return fmt.Sprintf("%d of %s landed, the audit %s, and the retro is written.", landed, stories, auditOutcome(state))
	case state.Audited():
		return fmt.Sprintf("%d of %s landed, and the audit %s.", landed, stories, auditOutcome(state))
	case state.Phase.After(phases.Design):
		return fmt.Sprintf("%d of %s landed, and no audit has passed this work yet.", landed, stories)
	case state.Phase == phases.Design:
		return fmt.Sprintf("the backlog has %s, designed and ready to build.", stories)
	default:
		return fmt.Sprintf("the backlog has %s.", stories)
	}
}

func auditOutcome(state sprints.State) string {
	if state.Audit().Verdict == verdicts.PassWithNotes {
		return "passed with notes"
	}
	return "passed"
}

func costAhead(state sprints.State, next phases.Phase) string {
	count, usd := estimate.Phase(state, next)
	whole := estimate.Cost(state)
	step := "this step calls no agent"
	if count > 0 {
		step = "this step takes about " + text.Count(count, "agent call")
	}
	if usd > 0 && !whole.Unpriced {
		step += fmt.Sprintf(" and $%.2f", usd)
	}
	return fmt.Sprintf("%s. The whole sprint would take %s, and its budget is %s.", step, EstimatedCost(state, whole), state.Budget().Cap())
}

func gateLines(state sprints.State, next phases.Phase) []string {
	readings := sprints.ExitReadings(state, next)
	if state.MayIterate() && next == phases.Iterate {
		readings = append(readings, state.Gates().Match())
	}
	if len(readings) == 0 {
		return nil
	}
	lines := []string{"", "The gates, which no approval overrides:"}
	for _, reading := range readings {
		lines = append(lines, fmt.Sprintf("- %s: %s", reading.Result, templates.Line(reading.Sentence())))
		for _, detail := range gateDetails(state, reading) {
			lines = append(lines, "  "+templates.Line(detail))
		}
	}
	return lines
}

// gateDetails has what a gate that stops the sprint means, and what a measurer saw.
func gateDetails(state sprints.State, reading gates.Reading) []string {
	var details []string
	gate, _ := state.Gates().Named(reading.Gate)
	if reading.Stops() {
		details = append(details, gate.Meaning())
	}
	if !gate.Free() && !reading.Stops() && reading.Evidence != "" {
		details = append(details, "Evidence: "+reading.Evidence)
	}
	for _, hop := range reading.Hops {
		details = append(details, fmt.Sprintf("%s, %s: %s — %s", hop.ID, hop.ID.Path(), hop.Verdict, hop.Evidence))
	}
	// The stop itself has the evidence and the gaps of a gate that fails.
	if !reading.Stops() {
		for _, gap := range reading.Gaps {
			details = append(details, "A gap: "+gap.Text)
		}
	}
	return details
}
