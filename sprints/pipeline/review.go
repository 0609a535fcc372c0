package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/oid"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Review is one reviewer's judgement of a commit.
type Review struct {
	Role    roles.Role       `json:"role"`
	Verdict verdicts.Verdict `json:"verdict"`
	Report  string           `json:"report,omitempty"`
	// By is LeanPanel for a vote that was cast in its role's place, and otherwise empty.
	By roles.Role `json:"by,omitempty"`
	// Carried is the earlier commit of the story on which the verdict was given, if it was not on this one.
	Carried oid.Hash `json:"carried,omitempty"`
	// Rulings and Docs are a verifier's.
	Rulings []verdicts.Ruling `json:"rulings,omitempty"`
	Docs    verdicts.Ruling   `json:"docs,omitzero"`
	// Findings are the open ones. Worst may be a severity that only the closing line states.
	Findings []verdicts.Finding `json:"findings,omitempty"`
	Worst    verdicts.Severity  `json:"worst,omitempty"`
	// Confidence is a panel member's.
	Confidence verdicts.Confidence `json:"confidence,omitempty"`
}

// Bare returns the review's verdicts without its prose.
func (r Review) Bare() Review {
	bare := Review{Role: r.Role, By: r.By, Carried: r.Carried, Verdict: r.Verdict, Worst: r.Worst, Confidence: r.Confidence}
	for _, ruling := range r.Rulings {
		bare.Rulings = append(bare.Rulings, verdicts.Ruling{Criterion: ruling.Criterion, Verdict: ruling.Verdict})
	}
	return bare
}

// IsLean reports whether the review is one of a lean panel's votes.
func (r Review) IsLean() bool { return r.By == roles.LeanPanel }

// Author is the role that wrote the review.
func (r Review) Author() roles.Role { return cmp.Or(r.By, r.Role) }

// Judge names who gave the review, for people to read.
func (r Review) Judge() string {
	if r.IsLean() {
		return string(roles.LeanPanel) + " on " + r.Role.Aspect()
	}
	return string(r.Role)
}

// Passes reports whether the review lets the story go on. What it says of
// single criteria and findings outweighs its closing line.
func (r Review) Passes() bool {
	passing := r.Verdict == verdicts.Pass || r.Verdict == verdicts.Clean || r.Verdict == verdicts.HasFindings
	return passing && !r.Worst.Blocks() && !slices.ContainsFunc(r.Rulings, verdicts.Ruling.Fails)
}

// Rejection is what a review that does not pass sends its story back with.
func (r Review) Rejection(step Step) Rejection {
	headline, lead := r.headline()
	return Rejection{Step: step, Reason: headline + "\n\n" + r.Report, Lead: lead}
}

// headline says in one line why the review does not pass. Lead is as in [Rejection].
func (r Review) headline() (line, lead string) {
	worst := slices.IndexFunc(r.Findings, func(f verdicts.Finding) bool { return f.Severity == r.Worst })
	failed := slices.IndexFunc(r.Rulings, verdicts.Ruling.Fails)
	switch {
	case r.Worst.Blocks() && worst >= 0:
		lead = fmt.Sprintf("The %s has a %s finding:", r.Author(), r.Worst)
		return lead + " " + text.Clip(r.Findings[worst].Text, maxHeadline), lead
	case r.Worst.Blocks():
		return fmt.Sprintf("The %s has a %s finding.", r.Author(), r.Worst), ""
	case failed >= 0:
		return fmt.Sprintf("The %s failed the story on %s.", r.Role, r.Rulings[failed].Criterion), ""
	default:
		return fmt.Sprintf("The %s failed the story.", r.Role), ""
	}
}

func (r Review) hasSeriousFinding() bool { return r.Worst.Blocks() }

// maxHeadline is how much of a finding a rejection's first line quotes, in characters.
const maxHeadline = 300

