package report

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
)

// vocabulary is what a role may close with.
type vocabulary struct {
	// choices holds the verdicts for each question that the role is asked,
	// the one that lets work go on first.
	choices [][]sprints.Verdict
	// fields are the keys that the program reads from the role.
	fields []string
}

func oneOf(verdicts ...sprints.Verdict) [][]sprints.Verdict {
	return [][]sprints.Verdict{verdicts}
}

var vocabularies = map[sprints.Role]vocabulary{
	sprints.ProductOwner: {choices: [][]sprints.Verdict{
		{sprints.Ready, sprints.NeedsClarification, sprints.NeedsDescope},
		{sprints.Approved, sprints.Rejected},
	}},
	sprints.TechLead: {
		choices: oneOf(sprints.DesignReady, sprints.NeedsRefinement, sprints.BlockedHighRisk),
		fields:  []string{"files", "changes", "depends", "specialist"},
	},
	sprints.Implementer: {
		choices: oneOf(sprints.Done, sprints.Partial, sprints.Stuck),
		fields:  slices.Concat(claimFields, []string{asanField, "completed", "remaining"}),
	},
	sprints.Verifier: {choices: oneOf(sprints.Pass, sprints.Fail, sprints.Inconclusive)},
	sprints.Critic: {
		choices: oneOf(sprints.Clean, sprints.HasFindings),
		fields:  []string{severityField},
	},
	sprints.Auditor:       {choices: oneOf(sprints.Pass, sprints.PassWithNotes, sprints.Fail, sprints.Inconclusive)},
	sprints.LeanPanel:     {choices: oneOf(sprints.Done)},
	sprints.RetroWriter:   {choices: oneOf(sprints.Done)},
	sprints.Tuner:         {choices: oneOf(sprints.Proposed, sprints.NoChange)},
	sprints.GateMeasurer:  {choices: oneOf(sprints.WasMeasured, sprints.NotMeasured)},
	sprints.MasterPlanner: {choices: oneOf(sprints.Ready)},
	sprints.Triager:       {choices: oneOf(sprints.Done)},

	// No agent is asked for these, which are the program's own work. `scrum validate report` reads them.
	"aspect-panel": {choices: oneOf(sprints.Pass, sprints.Fail, sprints.Escalate, sprints.Inconclusive)},
	"scrum-master": {choices: oneOf("PLAN_READY", "DISPATCHED", "STANDUP", "DOD_BLOCKED", "REVIEW_READY", "SPRINT_CLOSED")},
	"scrum":        {choices: oneOf("SPRINT_CLOSED", sprints.Stuck)},
}

// Known reports whether a signature, such as "critic" or "implementer-US-3", is that of a role.
func Known(signature string) bool {
	return vocabularyOf(signature).choices != nil
}

func vocabularyOf(signature string) vocabulary {
	if story, ok := strings.CutPrefix(signature, sprints.Implementer.Signature("")); ok && story != "" {
		return vocabularies[sprints.Implementer]
	}
	if sprints.Role(signature).OnPanel() {
		return vocabulary{choices: oneOf(sprints.Pass, sprints.Fail), fields: []string{confidenceField}}
	}
	return vocabularies[sprints.Role(signature)]
}

// verdict returns the verdict that a word stands for, or "".
func (v vocabulary) verdict(word string) sprints.Verdict {
	for _, choice := range v.choices {
		switch verdict := sprints.Verdict(word); {
		case slices.Contains(choice, verdict):
			return verdict
		case verdict == sprints.Ready && choice[0] == sprints.DesignReady:
			return sprints.DesignReady
		case choice[0] == sprints.Clean && findingCounts().MatchString(word):
			return sprints.HasFindings
		}
	}
	return ""
}

// resembles is verdict for a word that may be from a template, such as HAS_FINDINGS_N_M.
func (v vocabulary) resembles(word string) sprints.Verdict {
	if strings.HasPrefix(word, string(sprints.HasFindings)) {
		word = string(sprints.HasFindings)
	}
	return v.verdict(strings.Trim(word, "_"))
}

// advances reports whether a verdict lets work go on.
func (v vocabulary) advances(verdict sprints.Verdict) bool {
	return verdict == sprints.PassWithNotes ||
		slices.ContainsFunc(v.choices, func(choice []sprints.Verdict) bool { return choice[0] == verdict })
}

// exhausted reports whether the words offer every answer to one question.
func (v vocabulary) exhausted(words []string) bool {
	return slices.ContainsFunc(v.choices, func(choice []sprints.Verdict) bool {
		left := slices.Clone(choice)
		for _, word := range words {
			left = slices.DeleteFunc(left, func(c sprints.Verdict) bool { return c == v.resembles(word) })
		}
		return len(choice) > 1 && len(left) == 0
	})
}
