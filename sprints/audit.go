package sprints

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/artifacts"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Audit is an auditor's report on one product tree.
type Audit struct {
	Product Hash `json:"product"`
	// Line is the auditor's own closing verdict, and Verdict the one that counts.
	Line       verdicts.Verdict  `json:"closing_verdict"`
	Verdict    verdicts.Verdict  `json:"verdict"`
	Rulings    []verdicts.Ruling `json:"rulings,omitempty"`
	Violations []verdicts.Remark `json:"violations,omitempty"`
	Creep      []verdicts.Remark `json:"creep,omitempty"`
	// Lanes are work that is missing and fails the audit. FollowUps are for a later sprint, and fail nothing.
	Lanes     []NewLane `json:"lanes,omitempty"`
	FollowUps []string  `json:"follow_ups,omitempty"`
	// Comments are what else the auditor wants the user to know. They change no verdict.
	Comments []string `json:"comments,omitempty"`
	// SignOff is the product owner's ruling on the scope creep.
	SignOff *SignOff `json:"sign_off,omitempty"`
	Report  string   `json:"report"`
	// Artifacts are the files that the auditor left as evidence.
	Artifacts artifacts.Sets `json:"artifacts,omitempty"`
}

// SignOff approves or rejects work that no story asked for.
type SignOff struct {
	Verdict verdicts.Verdict `json:"verdict"`
	Report  string           `json:"report,omitempty"`
}

// NewLane is work that an audit finds missing, and that no story covers.
type NewLane struct {
	Kind      backlog.Kind `json:"kind"`
	Title     string       `json:"title"`
	Criterion string       `json:"criterion"`
}

// Passed reports whether the audit lets the sprint close.
func (a Audit) Passed() bool {
	return a.Verdict == verdicts.Pass || a.Verdict == verdicts.PassWithNotes
}

// Ruling returns the audit's ruling on a criterion. Its verdict is empty where there is none.
func (a Audit) Ruling(id backlog.CriterionID) verdicts.Ruling {
	return verdicts.RulingOn(a.Rulings, id)
}

// Notes lists what the audit remarks on without failing.
func (a Audit) Notes() []string { return append(a.reservations(), a.Comments...) }

// reservations are the notes that make a pass one with notes.
func (a Audit) reservations() []string {
	var notes []string
	for _, ruling := range a.Rulings {
		if ruling.IsNote() {
			notes = append(notes, ruling.String())
		}
	}
	if a.SignOff != nil && a.SignOff.Verdict == verdicts.Approved {
		for _, creep := range a.Creep {
			notes = append(notes, "Scope creep that the product owner approved: "+creep.String())
		}
	}
	return notes
}

// Faults lists the audit's findings against a story.
func (a Audit) Faults(story *Story) []string {
	var faults []string
	for _, criterion := range story.Criteria {
		if ruling := a.Ruling(criterion.ID); ruling.Fails() {
			faults = append(faults, ruling.String())
		}
	}
	for _, violation := range a.Violations {
		if violation.Story == story.ID {
			faults = append(faults, "DOD_VIOLATION: "+violation.String())
		}
	}
	for _, creep := range a.Creep {
		if creep.Story == story.ID && a.creepRejected() {
			faults = append(faults, "SCOPE_CREEP, which the product owner rejected: "+creep.String())
		}
	}
	return faults
}

func (a Audit) creepRejected() bool {
	return a.SignOff != nil && a.SignOff.Verdict != verdicts.Approved
}

// faultsAny reports whether the audit has a finding against any of the stories.
func (a Audit) faultsAny(stories []*Story) bool {
	return slices.ContainsFunc(stories, func(story *Story) bool { return len(a.Faults(story)) > 0 })
}

// Gap returns what the report lacks about these stories, for which the auditor
// is asked again, or "".
func (a Audit) Gap(scope []*Story) string {
	var omitted []backlog.CriterionID
	for _, id := range CriterionIDs(scope...) {
		if a.Ruling(id).Verdict == "" {
			omitted = append(omitted, id)
		}
	}
	switch {
	case len(omitted) > 0:
		return "it has no ruling on " + text.List(omitted)
	case (a.Line == verdicts.Fail || len(a.Violations) > 0) && !a.faultsAny(scope) && len(a.Creep)+len(a.Lanes) == 0:
		return "it fails the sprint and names no story at fault"
	default:
		return ""
	}
}

// Judge returns the worse of the auditor's line and what its own lists say of these stories.
func (a Audit) Judge(scope []*Story) verdicts.Verdict {
	undecided := slices.ContainsFunc(a.Rulings, func(r verdicts.Ruling) bool { return r.Verdict == verdicts.Inconclusive })
	switch {
	case a.faultsAny(scope), len(a.Lanes) > 0:
		return verdicts.Fail
	case a.Line == verdicts.Inconclusive, undecided, a.Gap(scope) != "", len(a.Violations) > 0:
		return verdicts.Inconclusive
	case len(a.Creep) > 0 && (a.SignOff == nil || a.creepRejected()):
		// Rejected creep that names no story leaves nobody to take it out.
		return verdicts.Inconclusive
	case a.Line != verdicts.Pass && a.Line != verdicts.PassWithNotes:
		return verdicts.Fail
	case a.Line == verdicts.PassWithNotes || len(a.reservations()) > 0:
		return verdicts.PassWithNotes
	default:
		return verdicts.Pass
	}
}

