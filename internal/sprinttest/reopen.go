package sprinttest

import (
	"github.com/scrum-cli/scrum/sprints"
)

// reopen may give a closed sprint more work, as `scrum revise` and `scrum update` do.
func (p *player) reopen() bool {
	switch {
	case !p.state.Closed():
		return false
	case p.chance(0.15):
		p.try(sprints.NewRevision(p.state, "Call it | a zebra.\n```"))
	case p.chance(0.2) && sprints.RequireBase(p.state) == nil:
		p.checkBase()
	}
	if p.state.Closed() {
		return false
	}
	p.resume()
	return true
}

// checkBase makes up what came of merging with the base.
func (p *player) checkBase() {
	outcome := oneOf(p, sprints.BaseCurrent, sprints.BaseClean, sprints.BaseRed, sprints.BaseMerged, sprints.BaseSkipped)
	checked := sprints.BaseChecked{Check: sprints.BaseCheck{Branch: sprints.FollowedBranch(p.state), Commit: p.hash(), Product: p.state.Product, Outcome: outcome}}
	if p.unlucky(0.2) {
		checked.Check.Outcome, checked.Check.Conflicts = sprints.BaseBroken, []string{"a | b.go"}
		checked = checked.WithMergeStory(p.state, "")
	}
	p.record(checked)
}
