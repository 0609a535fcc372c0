package sprints

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// AuditFaults lists the reasons why the recorded audit would not let the sprint close.
func (m Manifest) AuditFaults() []string {
	a := m.Audit
	audit := Audit{Line: a.Line, Verdict: a.Verdict, Rulings: a.Rulings, Violations: a.Violations, Creep: a.Creep}
	if a.SignOff != "" {
		audit.SignOff = &SignOff{Verdict: a.SignOff}
	}
	// The audit is judged as it was in the sprint, by a state in which these stories have landed.
	var state State
	var faults []string
	for _, record := range m.Delivered() {
		story := &Story{Spec: backlog.Spec{ID: record.ID, Criteria: record.Criteria}, Design: &Design{}, Rounds: []Round{{Landing: m.Parent}}}
		state.Stories, faults = append(state.Stories, story), append(faults, audit.Faults(story)...)
		if len(record.Criteria) == 0 {
			faults = append(faults, fmt.Sprintf("%s has no criterion to rule on", record.ID))
		}
	}
	state.Unaudited.Stories = m.Inherited
	for _, inherited := range m.Inherited {
		faults = append(faults, audit.Faults(inherited.story())...)
	}
	switch gap, verdict := state.AuditGap(audit), state.Judge(audit); {
	case len(state.Stories) == 0:
		return []string{"no story was delivered"}
	case gap != "":
		return append(faults, gap)
	case !audit.Passed():
		return append(faults, fmt.Sprintf("its verdict is %s", a.Verdict))
	case verdict != a.Verdict:
		return append(faults, fmt.Sprintf("its verdict is %s, and its own rulings make it %s", a.Verdict, verdict))
	}
	return faults
}

// VerdictFaults lists the ways in which the recorded checks, proofs and
// verdicts fall short of what the stories needed to land.
func (m Manifest) VerdictFaults() []string {
	var faults []string
	for _, story := range m.Stories {
		merges := m.MergesOf(story.ID)
		switch onBranch := len(merges) > 0 && merges[len(merges)-1].Kind == Landing; {
		case story.Dropped && onBranch:
			faults = append(faults, fmt.Sprintf("%s was dropped, and its work was not removed", story.ID))
		case story.Dropped:
		case story.Completion == ByHand:
			if !slices.ContainsFunc(m.Changes, func(c Change) bool {
				return c.Story == story.ID && (c.Kind == ChangeResolved || c.Kind == ChangeReconciled)
			}) {
				faults = append(faults, fmt.Sprintf("%s counts as resolved by hand, and no decision of the user's says so", story.ID))
			}
		case story.Completion == ByReport && !story.Output.IsCode():
			if story.Verifier == nil || story.Verifier.Role != roles.Verifier || !story.Verifier.Passes() {
				faults = append(faults, fmt.Sprintf("the verifier did not pass the report of %s", story.ID))
			}
		case !onBranch:
			faults = append(faults, fmt.Sprintf("%s counts as delivered, and its work is not on the branch", story.ID))
		}
		for i, merge := range merges {
			found := []string{merge.checksFault(m.Settings.Remote)}
			if merge.Kind == Landing {
				found = append(found, merge.proofFault(i == 0 && story.Kind.OwesTest()), merge.reviewFault(roles.Verifier), merge.reviewFault(roles.Critic), m.panelFault(merge))
			} else if i == 0 || !story.Dropped {
				found = append(found, "there was no dropped work to remove")
			}
			for _, fault := range slices.DeleteFunc(found, func(fault string) bool { return fault == "" }) {
				faults = append(faults, merge.Name()+": "+fault)
			}
		}
	}
	return faults
}

func (r MergeRecord) checksFault(remote bool) string {
	if failure, failed := r.Checks.Failure(); failed {
		return fmt.Sprintf("the check %q failed", failure.Name)
	}
	if !slices.ContainsFunc(r.Checks, func(result pipeline.CheckResult) bool { return remote || result.Name == config.TestCheck }) {
		return "the tests did not run"
	}
	return ""
}

func (r MergeRecord) proofFault(owesTest bool) string {
	switch {
	case r.Proof == nil:
		return "it has no proof"
	case r.Proof.Refusal != "":
		return "its proof was refused"
	case owesTest && !r.Proof.Strength.Shown() && r.Proof.Strength != pipeline.ProofUnproved:
		return "it owes a test that fails without its code, and none did"
	default:
		return ""
	}
}

