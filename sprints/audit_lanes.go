package sprints

import (
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// maxReentries is how many audits may add lanes before the user is asked.
const maxReentries = 3

// NewLane is work that an audit finds missing, and that no story covers.
type NewLane struct {
	Kind      backlog.Kind `json:"kind"`
	Title     string       `json:"title"`
	Criterion string       `json:"criterion"`
}

// addLanes returns the facts that open the lanes which an audit adds.
func addLanes(s State, audit Audit) (facts []Fact) {
	if len(audit.Lanes) == 0 {
		return nil
	}
	detail := fmt.Sprintf("%d audits have added lanes. The last asks for:\n", s.reentries+1)
	planned := s
	for _, lane := range audit.Lanes {
		added := StoryAdded{Spec: backlog.Draft{ID: planned.FreeID("AUDIT"), Title: lane.Title, Kind: lane.Kind, Criteria: []string{lane.Criterion}}.Over(backlog.Spec{}), ByAudit: true}
		planned.Stories = immutable.Append(planned.Stories, &Story{Spec: added.Spec})
		facts, detail = append(facts, added), detail+fmt.Sprintf("\n- %s: %s — %s", added.Spec.ID, lane.Title, lane.Criterion)
	}
	if s.reentries+1 >= maxReentries {
		facts = append(facts, Blocked{Stop: Stop{Cause: CauseExhausted, Role: roles.Auditor, Detail: detail}})
	}
	return facts
}

// ConcludeAudit returns the verdict that an auditor's report comes to, and the
// facts that record it. A failure reopens the stories at fault, and no others,
// and opens a lane for what no story covers.
func ConcludeAudit(s State, audit Audit) (verdicts.Verdict, []Fact) {
	audit.Lanes = append(audit.Lanes, InheritedFixes(s, audit)...)
	audit.Verdict = audit.Judge(s.AuditScope())

	facts := []Fact{Audited{Audit: audit}}
	for _, story := range AtFault(s, audit) {
		facts = append(facts, SentBack{Story: story.ID, Rejection: reopening(audit, story)})
	}
	facts = append(facts, addLanes(s, audit)...)
	if why := undecided(s, audit); why != "" {
		facts = append(facts, Blocked{Stop: Stop{Cause: CauseCouldNotRule, Role: roles.Auditor, Detail: why}})
	}
	return audit.Verdict, facts
}

// reopening is what a story at fault is sent back with.
func reopening(audit Audit, story *Story) pipeline.Rejection {
	faults := audit.Faults(story)
	reason := "The audit reopened the story: " + strings.Join(faults, "\n\nAlso: ")
	if audit.SignOff != nil && audit.SignOff.Verdict == verdicts.Rejected {
		reason += "\n\nThe product owner on the scope creep:\n\n" + audit.SignOff.Report
	}
	return pipeline.Rejection{Step: pipeline.StepAudit, Reason: reason + "\n\nThe whole report is in the sprint's audit.md."}
}

// undecided says why an audit leaves the sprint with nothing to do next, or "".
func undecided(s State, audit Audit) string {
	last := s.Audit()
	switch gap := audit.Gap(s.AuditScope()); {
	case audit.Passed() || len(AtFault(s, audit))+len(audit.Lanes) > 0:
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
