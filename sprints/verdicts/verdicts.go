// Package verdicts defines what agents decide: verdicts, rulings, findings and confidence.
package verdicts

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/sprints/backlog"
)

// Verdict is the word with which an agent closes a report or rules on a criterion.
type Verdict string

// Verdicts of closing lines.
const (
	Ready              Verdict = "READY"
	NeedsClarification Verdict = "NEEDS_CLARIFICATION"
	NeedsDescope       Verdict = "NEEDS_DESCOPE"
	Approved           Verdict = "APPROVED"
	Rejected           Verdict = "REJECTED"

	DesignReady     Verdict = "DESIGN_READY"
	NeedsRefinement Verdict = "NEEDS_AC_REFINEMENT"
	BlockedHighRisk Verdict = "BLOCKED_HIGH_RISK"

	Done    Verdict = "DONE"
	Partial Verdict = "PARTIAL"
	Stuck   Verdict = "BLOCKED"

	Pass          Verdict = "PASS"
	PassWithNotes Verdict = "PASS_WITH_NOTES"
	Fail          Verdict = "FAIL"
	Inconclusive  Verdict = "INCONCLUSIVE"
	Escalate      Verdict = "ESCALATE"

	Clean       Verdict = "CLEAN"
	HasFindings Verdict = "HAS_FINDINGS"

	Proposed    Verdict = "PROPOSED"
	NoChange    Verdict = "NO_CHANGE"
	WasMeasured Verdict = "MEASURED"
	NotMeasured Verdict = "UNMEASURED"
)

// Verdicts of an auditor on one criterion, besides Partial.
const (
	Delivered       Verdict = "DELIVERED"
	DeliveredNoTest Verdict = "DELIVERED_NO_TEST"
	Ambiguous       Verdict = "AMBIGUOUS"
	Missed          Verdict = "MISSED"
	Drift           Verdict = "DRIFT"
)

// Verdicts of a verifier on whether the docs follow a changed API.
const (
	DocsUpdated   Verdict = "UPDATED"
	DocsNotNeeded Verdict = "NOT_NEEDED"
	DocsMissing   Verdict = "MISSING"
)

// NotApplicable is a gate-measurer's verdict on a hop that the project does not have.
const NotApplicable Verdict = "N/A"

// Ruling is a verifier's or an auditor's verdict on one criterion.
type Ruling struct {
	Criterion backlog.CriterionID `json:"criterion"`
	Verdict   Verdict             `json:"verdict"`
	Evidence  string              `json:"evidence,omitempty"`
}

// Fails reports whether the ruling says that its criterion does not hold.
func (r Ruling) Fails() bool {
	return slices.Contains([]Verdict{Fail, Missed, Drift, Partial}, r.Verdict)
}

// IsNote reports whether the ruling lets its criterion through with a remark.
func (r Ruling) IsNote() bool { return r.Verdict == DeliveredNoTest || r.Verdict == Ambiguous }

func (r Ruling) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s — %s", r.Criterion, r.Verdict, r.Evidence), " — ")
}

// RulingOn returns the ruling on a criterion. Its verdict is empty where there is none.
func RulingOn(rulings []Ruling, id backlog.CriterionID) Ruling {
	if i := slices.IndexFunc(rulings, func(r Ruling) bool { return r.Criterion == id }); i >= 0 {
		return rulings[i]
	}
	return Ruling{Criterion: id}
}

// Remark is something that an auditor holds against a story. Story is empty
// where the auditor named none that the sprint knows.
type Remark struct {
	Story backlog.StoryID `json:"story,omitempty"`
	Text  string          `json:"text"`
}

func (r Remark) String() string {
	if r.Story == "" {
		return r.Text
	}
	return fmt.Sprintf("%s — %s", r.Story, r.Text)
}

// Confidence is how sure a panel member is, in millionths, so that votes are
// summed and compared exactly. Its text and its JSON give [Certain] as 1.
type Confidence int

// Certain is a confidence of 1.
const Certain Confidence = 1_000_000

// Valid reports whether the confidence is from 0 to Certain.
func (c Confidence) Valid() bool { return 0 <= c && c <= Certain }

func (c Confidence) String() string {
	return strconv.FormatFloat(float64(c)/float64(Certain), 'f', -1, 64)
}

// MarshalJSON writes the number that a voter would.
func (c Confidence) MarshalJSON() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalJSON reads a number to the nearest millionth.
func (c *Confidence) UnmarshalJSON(data []byte) error {
	var share float64
	err := json.Unmarshal(data, &share)
	// What is far out of range stays so, and is refused with the rest.
	*c = Confidence(math.Round(min(max(share, -1000), 1000) * float64(Certain)))
	return err
}