func (r MergeRecord) reviewFault(role roles.Role) string {
	switch review := (Round{Reviews: r.Reviews}).Review(role); {
	case review == nil:
		return fmt.Sprintf("the %s did not judge it", role)
	case !review.Passes():
		return fmt.Sprintf("the %s did not pass it", role)
	default:
		return ""
	}
}

func (m Manifest) panelFault(merge MergeRecord) string {
	votes := Round{Reviews: merge.Reviews}.Votes()
	outOfRange := func(vote pipeline.Review) bool { return !vote.Confidence.Valid() }
	mode := cmp.Or(merge.Review, config.FullReview)
	caster, known := map[config.ReviewMode]roles.Role{config.FullReview: "", config.LeanReview: roles.LeanPanel}[mode]
	accepts := func(d DecisionRecord) bool {
		return d.Story == merge.Story && d.Choice == Accept && d.Cause == CauseEscalated
	}
	switch tally := pipeline.Count(votes); {
	case len(votes) < len(roles.Panel()):
		return fmt.Sprintf("only %d of the panel voted", len(votes))
	case !known:
		return fmt.Sprintf("its review is %.60q, which is neither full nor lean", mode)
	case slices.ContainsFunc(votes, func(vote pipeline.Review) bool { return vote.By != caster }):
		return fmt.Sprintf("its review is on record as %s, and its votes were not cast that way", mode)
	case slices.ContainsFunc(votes, outOfRange):
		return "a vote's confidence is out of range"
	case merge.Panel == nil || *merge.Panel != tally:
		return fmt.Sprintf("the panel's votes come to %s with a share of %s, which is not the count on record", tally.Verdict, tally.Share())
	case tally.Verdict == verdicts.Pass:
		return ""
	case tally.Verdict != verdicts.Escalate:
		return fmt.Sprintf("the panel's votes come to %s", tally.Verdict)
	case !merge.Accepted || !slices.ContainsFunc(m.Decisions, accepts):
		return "the panel escalated, and the user did not accept the story"
	default:
		return ""
	}
}

// Caveats lists what the rules let through, though it falls short of a full
// lane or a full proof.
func (m Manifest) Caveats() []string {
	var caveats []string
	for _, merge := range m.Merges {
		add := func(text string) { caveats = append(caveats, merge.Name()+" "+text) }
		if merge.Kind != Landing {
			add("had the checks and the audit, and no review.")
		}
		if merge.Origin != "" {
			add("took in " + merge.Origin + ".")
		}
		if merge.Incoming != "" {
			add("brought in " + merge.Incoming.Short() + " from outside the sprint, and only the merging of it was reviewed.")
		}
		if merge.Kind != Landing || m.Story(merge.Story).Dropped {
			continue
		}
		if merge.Proof != nil && (merge.Proof.Strength == pipeline.ProofUnproved || merge.Proof.Strength == pipeline.ProofCompile) {
			add("has no test that was seen to run and fail without its code.")
		}
		if merge.Review == config.LeanReview {
			add("had a lean review: one reviewer cast all five votes, so they are not independent.")
		}
		if merge.Accepted {
			add("split the panel, and the user accepted it.")
		}
		if slices.ContainsFunc(merge.Checks, func(result pipeline.CheckResult) bool { return result.Flaky }) {
			add("passed a check only on a retry.")
		}
		if m.Settings.Remote {
			add("was checked by CI, and not by scrum.")
		} else if !slices.EqualFunc(merge.Checks, m.Settings.Checks, func(result pipeline.CheckResult, check config.Check) bool { return result.Check == check }) {
			add("passed other checks than those that the sprint ended with.")
		}
	}
	for _, story := range m.Stories {
		switch story.Completion {
		case ByHand:
			caveats = append(caveats, fmt.Sprintf("The user resolved %s by hand, so only the audit judged it.", story.ID))
		case ByReport:
			caveats = append(caveats, fmt.Sprintf("%s is a %s lane: it has a report, a verifier and the audit, and no commit.", story.ID, story.Output))
		}
	}
	for _, story := range m.Inherited {
		caveats = append(caveats, fmt.Sprintf("%s landed in %s. The audit covers it, and its proof and reviews are not in this record.", story.ID, story.Sprint))
	}
	caveats = append(caveats, m.gateCaveats()...)
	for _, ruling := range m.Audit.Rulings {
		if ruling.IsNote() {
			caveats = append(caveats, fmt.Sprintf("The audit ruled %s on %s.", ruling.Verdict, ruling.Criterion))
		}
	}
	return caveats
}