// CriterionIDs lists the criteria of the stories.
func CriterionIDs(stories ...*Story) []backlog.CriterionID {
	var ids []backlog.CriterionID
	for _, story := range stories {
		for _, criterion := range story.Criteria {
			ids = append(ids, criterion.ID)
		}
	}
	return ids
}

// AtFault lists the delivered stories that the audit reopens.
func AtFault(s State, a Audit) []*Story {
	return slices.DeleteFunc(s.Stories.Delivered(), func(story *Story) bool { return len(a.Faults(story)) == 0 })
}

// Audited records an audit of the current product.
type Audited struct {
	Audit Audit `json:"audit"`
}

func (f Audited) validate(s *State) error {
	if err := requireCeremony(s, InAudit, "an audit"); err != nil {
		return err
	}
	if f.Audit.Product != s.Product {
		return Refuse("the audit is of the tree %s, and the product is %s", f.Audit.Product.Short(), s.Product.Short())
	}
	if verdict := f.Audit.Judge(s.AuditScope()); f.Audit.Passed() && verdict != verdicts.Pass && verdict != verdicts.PassWithNotes {
		return Refuse("the audit's own rulings make it %s", verdict)
	}
	return nil
}

func (f Audited) apply(s *State, _ time.Time) error {
	if len(f.Audit.Lanes) > 0 {
		s.reentries++
	}
	s.Audits = immutable.Append(s.Audits, f.Audit)
	s.audited = f.Audit.Passed()
	s.Calls.Clear(calls.Assignee{Role: roles.Auditor}, calls.Assignee{Role: roles.ProductOwner})
	return nil
}

// maxReentries is how many audits may add lanes before the user is asked.
const maxReentries = 3

// addLanes returns the facts that open the lanes which an audit adds.
func addLanes(s *State, audit Audit) (facts []Fact) {
	if len(audit.Lanes) == 0 {
		return nil
	}
	detail := fmt.Sprintf("%d audits have added lanes. The last asks for:\n", s.reentries+1)
	planned := *s
	for _, lane := range audit.Lanes {
		added := StoryAdded{Spec: backlog.Draft{ID: planned.FreeID("AUDIT"), Title: lane.Title, Kind: lane.Kind, Criteria: []string{lane.Criterion}}.Over(backlog.Spec{}), ByAudit: true}
		planned.Stories = immutable.Append(planned.Stories, &Story{Spec: added.Spec})
		facts = append(facts, added)
		detail += fmt.Sprintf("\n- %s: %s — %s", added.Spec.ID, lane.Title, lane.Criterion)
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
	audit.Rulings = excuseDocs(audit.Rulings, s.AuditScope())
	audit.Verdict = audit.Judge(s.AuditScope())

	facts := []Fact{Audited{Audit: audit}}
	for _, story := range AtFault(s, audit) {
		facts = append(facts, SentBack{Story: story.ID, Rejection: auditRejection(audit, story)})
	}
	facts = append(facts, addLanes(&s, audit)...)
	if why := undecided(&s, audit); why != "" {
		facts = append(facts, Blocked{Stop: Stop{Cause: CauseCouldNotRule, Role: roles.Auditor, Detail: why}})
	}
	return audit.Verdict, facts
}

// excuseDocs takes a criterion about documentation for delivered although no test covers it.
func excuseDocs(rulings []verdicts.Ruling, scope []*Story) []verdicts.Ruling {
	aboutDocs := map[backlog.CriterionID]bool{}
	for _, story := range scope {
		for _, criterion := range story.Criteria {
			aboutDocs[criterion.ID] = story.AboutDocs(criterion)
		}
	}
	return immutable.Map(rulings, func(ruling verdicts.Ruling) verdicts.Ruling {
		if ruling.Verdict == verdicts.DeliveredNoTest && aboutDocs[ruling.Criterion] {
			ruling.Verdict = verdicts.Delivered
		}
		return ruling
	})
}

// auditRejection is what a story at fault is sent back with.
func auditRejection(audit Audit, story *Story) pipeline.Rejection {
	faults := audit.Faults(story)
	reason := "The audit reopened the story: " + strings.Join(faults, "\n\nAlso: ")
	if audit.SignOff != nil && audit.SignOff.Verdict == verdicts.Rejected {
		reason += "\n\nThe product owner on the scope creep:\n\n" + audit.SignOff.Report
	}
	return pipeline.Rejection{Step: pipeline.StepAudit, Reason: reason}
}

// undecided says why an audit leaves the sprint with nothing to do next, or "".
func undecided(s *State, audit Audit) string {
	last := s.Audit()
	switch gap := audit.Gap(s.AuditScope()); {
	case audit.Passed() || len(AtFault(*s, audit))+len(audit.Lanes) > 0:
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
