// Package roles lists the roles that agents play.
package roles

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints/backlog"
)

// Role is a part that an agent plays in a sprint.
type Role string

// The roles, spelled as in closing lines, SCRUM_ROLE and the configuration.
const (
	ProductOwner        Role = "product-owner"
	TechLead            Role = "tech-lead"
	Implementer         Role = "implementer"
	Verifier            Role = "verifier"
	Critic              Role = "critic"
	CorrectnessVerifier Role = "correctness-verifier"
	EdgeCaseVerifier    Role = "edge-case-verifier"
	SecurityVerifier    Role = "security-verifier"
	RegressionVerifier  Role = "regression-verifier"
	StyleVerifier       Role = "style-verifier"
	LeanPanel           Role = "lean-panel"
	Auditor             Role = "sprint-auditor"
	RetroWriter         Role = "retro"
	Triager             Role = "pr-triage"
	GateMeasurer        Role = "gate-measurer"
	MasterPlanner       Role = "master-planner"
	Tuner               Role = "tuner"
)

// Panel lists the five roles that vote on a story.
func Panel() []Role {
	return []Role{CorrectnessVerifier, EdgeCaseVerifier, SecurityVerifier, RegressionVerifier, StyleVerifier}
}

// All lists every role, in the order in which a sprint meets them.
func All() []Role {
	return slices.Concat([]Role{ProductOwner, TechLead, Implementer, Verifier, Critic}, Panel(), []Role{LeanPanel, Auditor, RetroWriter, Triager, GateMeasurer, MasterPlanner, Tuner})
}

// OnPanel reports whether the role is one of the five voters.
func (r Role) OnPanel() bool {
	return slices.Contains(Panel(), r)
}

// WholePanel stands for all who vote, where a user names roles.
const WholePanel = "panel"

// CastsVotes reports whether the role casts one of the panel's votes, or all five.
func (r Role) CastsVotes() bool { return r.OnPanel() || r == LeanPanel }

// Aspect is what a member of the panel judges, as in "edge-case".
func (r Role) Aspect() string {
	return strings.TrimSuffix(string(r), "-"+string(Verifier))
}

// Plays reports whether what is meant for the other role is for this one. A
// lean panel plays all five voters.
func (r Role) Plays(other Role) bool {
	return r == other || r == LeanPanel && other.OnPanel()
}

// Signature is the name between "RESULT_" and "=" in the role's closing line.
// Only an implementer signs with its story.
func (r Role) Signature(story backlog.StoryID) string {
	if r == Implementer {
		return string(r) + "-" + string(story)
	}
	return string(r)
}
