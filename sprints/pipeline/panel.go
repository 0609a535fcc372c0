package pipeline

import (
	"strconv"

	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// vetoConfidence is how sure a lone objector must be for a pass to go to the
// user all the same: majorities do outvote real injection bugs.
const vetoConfidence = verdicts.Certain * 9 / 10

// Tally is the count of a panel's votes.
type Tally struct {
	// Verdict is Pass, Fail, Escalate, or Inconclusive where nobody had any confidence.
	Verdict verdicts.Verdict    `json:"verdict"`
	For     verdicts.Confidence `json:"for"`
	Against verdicts.Confidence `json:"against"`
}

// Count weighs the votes by their confidence. A share above 0.6 passes, one
// below 0.4 fails, and the user decides in between.
func Count(votes []Review) Tally {
	var tally Tally
	vetoed := false
	for _, vote := range votes {
		if vote.Passes() {
			tally.For += vote.Confidence
		} else {
			tally.Against += vote.Confidence
			vetoed = vetoed || vote.Confidence >= vetoConfidence
		}
	}
	switch total := tally.For + tally.Against; {
	case total == 0:
		tally.Verdict = verdicts.Inconclusive
	case tally.For*5 < total*2:
		tally.Verdict = verdicts.Fail
	case tally.For*5 > total*3 && !vetoed:
		tally.Verdict = verdicts.Pass
	default:
		tally.Verdict = verdicts.Escalate
	}
	return tally
}

// Share is the passing part of all confidence, for people to read.
func (t Tally) Share() string {
	return strconv.FormatFloat(float64(t.For)/float64(max(t.For+t.Against, 1)), 'f', 2, 64)
}

// Explain says why a story did not simply pass.
func (t Tally) Explain() string {
	switch {
	case t.Verdict == verdicts.Fail:
		return "The panel failed the story."
	case t.For*5 > (t.For+t.Against)*3:
		return "The panel would pass the story, but one member is sure of a fault."
	default:
		return "The panel is split: " + t.Share() + " of its confidence is for the story."
	}
}
