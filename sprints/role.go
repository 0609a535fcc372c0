package sprints

import "slices"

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

// Roles lists every role, in the order in which a sprint meets them.
func Roles() []Role {
	return slices.Concat([]Role{ProductOwner, TechLead, Implementer, Verifier, Critic}, Panel(), []Role{Auditor, RetroWriter, Triager, GateMeasurer, MasterPlanner, Tuner})
}

// OnPanel reports whether the role is one of the five voters.
func (r Role) OnPanel() bool {
	return slices.Contains(Panel(), r)
}

// Signature is the name between "RESULT_" and "=" in the role's closing line.
// Only an implementer signs with its story.
func (r Role) Signature(story StoryID) string {
	if r == Implementer {
		return string(r) + "-" + string(story)
	}
	return string(r)
}
