package data

import (
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Audits lists the sprint's audits, oldest first.
func (s Sprint) Audits() []Audit { return Each(s.state.Audits, NewAudit) }

// AuditScope lists the stories that the audit rules on: the delivered ones, then the inherited.
func (s Sprint) AuditScope() []*Story { return Each(s.state.AuditScope(), NewStory) }

// InheritedStories lists the stories in a fork's base that have passed no audit.
func (s Sprint) InheritedStories() []InheritedStory {
	return Each(s.state.InheritedStories(), func(u sprints.UnauditedStory) InheritedStory {
		return InheritedStory{
			Sprint: SprintID(u.Sprint), ID: string(u.ID), Kind: string(u.Kind), Text: u.Text,
			Criteria: Each(u.Criteria, newCriterion),
			Landings: Each(u.Landings, func(h sprints.Hash) Hash { return Hash(h) }),
		}
	})
}

// InheritedStory is a story that landed in an earlier sprint.
type InheritedStory struct {
	Sprint         SprintID
	ID, Kind, Text string
	Criteria       []Criterion
	Landings       []Hash
}

// Audit is an auditor's report on one product tree.
type Audit struct {
	Product Hash
	// Line is the auditor's own closing verdict, and Verdict the one that counts.
	Line, Verdict, Report string
	Violations, Creep     []Remark
	// Lanes are missing work that fails the audit. FollowUps and Notes fail nothing.
	Lanes            []NewLane
	FollowUps, Notes []string
	// SignOff is the product owner's ruling on the scope creep, or nil.
	SignOff *SignOff

	source sprints.Audit
}

// NewAudit converts an audit.
func NewAudit(a sprints.Audit) Audit {
	return Audit{
		Product: Hash(a.Product), Line: string(a.Line), Verdict: string(a.Verdict), Report: a.Report,
		Violations: Each(a.Violations, NewRemark), Creep: Each(a.Creep, NewRemark),
		Lanes:     Each(a.Lanes, func(l sprints.NewLane) NewLane { return NewLane{Title: l.Title, Criterion: l.Criterion} }),
		FollowUps: a.FollowUps, Notes: a.Notes(),
		SignOff: Optional(a.SignOff, func(s sprints.SignOff) SignOff { return SignOff{Verdict: string(s.Verdict), Report: s.Report} }),
		source:  a,
	}
}

// Ruling returns the ruling on a criterion. Its Verdict is empty where there is none.
func (a Audit) Ruling(criterion string) Ruling {
	return newRuling(a.source.Ruling(backlog.CriterionID(criterion)))
}

// Faults lists what the audit holds against a story.
func (a Audit) Faults(story *Story) []string { return a.source.Faults(story.source) }

// Remark prints as something that an auditor holds against a story.
type Remark struct {
	printed
}

// NewRemark converts a remark.
func NewRemark(r verdicts.Remark) Remark { return Remark{printed(r.String())} }

// NewLane is work that an audit finds missing.
type NewLane struct {
	Title, Criterion string
}

// SignOff approves or rejects work that no story asked for.
type SignOff struct {
	Verdict, Report string
}
