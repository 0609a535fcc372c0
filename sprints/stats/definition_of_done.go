package stats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// DoneItem is one line of a story's Definition of Done. One that is not met
// is a gap for the auditor to look into, and blocks nothing by itself.
type DoneItem struct {
	Name string
	// Skipped means that there was nothing to judge. Met is then set, as it is no gap.
	Met, Skipped bool
	Evidence     string
	// Criterion is set where the item is the evidence for one.
	Criterion backlog.CriterionID
}

// DefinitionOfDone judges a landed story by the evidence on record.
func DefinitionOfDone(s *sprints.Story) []DoneItem {
	landings := s.Landings()
	switch completion := s.Completion(); {
	case completion == sprints.ByHand:
		return []DoneItem{{Name: "Passed its lane", Met: false, Evidence: "the user resolved it by hand: " + s.Round().Resolution}}
	case completion == sprints.ByReport:
		return stepsDone(s, s.Round(), s.Round())
	case len(landings) == 0:
		return nil
	}
	first, last := landings[0], landings[len(landings)-1]
	items := []DoneItem{{Name: "Committed on the sprint branch", Met: true, Evidence: fmt.Sprintf("%s landed as %s", last.Claim.Commit.Short(), last.Landing.Short())}}
	items = append(items, stepsDone(s, first, last)...)
	if verifier := last.Review(roles.Verifier); verifier != nil {
		items = append(items, docsDone(verifier.Docs, landings))
	}
	return items
}

// stepsDone has the items of each step of the last round's pipeline. The failing test is owed by the first round.
func stepsDone(s *sprints.Story, first, last sprints.Round) []DoneItem {
	var items []DoneItem
	for _, rule := range last.Pipeline.Steps {
		if rule.Probe && last.Probe != nil {
			items = append(items, probeDone(*last.Probe))
		}
		switch {
		case !last.Passed(rule):
			items = append(items, DoneItem{Name: fmt.Sprintf("Passed the step %s", rule.Step), Met: false, Evidence: "the journal has no such result"})
		case rule.Step == pipeline.StepCheck:
			items = append(items, checksDone(last.Checks))
		case rule.Step == pipeline.StepProve:
			items = append(items, testsDone(s, *cmp.Or(first.Proof, last.Proof)))
		case rule.Step == pipeline.StepVerify:
			items = append(items, verified(s, last)...)
		case rule.Step == pipeline.StepCritique:
			items = append(items, criticDone(*last.Review(roles.Critic)))
		case rule.Step == pipeline.StepPanel:
			items = append(items, panelDone(last))
		default:
			items = append(items, DoneItem{Name: fmt.Sprintf("Passed the step %s", rule.Step), Met: true, Evidence: "its verdict is in the story's evidence"})
		}
	}
	return items
}

func probeDone(probe pipeline.Probe) DoneItem {
	if len(probe.Mutants) == 0 {
		return DoneItem{Name: "Mutation probe", Met: true, Skipped: true, Evidence: probe.Describe()}
	}
	noticed := len(probe.Mutants) - len(probe.Survivors())
	evidence := fmt.Sprintf("%d of %d deliberate faults made a test fail", noticed, len(probe.Mutants))
	return DoneItem{Name: "Tests notice broken code", Met: noticed == len(probe.Mutants), Evidence: evidence}
}

func verified(s *sprints.Story, round sprints.Round) []DoneItem {
	verifier := round.Review(roles.Verifier)
	items := []DoneItem{{Name: "Verifier passed", Met: true, Evidence: string(verifier.Verdict)}}
	for _, criterion := range s.Criteria {
		items = append(items, criterionDone(verdicts.RulingOn(verifier.Rulings, criterion.ID)))
	}
	return items
}

// Gaps lists the items of the Definition of Done that are not met.
func Gaps(s *sprints.Story) []DoneItem {
	return slices.DeleteFunc(DefinitionOfDone(s), func(item DoneItem) bool { return item.Met })
}

func checksDone(results pipeline.CheckResults) DoneItem {
	item := DoneItem{Name: "Checks pass on a clean checkout", Met: true}
	var names []string
	for _, result := range results {
		name := result.Name
		switch {
		case result.FlakeCause != "":
			name += " (passed on a retry, after a failure that is not the story's)"
		case result.Flaky:
			name += " (flaky: passed only on a retry)"
			item.Met = false
		case result.KnownFailures > 0:
			name += " (but for " + text.Count(result.KnownFailures, "known failure") + " of the base)"
		}
		names = append(names, name)
	}
	item.Evidence = strings.Join(names, ", ")
	return item
}

func testsDone(s *sprints.Story, proof pipeline.Proof) DoneItem {
	item := DoneItem{Name: "Tests fail without the code", Met: proof.Strength.Shown(), Evidence: proof.Strength.Describe()}
	switch {
	case !s.Kind.OwesTest():
		item.Met, item.Evidence = true, fmt.Sprintf("a %s story owes no test", s.Kind)
	case len(s.TestsChangedBy) > 0:
		item.Met, item.Evidence = false, sprints.DescribeUnproved(s.ID, s.Criteria, s.TestsChangedBy)
	}
	return item
}

func criterionDone(ruling verdicts.Ruling) DoneItem {
	item := DoneItem{Name: fmt.Sprintf("Evidence for %s", ruling.Criterion), Met: ruling.Verdict == verdicts.Pass, Evidence: ruling.Evidence, Criterion: ruling.Criterion}
	switch {
	case ruling.Verdict == "" || ruling.Evidence == "":
		item.Met, item.Evidence = false, "the verifier gave none"
	case !item.Met:
		item.Evidence = fmt.Sprintf("%s: %s", ruling.Verdict, ruling.Evidence)
	}
	return item
}

func criticDone(review pipeline.Review) DoneItem {
	item := DoneItem{Name: "No open CRITICAL or HIGH finding", Met: true, Evidence: "the critic found nothing"}
	if review.Worst != "" {
		item.Evidence = fmt.Sprintf("the critic's worst finding is %s", review.Worst)
	}
	return item
}

func panelDone(round sprints.Round) DoneItem {
	item := DoneItem{Name: "Panel passed", Met: !round.Accepted, Evidence: fmt.Sprintf("the passing votes hold %s of the confidence", round.Panel.Share())}
	if round.ReviewMode() == config.LeanReview {
		item.Evidence += "; a lean review, so one reviewer cast all five votes"
	}
	if round.Accepted {
		item.Evidence += "; the panel escalated, and the user accepted the story"
	}
	return item
}

func docsDone(ruling verdicts.Ruling, landings []sprints.Round) DoneItem {
	var files []string
	for _, round := range landings {
		files = append(files, round.Claim.Docs...)
	}
	said, changed := "the verifier did not say whether an API changed", "no documentation file changed"
	if ruling.Verdict != "" {
		said = strings.TrimSuffix(fmt.Sprintf("verifier: %s — %s", ruling.Verdict, strings.TrimSuffix(ruling.Evidence, ".")), " — ")
	}
	if len(files) > 0 {
		changed = "changed " + strings.Join(files, ", ")
	}
	met := ruling.Verdict == verdicts.DocsUpdated || ruling.Verdict == verdicts.DocsNotNeeded || ruling.Verdict == "" && len(files) > 0
	return DoneItem{Name: "Docs follow a changed API", Met: met, Evidence: said + "; " + changed}
}
