package pipeline

import (
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// StepRepro only ever sends a story back: the reproduction of an earlier finding still fails.
const StepRepro Step = "reproduction"

// Reproduction is a serious finding that the program has confirmed with its command.
type Reproduction struct {
	// ID numbers it within its story, as in "R1".
	ID string `json:"id"`
	verdicts.Finding
	// Role is the one whose next verdict settles it. For a lean panel that is one of the voters.
	Role roles.Role `json:"-"`
	// Last is its latest run on a later commit, if there was one. Failures counts those runs that failed.
	Last     *Retest `json:"last,omitempty"`
	Failures int     `json:"failures,omitempty"`
	// Dispute is the implementer's latest objection to it.
	Dispute string `json:"dispute,omitempty"`
	// Overruled means that it still failed, and that its reviewer then had no serious finding.
	Overruled bool `json:"-"`
}

// Retest is a reproduction's run on a later commit of its story.
type Retest struct {
	ID     string `json:"id"`
	Exit   int    `json:"exit"`
	Output string `json:"output,omitempty"`
	// Dispute is why the commit's implementer holds the reproduction to be wrong, if it does.
	Dispute string `json:"dispute,omitempty"`
}

// maxReproFailures is the failure at which a reproduction goes to its reviewer. It may be one that nothing can pass.
const maxReproFailures = 2

// After returns the reproduction with one more run.
func (r Reproduction) After(run Retest) Reproduction {
	r.Last = &run
	if run.Exit != 0 {
		r.Failures++
	}
	if run.Dispute != "" {
		r.Dispute = run.Dispute
	}
	return r
}

// Fails reports whether its latest run on a later commit failed.
func (r Reproduction) Fails() bool { return r.Last != nil && r.Last.Exit != 0 }

// Blocks reports whether its latest run keeps the story from its reviewers. One
// that fails and does not block is left for its reviewer to rule on.
func (r Reproduction) Blocks() bool {
	return r.Fails() && r.Dispute == "" && r.Failures < maxReproFailures
}

// Standing says in a phrase what an open reproduction waits for.
func (r Reproduction) Standing() string {
	switch {
	case r.Last == nil || r.Blocks():
		return "has to pass"
	case r.Fails():
		return "still fails, and its reviewer is to rule"
	default:
		return "passes"
	}
}

// ReproRejection is what reproductions that still fail send their story back with.
func ReproRejection(failing []Reproduction) Rejection {
	var reasons []string
	for _, r := range failing {
		reasons = append(reasons, fmt.Sprintf("The reproduction %s of the %s's %s finding still fails: %s\n\n$ %s\n%s",
			r.ID, r.By, r.Severity, text.Clip(r.Text, maxHeadline), r.Repro.Command, r.Last.Transcript()))
	}
	complaint, _ := Complaint(failing[0].Last.Output)
	return Rejection{Step: StepRepro, Reason: strings.Join(reasons, "\n\n"), Complaint: complaint}
}

// Transcript is what the run printed, and how it ended.
func (r Retest) Transcript() string {
	return strings.TrimLeft(fmt.Sprintf("%s\n[exit %d]", strings.TrimRight(r.Output, "\n"), r.Exit), "\n")
}

// RunsChecks reports whether the program itself runs checks on a commit. Only then does it
// run reproductions, which can therefore do nothing that the commit's own tests could not.
func (p Pipeline) RunsChecks() bool {
	rule, found := p.Rule(StepCheck)
	return found && !rule.Remote
}
