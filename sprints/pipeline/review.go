package pipeline

import (
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/internal/text"

	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Bare returns the review's verdicts without its prose.
func (r Review) Bare() Review {
	bare := Review{Role: r.Role, By: r.By, Verdict: r.Verdict, Worst: r.Worst, Confidence: r.Confidence}
	for _, ruling := range r.Rulings {
		bare.Rulings = append(bare.Rulings, verdicts.Ruling{Criterion: ruling.Criterion, Verdict: ruling.Verdict})
	}
	return bare
}

// IsLean reports whether the review is one of a lean panel's votes.
func (r Review) IsLean() bool { return r.By == roles.LeanPanel }

// Judge names who gave the review, for people to read.
func (r Review) Judge() string {
	if r.IsLean() {
		return string(roles.LeanPanel) + " on " + r.Role.Aspect()
	}
	return string(r.Role)
}

// Review is one reviewer's judgement of a commit.
type Review struct {
	Role    roles.Role       `json:"role"`
	Verdict verdicts.Verdict `json:"verdict"`
	Report  string           `json:"report,omitempty"`
	// By is LeanPanel for a vote that was cast in its role's place, and otherwise empty.
	By roles.Role `json:"by,omitempty"`
	// Rulings and Docs are a verifier's, Findings and Worst a critic's, and
	// Confidence a panel member's.
	Rulings    []verdicts.Ruling   `json:"rulings,omitempty"`
	Docs       verdicts.Ruling     `json:"docs,omitzero"`
	Findings   []verdicts.Finding  `json:"findings,omitempty"`
	Worst      verdicts.Severity   `json:"worst,omitempty"`
	Confidence verdicts.Confidence `json:"confidence,omitempty"`
}

// Passes reports whether the review lets the story go on. What it says of
// single criteria and findings outweighs its closing line.
func (r Review) Passes() bool {
	passing := r.Verdict == verdicts.Pass || r.Verdict == verdicts.Clean || r.Verdict == verdicts.HasFindings
	return passing && !r.Worst.Blocks() && !slices.ContainsFunc(r.Rulings, verdicts.Ruling.Fails)
}

// Rejection is what a review that does not pass sends its story back with.
func (r Review) Rejection(step Step) Rejection {
	headline := fmt.Sprintf("The %s failed the story.", r.Role)
	if i := slices.IndexFunc(r.Rulings, verdicts.Ruling.Fails); i >= 0 {
		headline = fmt.Sprintf("The %s failed the story on %s.", r.Role, r.Rulings[i].Criterion)
	}
	if r.Worst.Blocks() {
		headline = fmt.Sprintf("The %s has a %s finding.", r.Role, r.Worst)
	}
	lead := ""
	if i := slices.IndexFunc(r.Findings, func(f verdicts.Finding) bool { return f.Severity == r.Worst }); i >= 0 {
		lead = fmt.Sprintf("The %s has a %s finding:", r.Role, r.Worst)
		headline = lead + " " + text.Clip(r.Findings[i].Text, maxHeadline)
	}
	return Rejection{Step: step, Reason: headline + "\n\n" + r.Report, Lead: lead}
}

// maxHeadline is how much of a finding a rejection's first line quotes, in characters.
const maxHeadline = 300
