package sprints

import "slices"

// Setbacks lists every time that a story went back, story by story.
func (s State) Setbacks() []SentBack {
	var all []SentBack
	for _, story := range s.Stories {
		for _, round := range story.Rounds {
			if round.Setback != nil {
				all = append(all, SentBack{Story: story.ID, Setback: *round.Setback})
			}
		}
	}
	return all
}

// RepeatedSetbacks lists the steps at which implementers' own work failed more than once.
func (s State) RepeatedSetbacks() []Step {
	var seen, repeated []Step
	for _, back := range s.Setbacks() {
		if step := back.Step; step != StepLand && step != StepPull && slices.Contains(seen, step) && !slices.Contains(repeated, step) {
			repeated = append(repeated, step)
		}
		seen = append(seen, back.Step)
	}
	return repeated
}
