package pipeline

import (
	"cmp"
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/oid"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// MaxResolution is the size, in bytes, of the largest patch that counts as a resolution.
// A story that changes more than that is reviewed as a whole again.
const MaxResolution = 16 << 10

// Resolution says how a commit stands to an earlier one of its story, which passed
// every step and could not land because other work had landed first.
type Resolution struct {
	Reviewed oid.Hash `json:"reviewed"`
	// Conflicts are the files in which the automatic merge of Reviewed with the claim's base conflicts.
	Conflicts []string `json:"conflicts,omitempty"`
	// Automatic means that the commit is exactly that merge, and that it has no conflict.
	Automatic bool `json:"automatic,omitempty"`
}

// Carry says over which resolutions a step's verdicts hold. With none, it is always taken again.
type Carry string

// The values of Carry.
const (
	// CarryAutomatic is for a step that reviews whatever a resolution has of its own.
	CarryAutomatic Carry = "automatic"
	// CarryResolved is for one that leaves that to another step.
	CarryResolved Carry = "resolved"
)

func (c Carry) covers(resolution Resolution) bool {
	return c == CarryResolved || c == CarryAutomatic && resolution.Automatic
}

// Carries reports whether any of the pipeline's verdicts can hold over a resolution.
func (p Pipeline) Carries() bool {
	return slices.ContainsFunc(p.Steps, func(rule StepRule) bool { return rule.Carry != "" })
}

// Carry takes over the pipeline of the reviewed commit, and those of its verdicts that
// hold over the resolution. Each is marked with the commit that it was given on.
func (r *Results) Carry(reviewed Results, resolution Resolution) {
	r.Pipeline = reviewed.Pipeline
	for _, review := range reviewed.Reviews {
		if r.Pipeline.StepOf(review.Role).Carry.covers(resolution) {
			review.Carried = cmp.Or(review.Carried, resolution.Reviewed)
			r.Reviews = immutable.Append(r.Reviews, review)
		}
	}
	for _, rule := range r.Pipeline.Steps {
		if !rule.Carry.covers(resolution) {
			continue
		}
		if rule.Probe {
			r.Probe = reviewed.Probe
		}
		if rule.Step == StepPanel {
			r.Panel, r.LeanReport, r.Accepted = reviewed.Panel, reviewed.LeanReport, reviewed.Accepted
		}
	}
}

// Including returns a passing review of a resolution together with the same role's review
// of the story, whose findings are still open.
func (r Review) Including(earlier Review) Review {
	r.Report += "\n\n---\n\nThat is about the resolution alone. The review before it:\n\n" + earlier.Report
	for _, finding := range earlier.Findings {
		if !slices.Contains(r.Findings, finding) {
			r.Findings = immutable.Append(r.Findings, finding)
		}
	}
	if r.Worst == "" && earlier.Worst != "" || earlier.Worst == verdicts.Medium {
		r.Verdict, r.Worst = earlier.Verdict, earlier.Worst
	}
	return r
}
