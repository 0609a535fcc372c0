package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// AuditFaults lists the reasons why the recorded audit would not let the sprint close.
func (m Manifest) AuditFaults() []string {
	a := m.Audit
	audit := sprints.Audit{Line: a.Line, Verdict: a.Verdict, Rulings: a.Rulings, Violations: a.Violations, Creep: a.Creep}
	if a.SignOff != "" {
		audit.SignOff = &sprints.SignOff{Verdict: a.SignOff}
	}
	var scope []*sprints.Story
	var faults []string
	for _, record := range m.Delivered() {
		story := &sprints.Story{Spec: backlog.Spec{ID: record.ID, Criteria: record.Criteria}}
		scope = append(scope, story)
		faults = append(faults, audit.Faults(story)...)
		if len(record.Criteria) == 0 {
			faults = append(faults, fmt.Sprintf("%s has no criterion to rule on", record.ID))
		}
	}
	for _, inherited := range m.Inherited {
		story := &sprints.Story{Spec: inherited.Spec}
		scope = append(scope, story)
		faults = append(faults, audit.Faults(story)...)
	}
	switch gap, verdict := audit.Gap(scope), audit.Judge(scope); {
	case len(m.Delivered()) == 0:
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
		case story.Completion == sprints.ByHand:
			if !slices.ContainsFunc(m.Changes, func(c sprints.Change) bool {
				return c.Story == story.ID && (c.Kind == sprints.ChangeResolved || c.Kind == sprints.ChangeReconciled)
			}) {
				faults = append(faults, fmt.Sprintf("%s counts as resolved by hand, and no decision of the user's says so", story.ID))
			}
		case story.Completion == sprints.ByReport && !story.Output.IsCode():
			if story.Verifier == nil || story.Verifier.Role != roles.Verifier || !story.Verifier.Passes() {
				faults = append(faults, fmt.Sprintf("the verifier did not pass the report of %s", story.ID))
			}
		case !onBranch:
			faults = append(faults, fmt.Sprintf("%s counts as delivered, and its work is not on the branch", story.ID))
		}
		for i, merge := range merges {
			found := m.stepFaults(merge, i == 0 && story.Kind.OwesTest())
			if merge.Kind != Landing && (i == 0 || !story.Dropped) {
				found = append(found, "there was no dropped work to remove")
			}
			for _, fault := range found {
				faults = append(faults, merge.Name()+": "+fault)
			}
		}
	}
	return faults
}

// stepFaults checks a merge against each step of the pipeline that the manifest records for it.
func (m Manifest) stepFaults(merge Merge, owesTest bool) []string {
	name := pipeline.Name(merge.Review)
	if merge.Kind != Landing {
		name = pipeline.Removal
	} else if !slices.Contains(pipeline.Depths(), name) {
		return []string{fmt.Sprintf("its review is %.60q, which is neither full nor lean", name)}
	}
	results := pipeline.Results{
		Pipeline: m.Rules.Pipelines[name], Checks: merge.Checks, Proof: merge.Proof, Reviews: merge.Reviews, Panel: merge.Panel, Accepted: merge.Accepted,
	}
	var faults []string
	if merge.Kind == Landing && merge.Proof != nil && !merge.Proof.Depth().Allows(name) {
		faults = append(faults, fmt.Sprintf("its review is %s, and its proof calls for a deeper one", name))
	}
	for _, review := range merge.Reviews {
		if review.Carried != "" && results.Pipeline.StepOf(review.Role).Carry == "" {
			faults = append(faults, fmt.Sprintf("the verdict of the %.60q is about another commit", review.Role))
		}
	}
	for _, rule := range results.Pipeline.Steps {
		switch rule.Step {
		case pipeline.StepCheck:
			faults = append(faults, merge.checksFault(rule.Remote))
		case pipeline.StepProve:
			faults = append(faults, merge.proofFault(owesTest))
		case pipeline.StepPanel:
			faults = append(faults, m.panelFault(merge, results))
		default:
			faults = append(faults, reviewFault(results, rule))
		}
	}
	return slices.DeleteFunc(faults, func(fault string) bool { return fault == "" })
}

func (m Merge) checksFault(remote bool) string {
	if failure, failed := m.Checks.Failure(); failed {
		return fmt.Sprintf("the check %q failed", failure.Name)
	}
	if !slices.ContainsFunc(m.Checks, func(result pipeline.CheckResult) bool { return remote || result.Name == config.TestCheck }) {
		return "the tests did not run"
	}
	return ""
}

func (m Merge) proofFault(owesTest bool) string {
	switch {
	case m.Proof == nil:
		return "it has no proof"
	case m.Proof.Refusal != "":
		return "its proof was refused"
	case owesTest && !m.Proof.Strength.Shown() && m.Proof.Strength != pipeline.ProofUnproved:
		return "it owes a test that fails without its code, and none did"
	default:
		return ""
	}
}

func reviewFault(results pipeline.Results, rule pipeline.StepRule) string {
	switch {
	case results.Passed(rule):
		return ""
	case len(results.CallsFor(rule)) > 0:
		return fmt.Sprintf("the %s did not judge it", results.CallsFor(rule)[0])
	default:
		return fmt.Sprintf("the %s did not pass it", rule.Step)
	}
}

