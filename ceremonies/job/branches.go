package job

import "github.com/scrum-cli/scrum/sprints"

// Branches are those that a job's repository has under their own names, wherever
// the job is done. A runner in another clone brings their commits there.
type Branches struct {
	// Trunk is the sprint's branch, which stands at Tip.
	Trunk string
	Tip   sprints.Hash
	// BaseBranch, if the sprint was started from one, stood at Base then. Tip reaches Base.
	BaseBranch string
	Base       sprints.Hash
}

// BranchesOf returns a sprint's.
func BranchesOf(state sprints.State) Branches {
	if state.Purpose == sprints.ForReview {
		// A review writes no code, and has no branch.
		return Branches{Tip: state.Tip}
	}
	return Branches{Trunk: state.Branch, Tip: state.Tip, BaseBranch: state.BaseBranch, Base: state.Base}
}
