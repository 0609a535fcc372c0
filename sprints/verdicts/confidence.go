package verdicts

import (
	"encoding/json"
	"math"
	"strconv"
)

// Confidence is how sure a panel member is, in millionths, so that votes are
// summed and compared exactly. Its text and its JSON give [Certain] as 1.
type Confidence int

// Certain is a confidence of 1.
const Certain Confidence = 1_000_000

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