func (m Manifest) panelFault(merge Merge, results pipeline.Results) string {
	votes := results.Votes()
	outOfRange := func(vote pipeline.Review) bool { return !vote.Confidence.Valid() }
	miscast := func(vote pipeline.Review) bool {
		return cmp.Or(vote.By, vote.Role) != results.Pipeline.Caller(vote.Role)
	}
	accepts := func(d Decision) bool {
		return d.Story == merge.Story && d.Choice == sprints.Accept && d.Cause == sprints.CauseEscalated
	}
	switch tally, complete := results.Count(); {
	case !complete:
		return fmt.Sprintf("only %d of the panel voted", len(votes))
	case slices.ContainsFunc(votes, miscast):
		return fmt.Sprintf("its review is on record as %s, and its votes were not cast that way", merge.Review)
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
	if !m.hasPipelinesOf(sprints.DefaultRules()) && !m.hasPipelinesOf(sprints.FirstRules()) {
		caveats = append(caveats, "The sprint was checked against rules of its own, whose steps or panel differ from this release's: see `rules` in its manifest.")
	}
	if known := m.Settings.KnownFailures; len(known) > 0 {
		caveats = append(caveats, fmt.Sprintf("The checks did not count %s of the base: %s.", text.Count(len(known), "failing test"), text.Excerpt(text.List(known))))
	}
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
		if i := slices.IndexFunc(merge.Reviews, func(review pipeline.Review) bool { return review.Carried != "" }); i >= 0 {
			add("has verdicts that were carried over from " + merge.Reviews[i].Carried.Short() + ", before it merged what had landed since.")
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
		case sprints.ByHand:
			caveats = append(caveats, fmt.Sprintf("The user resolved %s by hand, so only the audit judged it.", story.ID))
		case sprints.ByReport:
			caveats = append(caveats, fmt.Sprintf("%s is a %s lane: it has a report, a verifier and the audit, and no commit.", story.ID, story.Output))
		}
	}
	caveats = append(caveats, m.revisionCaveats()...)
	if check := m.BaseCheck; check.Outcome != "" && (!check.Verified() || check.Rewritten) {
		caveats = append(caveats, check.String())
	}
	for _, story := range m.Inherited {
		caveats = append(caveats, fmt.Sprintf("%s landed in %s. The audit covers it, and its proof and reviews are not in this record.", story.ID, story.Sprint))
	}
	for _, reading := range m.Control.Gates {
		if reading.Enforced && reading.Stops() {
			caveats = append(caveats, fmt.Sprintf("The gate %s was not enforced at the close, and is %s on the tagged product.", reading.Gate, reading.Result))
		}
	}
	for _, ruling := range m.Audit.Rulings {
		if ruling.IsNote() {
			caveats = append(caveats, fmt.Sprintf("The audit ruled %s on %s.", ruling.Verdict, ruling.Criterion))
		}
	}
	return caveats
}

func (m Manifest) revisionCaveats() (caveats []string) {
	for _, story := range m.Delivered() {
		if story.Revision {
			caveats = append(caveats, fmt.Sprintf("%s is a revision: it outranks the earlier criteria, and owed no failing test.", story.ID))
		}
		if len(story.TestsChangedBy) > 0 {
			caveats = append(caveats, sprints.DescribeUnproved(story.ID, story.Criteria, story.TestsChangedBy))
		}
	}
	return caveats
}

func (m Manifest) hasPipelinesOf(rules sprints.Rules) bool {
	return reflect.DeepEqual(m.Rules.Pipelines, rules.For(sprints.ForSprint, m.Settings.Remote).Pipelines)
}

// GateFaults lists the enforced gates whose readings would not let the sprint close.
func (m Manifest) GateFaults() []string {
	var faults []string
	for _, reading := range m.Control.Gates {
		if !reading.Enforced && !m.Control.Due[reading.Gate] {
			continue
		}
		stated := reading.Result
		reading.Result = reading.Judge(reading.Bound)
		switch {
		case reading.Stops() && !m.Control.excuses(reading):
			faults = append(faults, reading.String())
		case reading.Result != stated:
			faults = append(faults, fmt.Sprintf("%s is on record as %.60q, and its number says %s", reading.Gate, stated, reading.Result))
		case reading.Product != m.Product || reading.Feature != "":
			faults = append(faults, fmt.Sprintf("%s was not measured on the whole of the tagged product", reading.Gate))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(m.Control.Due)) {
		if !slices.ContainsFunc(m.Control.Gates, func(reading gates.Reading) bool { return reading.Gate == id }) {
			faults = append(faults, fmt.Sprintf("%s was enforced, and has no reading", id))
		}
	}
	return faults
}

// excuses reports whether a sprint could close although an enforced gate does not pass on its final product.
func (c Control) excuses(reading gates.Reading) bool {
	// A measurement that fails keeps a sprint from closing, whatever the gate's phases.
	due, listed := c.Due[reading.Gate]
	return listed && !due && (reading.Result == gates.Unmeasured || isComputed(reading))
}

// isComputed reports whether the program worked out the reading itself.
func isComputed(reading gates.Reading) bool {
	return gates.Gate{ID: reading.Gate, Command: reading.Method}.Free()
}

// ApprovalFaults lists the phases that the sprint entered without an approval
// that even its highest trust level needs.
func (m Manifest) ApprovalFaults() []string {
	control := m.Control
	if control.Trust == "" {
		return nil
	}
	highest := control.Trust
	for _, change := range control.TrustChanges {
		if change.From.Above(highest) > 0 {
			highest = change.From
		}
	}
	var faults []string
	for _, phase := range phases.All() {
		approved := slices.ContainsFunc(control.Approvals, func(move sprints.Move) bool { return move.To == phase && move.Approved })
		// Every sprint goes through every phase but iterate.
		if phase != phases.Iterate && highest.NeedsApproval(phase) && !approved {
			faults = append(faults, fmt.Sprintf("at trust %s the move to %s needs an approval, and none is on record", highest, phase))
		}
	}
	return faults
}
