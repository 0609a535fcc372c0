package sprints

// OwedMerge returns the commit that a round has just been opened to merge, where that
// is all of its work and the merge queue has not tried it: the base branch, for the
// story that brings that in.
func (s State) OwedMerge(story *Story) Hash {
	round := story.Round()
	if round.ByUser || round.Attempted || round.CutOff || round.Draft != "" {
		return ""
	}
	if story.MergingBase() && len(story.Rounds) == 1 {
		return story.Incoming
	}
	return ""
}
