package report

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// vocabulary is what a role may close with.
type vocabulary struct {
	// choices holds the verdicts for each question that the role is asked, starting with
	// the one that lets work continue.
	choices [][]verdicts.Verdict
	// fields are the keys that the program reads from the role.
	fields []string
}

func oneOf(list ...verdicts.Verdict) [][]verdicts.Verdict {
	return [][]verdicts.Verdict{list}
}

var vocabularies = map[roles.Role]vocabulary{
	roles.ProductOwner: {choices: [][]verdicts.Verdict{
		{verdicts.Ready, verdicts.NeedsClarification, verdicts.NeedsDescope},
		{verdicts.Approved, verdicts.Rejected},
	}},
	roles.TechLead: {
		choices: oneOf(verdicts.DesignReady, verdicts.NeedsRefinement, verdicts.BlockedHighRisk),
		fields:  []string{"files", "changes", "depends", "specialist"},
	},
	roles.Implementer: {
		choices: oneOf(verdicts.Done, verdicts.Partial, verdicts.Stuck),
		fields:  slices.Concat(claimFields, []string{asanField, "completed", "remaining"}),
	},
	roles.Onboarder:     {choices: oneOf(verdicts.Ready, verdicts.NeedsClarification)},
	roles.Auditor:       {choices: oneOf(verdicts.Pass, verdicts.PassWithNotes, verdicts.Fail, verdicts.Inconclusive)},
	roles.RetroWriter:   {choices: oneOf(verdicts.Done)},
	roles.Tuner:         {choices: oneOf(verdicts.Proposed, verdicts.NoChange)},
	roles.GateMeasurer:  {choices: oneOf(verdicts.WasMeasured, verdicts.NotMeasured)},
	roles.MasterPlanner: {choices: oneOf(verdicts.Ready)},
	roles.Triager:       {choices: oneOf(verdicts.Done)},

	// No agent is asked for these, which are the program's own work. `scrum validate report` reads them.
	"aspect-panel": {choices: oneOf(verdicts.Pass, verdicts.Fail, verdicts.Escalate, verdicts.Inconclusive)},
	"scrum-master": {choices: oneOf("PLAN_READY", "DISPATCHED", "STANDUP", "DOD_BLOCKED", "REVIEW_READY", "SPRINT_CLOSED")},
	"scrum":        {choices: oneOf("SPRINT_CLOSED", verdicts.Stuck)},
}

// reviewVocabularies are those of the roles that review a commit.
var reviewVocabularies = map[roles.Format]vocabulary{
	roles.Rulings:  {choices: oneOf(verdicts.Pass, verdicts.Fail, verdicts.Inconclusive)},
	roles.Findings: {choices: oneOf(verdicts.Clean, verdicts.HasFindings), fields: []string{severityField}},
	roles.Vote:     {choices: oneOf(verdicts.Pass, verdicts.Fail), fields: []string{confidenceField}},
	roles.Votes:    {choices: oneOf(verdicts.Done)},
}

// Known reports whether a signature, such as "critic" or "implementer-US-3", is that of a role.
func Known(signature string) bool {
	return vocabularyOf(signature).choices != nil
}

func vocabularyOf(signature string) vocabulary {
	if story, ok := strings.CutPrefix(signature, roles.Implementer.Signature("")); ok && story != "" {
		return vocabularies[roles.Implementer]
	}
	if format := roles.Role(signature).Profile().Review; format != "" {
		return reviewVocabularies[format]
	}
	return vocabularies[roles.Role(signature)]
}

// verdict returns the verdict that a word names, or "".
func (v vocabulary) verdict(word string) verdicts.Verdict {
	for _, choice := range v.choices {
		switch verdict := verdicts.Verdict(word); {
		case slices.Contains(choice, verdict):
			return verdict
		case verdict == verdicts.Ready && choice[0] == verdicts.DesignReady:
			return verdicts.DesignReady
		case choice[0] == verdicts.Clean && findingCounts().MatchString(word):
			return verdicts.HasFindings
		}
	}
	return ""
}

// looseVerdict is verdict for a word that may be from a template, such as HAS_FINDINGS_N_M.
func (v vocabulary) looseVerdict(word string) verdicts.Verdict {
	if strings.HasPrefix(word, string(verdicts.HasFindings)) {
		word = string(verdicts.HasFindings)
	}
	return v.verdict(strings.Trim(word, "_"))
}

// advances reports whether a verdict lets work continue.
func (v vocabulary) advances(verdict verdicts.Verdict) bool {
	return verdict == verdicts.PassWithNotes ||
		slices.ContainsFunc(v.choices, func(choice []verdicts.Verdict) bool { return choice[0] == verdict })
}

// listsAllChoices reports whether the words offer every answer to one question.
func (v vocabulary) listsAllChoices(words []string) bool {
	return slices.ContainsFunc(v.choices, func(choice []verdicts.Verdict) bool {
		left := slices.Clone(choice)
		for _, word := range words {
			left = slices.DeleteFunc(left, func(c verdicts.Verdict) bool { return c == v.looseVerdict(word) })
		}
		return len(choice) > 1 && len(left) == 0
	})
}