// Thresholds say what a panel's votes come to.
type Thresholds struct {
	// A share of the confidence above Pass passes, and one below Fail fails. The user decides in between.
	Pass verdicts.Confidence `json:"pass"`
	Fail verdicts.Confidence `json:"fail"`
	// Veto is how sure a lone objector must be for a pass to go to the user all
	// the same: majorities do outvote real injection bugs.
	Veto verdicts.Confidence `json:"veto"`
}

// valid refuses thresholds at which a minority could pass a commit.
func (t Thresholds) valid() bool {
	return 0 < t.Fail && t.Fail <= t.Pass && t.Pass >= verdicts.Certain/2 && t.Pass.Valid() && t.Veto.Valid()
}

// Tally is the count of a panel's votes.
type Tally struct {
	// Verdict is Pass, Fail, Escalate, or Inconclusive where nobody had any confidence.
	Verdict verdicts.Verdict    `json:"verdict"`
	For     verdicts.Confidence `json:"for"`
	Against verdicts.Confidence `json:"against"`
}

// Count weighs the votes by their confidence. A serious finding is never outvoted.
func (t Thresholds) Count(votes []Review) Tally {
	var tally Tally
	vetoed := false
	for _, vote := range votes {
		if vote.Passes() {
			tally.For += vote.Confidence
		} else {
			tally.Against += vote.Confidence
			vetoed = vetoed || vote.Confidence >= t.Veto
		}
	}
	switch {
	case slices.ContainsFunc(votes, Review.hasSeriousFinding):
		tally.Verdict = verdicts.Fail
	case tally.For+tally.Against == 0:
		tally.Verdict = verdicts.Inconclusive
	case tally.compare(t.Fail) < 0:
		tally.Verdict = verdicts.Fail
	case tally.compare(t.Pass) > 0 && !vetoed:
		tally.Verdict = verdicts.Pass
	default:
		tally.Verdict = verdicts.Escalate
	}
	return tally
}

// compare compares the passing share with a threshold, exactly.
func (t Tally) compare(threshold verdicts.Confidence) int {
	return cmp.Compare(t.For*verdicts.Certain, (t.For+t.Against)*threshold)
}

// Share is the passing part of all confidence, for people to read.
func (t Tally) Share() string {
	return strconv.FormatFloat(float64(t.For)/float64(max(t.For+t.Against, 1)), 'f', 2, 64)
}

// PanelHasSeriousFinding reports whether a voter has a finding that fails the commit, whatever the count.
func (r Results) PanelHasSeriousFinding() bool {
	return slices.ContainsFunc(r.Votes(), Review.hasSeriousFinding)
}

// Objections says why the panel did not simply pass the commit, with the reports of those who voted against it.
func (r Results) Objections() string {
	var text strings.Builder
	serious := slices.IndexFunc(r.Votes(), Review.hasSeriousFinding)
	switch tally, _ := r.Count(); {
	case serious >= 0:
		headline, _ := r.Votes()[serious].headline()
		text.WriteString(headline + "\n")
	case tally.Verdict == verdicts.Fail:
		text.WriteString("The panel failed the story.\n")
	case tally.compare(r.Pipeline.Panel.Pass) > 0:
		text.WriteString("The panel would pass the story, but one member is sure of a fault.\n")
	default:
		fmt.Fprintf(&text, "The panel is split: %s of its confidence is for the story.\n", tally.Share())
	}
	for _, vote := range r.Votes() {
		switch {
		case vote.Passes(), vote.IsLean() && vote.Verdict == verdicts.Pass:
		case vote.IsLean():
			fmt.Fprintf(&text, "\n%s voted FAIL with confidence %s.\n", vote.Judge(), vote.Confidence)
		default:
			fmt.Fprintf(&text, "\n%s voted %s with confidence %s:\n\n%s\n", vote.Judge(), vote.Verdict, vote.Confidence, vote.Report)
		}
	}
	if r.LeanReport != "" {
		fmt.Fprintf(&text, "\nOne reviewer cast all five votes, and wrote:\n\n%s\n", r.LeanReport)
	}
	return text.String()
}
