package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/templates"
)

// describeProof also says what the proof means for the round's review.
func describeProof(proof pipeline.Proof, round sprints.Round) string {
	text := "proof: " + proof.Strength.Describe()
	if round.Depth.Name != "" {
		text += fmt.Sprintf("\nreview: %s, since %s", round.Depth.Name, templates.Line(round.Depth.Reason))
	}
	if slices.ContainsFunc(round.Reviews, func(r pipeline.Review) bool { return r.Carried != "" }) {
		text += "\nearlier verdicts are carried over from " + round.Claim.Resolves.Reviewed.Short()
	}
	return text
}

func describeReview(review pipeline.Review) string {
	var notes []string
	if review.Role.OnPanel() {
		notes = append(notes, "confidence "+review.Confidence.String())
	}
	if review.Worst != "" {
		notes = append(notes, "worst: "+string(review.Worst))
	}
	text := fmt.Sprintf("%s: %s", review.Judge(), review.Verdict)
	if len(notes) > 0 {
		text += " (" + strings.Join(notes, ", ") + ")"
	}
	for _, finding := range review.Findings {
		if finding.Repro.Command != "" {
			text += fmt.Sprintf("\nthe reproduction of a %s finding %s: %s", finding.Severity, finding.Repro.Outcome.Describe(), templates.Line(finding.Repro.Command))
		}
	}
	return text
}

func describeRetest(run pipeline.Retest) string {
	switch {
	case run.Exit == 0:
		return fmt.Sprintf("reproduction %s: passed", run.ID)
	case run.Dispute != "":
		return fmt.Sprintf("reproduction %s: FAILED, and the implementer disputes it", run.ID)
	default:
		return fmt.Sprintf("reproduction %s: FAILED", run.ID)
	}
}
