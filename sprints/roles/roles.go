// Package roles lists the roles that agents play.
package roles

import (
	"slices"
	"strings"
	"time"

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
	Onboarder           Role = "onboarder"
)

// Format is the kind of report in which a role reviews a commit. It is named
// after the template in prompts/formats that asks for it.
type Format string

// The formats.
const (
	// Rulings is a verdict on each criterion, from running the product.
	Rulings Format = "verifier"
	// Findings is a list of faults, by severity.
	Findings Format = "critic"
	// Vote is PASS or FAIL with a confidence, and Votes one of those for each member of the panel.
	Vote  Format = "panel"
	Votes Format = "lean-panel"
)

// Profile is what is known of a role's calls before any is made.
type Profile struct {
	Role Role
	// Review is empty unless the role is a step of a pipeline.
	Review Format
	// UsualUSD and UsualTime are what a call takes in a typical sprint.
	UsualUSD  float64
	UsualTime time.Duration
	// StrongModel means that a mistake costs enough to be worth the strongest model.
	StrongModel bool
	// Optional means that the work goes on without the role, rather than wait for its agent.
	Optional bool
}

// profiles has a row for each role, in the order in which a sprint meets them.
var profiles = []Profile{
	{Role: ProductOwner, UsualUSD: 0.30, UsualTime: 2 * time.Minute},
	{Role: TechLead, UsualUSD: 0.50, UsualTime: 3 * time.Minute, StrongModel: true},
	{Role: Implementer, UsualUSD: 2, UsualTime: 10 * time.Minute},
	{Role: Verifier, Review: Rulings, UsualUSD: 0.20, UsualTime: 3 * time.Minute},
	{Role: Critic, Review: Findings, UsualUSD: 0.20, UsualTime: 3 * time.Minute},
	{Role: CorrectnessVerifier, Review: Vote, UsualUSD: 0.10, UsualTime: 2 * time.Minute},
	{Role: EdgeCaseVerifier, Review: Vote, UsualUSD: 0.10, UsualTime: 2 * time.Minute},
	{Role: SecurityVerifier, Review: Vote, UsualUSD: 0.10, UsualTime: 2 * time.Minute},
	{Role: RegressionVerifier, Review: Vote, UsualUSD: 0.10, UsualTime: 2 * time.Minute},
	{Role: StyleVerifier, Review: Vote, UsualUSD: 0.10, UsualTime: 2 * time.Minute},
	{Role: LeanPanel, Review: Votes, UsualUSD: 0.30, UsualTime: 4 * time.Minute},
	{Role: Auditor, UsualUSD: 0.80, UsualTime: 5 * time.Minute, StrongModel: true},
	{Role: RetroWriter, UsualUSD: 0.50, UsualTime: 2 * time.Minute, Optional: true},
	{Role: Triager, UsualUSD: 0.20, UsualTime: 2 * time.Minute},
	{Role: GateMeasurer, UsualUSD: 0.40, UsualTime: 3 * time.Minute},
	{Role: MasterPlanner, UsualUSD: 0.50, UsualTime: 2 * time.Minute},
	{Role: Tuner, UsualUSD: 0.50, UsualTime: 2 * time.Minute},
	{Role: Onboarder, UsualUSD: 0.30, UsualTime: 3 * time.Minute},
}

// Profile returns the role's row, or the zero Profile for an unknown role.
func (r Role) Profile() Profile {
	if i := slices.IndexFunc(profiles, func(p Profile) bool { return p.Role == r }); i >= 0 {
		return profiles[i]
	}
	return Profile{}
}

// All lists every role, in the order in which a sprint meets them.
func All() []Role {
	all := make([]Role, len(profiles))
	for i, profile := range profiles {
		all[i] = profile.Role
	}
	return all
}

// Panel lists the roles that vote on a story in a new sprint.
func Panel() []Role {
	return slices.DeleteFunc(All(), func(role Role) bool { return !role.OnPanel() })
}

// OnPanel reports whether the role is one of the voters.
func (r Role) OnPanel() bool { return r.Profile().Review == Vote }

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
