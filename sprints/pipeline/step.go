package pipeline

// Step is a story's place in its lane.
type Step string

// The steps, in the order in which a story meets them.
const (
	StepDesign    Step = "design"
	StepQueued    Step = "queued"
	StepImplement Step = "implement"
	StepCheck     Step = "checks"
	StepProve     Step = "proof"
	StepVerify    Step = "verifier"
	StepCritique  Step = "critic"
	StepPanel     Step = "panel"
	StepLand      Step = "land"
	StepLanded    Step = "landed"

	// StepRework is a story that was sent back and waits for its next round.
	StepRework Step = "rework"
	// StepRevert is a dropped story whose work is still on the branch.
	StepRevert    Step = "revert"
	StepCancelled Step = "cancelled"

	// These only ever send a story back. StepSteer is a message from the user that came too late for the implementer.
	StepSteer Step = "steer"
	StepPull  Step = "pull-request"
	StepClaim Step = "claim"
	StepAudit Step = "audit"
)
