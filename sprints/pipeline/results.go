package pipeline

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Results are what the steps of a pipeline have found of one commit.
type Results struct {
	Pipeline Pipeline

	Checks CheckResults
	// Retests are the reproductions of earlier findings, run on this commit.
	Retests []Retest
	Proof   *Proof
	Probe   *Probe
	Reviews []Review
	Panel   *Tally
	// LeanReport is the report that all the votes come from, if one does.
	LeanReport string
	// Accepted means that the user settled an escalated panel in the commit's favour.
	Accepted bool
}

// Passed reports whether the commit has passed a step. It is the one place that says so.
func (r Results) Passed(rule StepRule) bool {
	switch {
	case rule.Step == StepCheck:
		return r.Checks.Passed()
	case rule.Step == StepProve:
		return r.Proof != nil && r.Proof.Refusal == ""
	case rule.Step == StepPanel:
		return r.Panel != nil && (r.Panel.Verdict == verdicts.Pass || r.Accepted)
	case len(rule.Verdicts) == 0:
		return r.passedBy(roles.Role(rule.Step))
	default:
		return !slices.ContainsFunc(rule.Verdicts, func(role roles.Role) bool { return !r.passedBy(role) })
	}
}

func (r Results) passedBy(role roles.Role) bool {
	review := r.Review(role)
	return review != nil && review.Passes()
}

// Step returns the first step that has not passed, and StepLand once all have.
func (r Results) Step() Step {
	for _, rule := range r.Pipeline.Steps {
		if !r.Passed(rule) {
			return rule.Step
		}
	}
	return StepLand
}

// Ready lists the steps that have not passed, and wait for no other.
func (r Results) Ready() []StepRule {
	pending := func(step Step) bool {
		rule, _ := r.Pipeline.Rule(step)
		return !r.Passed(rule)
	}
	return immutable.Filter(r.Pipeline.Steps, func(rule StepRule) bool {
		return !r.Passed(rule) && !slices.ContainsFunc(rule.After, pending)
	})
}

// CallsFor lists the calls that give the verdicts which some steps still lack.
func (r Results) CallsFor(steps ...StepRule) []roles.Role {
	var callers []roles.Role
	for _, rule := range steps {
		for _, verdict := range rule.Verdicts {
			if caller := r.Pipeline.Caller(verdict); r.Review(verdict) == nil && !slices.Contains(callers, caller) {
				callers = append(callers, caller)
			}
		}
	}
	return callers
}

// Outcome sums up a commit that every judge has seen: PASS where it would have
// landed, ESCALATE where the user would have had to decide, and otherwise FAIL.
func (r Results) Outcome() verdicts.Verdict {
	_, checkFailed := r.Checks.Failure()
	reviewFailed := slices.ContainsFunc(r.Pipeline.Steps, func(rule StepRule) bool {
		return rule.Step != StepCheck && rule.Step != StepPanel && !r.Passed(rule)
	})
	if checkFailed || reviewFailed || r.Panel == nil {
		return verdicts.Fail
	}
	return r.Panel.Verdict
}

// Review returns the role's review, or nil.
func (r Results) Review(role roles.Role) *Review {
	if i := slices.IndexFunc(r.Reviews, func(review Review) bool { return review.Role == role }); i >= 0 {
		return &r.Reviews[i]
	}
	return nil
}

// Findings lists those of all the reviews, each with the role that raised it.
// One that several gave in the same words is listed once.
func (r Results) Findings() []verdicts.Finding {
	var findings []verdicts.Finding
	for _, review := range r.Reviews {
		for _, finding := range review.Findings {
			finding.By = review.Author()
			same := func(known verdicts.Finding) bool {
				return known.Severity == finding.Severity && known.Text == finding.Text
			}
			if !slices.ContainsFunc(findings, same) {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// Votes lists the panel's reviews so far, in the panel's order.
func (r Results) Votes() []Review {
	var votes []Review
	for _, role := range r.Pipeline.Voters() {
		if vote := r.Review(role); vote != nil {
			votes = append(votes, *vote)
		}
	}
	return votes
}

// Count returns the panel's tally, and whether every member has voted.
func (r Results) Count() (_ Tally, complete bool) {
	votes := r.Votes()
	return r.Pipeline.Panel.Count(votes), len(votes) > 0 && len(votes) == len(r.Pipeline.Voters())
}

// AddLeanVotes adds the votes that a lean panel cast in one report.
func (r *Results) AddLeanVotes(votes []Review, report string) {
	r.LeanReport = report
	for _, vote := range votes {
		vote.By = roles.LeanPanel
		r.Reviews = immutable.Append(r.Reviews, vote)
	}
}

// ReviewMode says how the votes were cast, and is empty before the first.
func (r Results) ReviewMode() config.ReviewMode {
	switch votes := r.Votes(); {
	case len(votes) == 0:
		return ""
	case slices.ContainsFunc(votes, Review.IsLean):
		return config.LeanReview
	default:
		return config.FullReview
	}
}

// Reports lists the reviews as they were written, so a lean panel's votes are
// one, which fails if any of them does.
func (r Results) Reports() []Review {
	if r.ReviewMode() != config.LeanReview {
		return r.Reviews
	}
	whole := Review{Role: roles.LeanPanel, Verdict: verdicts.Pass, Report: r.LeanReport, Carried: r.Votes()[0].Carried}
	if slices.ContainsFunc(r.Votes(), func(vote Review) bool { return !vote.Passes() }) {
		whole.Verdict = verdicts.Fail
	}
	for _, vote := range r.Votes() {
		whole.Findings = append(whole.Findings, vote.Findings...)
		whole.Worst = verdicts.Worse(whole.Worst, vote.Worst)
	}
	return append(slices.DeleteFunc(slices.Clone(r.Reviews), Review.IsLean), whole)
}
