package sprints

import (
	"fmt"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// maxReentries is how many audits may add lanes before the user is asked.
const maxReentries = 3

// NewLane is work that an audit finds missing, and that no story covers.
type NewLane struct {
	Kind      backlog.Kind `json:"kind"`
	Title     string       `json:"title"`
	Criterion string       `json:"criterion"`
}

// Reentering returns the facts that open the lanes which an audit adds. They follow its own.
func (s State) Reentering(audit Audit) (facts []Fact) {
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
