package stats

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Fate says what became of a serious finding.
type Fate string

// The fates.
const (
	// Reworked means that the story went back, and a later round passed.
	Reworked Fate = "reworked"
	// Accepted means that the user let the story land with it.
	Accepted Fate = "accepted"
	// Unsettled means that no round has passed since.
	Unsettled Fate = "unsettled"
)

// UpstreamFinding is a serious finding on a story that another builds on.
type UpstreamFinding struct {
	Story backlog.StoryID
	// Finding has no Severity where it is a voter's objection that the user accepted.
	verdicts.Finding
	Fate Fate
}

// Upstream lists the serious findings on all that a story depends on, however indirectly.
// Those that may still be in the code come first, and then the nearest stories'.
func Upstream(s sprints.State, story *sprints.Story) []UpstreamFinding {
	var open, reworked []UpstreamFinding
	queue := story.Dependencies()
	for i := 0; i < len(queue); i++ {
		dependency := s.Story(queue[i])
		for _, id := range dependency.Dependencies() {
			if !slices.Contains(queue, id) {
				queue = append(queue, id)
			}
		}
		for _, finding := range seriousFindings(dependency) {
			if finding.Fate == Reworked {
				reworked = append(reworked, finding)
			} else {
				open = append(open, finding)
			}
		}
	}
	return append(open, reworked...)
}

// seriousFindings lists a story's HIGH and CRITICAL findings and its accepted objections,
// newest first and each once. Those on work that a recall discarded are left out.
func seriousFindings(story *sprints.Story) (found []UpstreamFinding) {
	fate := Unsettled
	add := func(finding verdicts.Finding, fate Fate) {
		if !slices.ContainsFunc(found, func(known UpstreamFinding) bool { return known.Text == finding.Text }) {
			found = append(found, UpstreamFinding{Story: story.ID, Finding: finding, Fate: fate})
		}
	}
	for _, round := range slices.Backward(story.Rounds) {
		if round.Recalled {
			break
		}
		for _, review := range round.Reviews {
			for _, finding := range review.Findings {
				if finding.Severity.Blocks() {
					add(finding, fate)
				}
			}
			if round.Accepted && round.Landing != "" && !review.Passes() {
				add(verdicts.Finding{Text: review.Judge() + ": " + review.Report}, Accepted)
			}
		}
		if round.Landing != "" {
			fate = Reworked
		}
	}
	return found
}
