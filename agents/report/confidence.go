package report

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

const confidenceField = "confidence"

var (
	confidenceLine = lazy.Regexp(`(?i)^confidence ?[:=—–] ?(.*)`)
	// A number alone, or before a remark that does not make it a range or a fraction.
	fraction = lazy.Regexp(`^(\d{1,3}(?:\.\d{1,18})?|\.\d{1,18})( ?%)?(?:[.,;]?$|[.,;]? (?:[(—–-] ?)?[^\d\s/%.(—–-])`)
	scale    = lazy.Regexp(`^\S+ (?:out of|of|to|or) \.?\d`)
)

// Confidence returns how sure a panel member is: the closing line's
// confidence field, or else the last "CONFIDENCE:" line. It reads 0.8, .85, 1
// and 80%, and returns an error for anything else.
func Confidence(text string, line Line) (verdicts.Confidence, error) {
	for key, value := range line.Fields {
		if key == confidenceField || (strings.EqualFold(key, confidenceField) && line.Fields[confidenceField] == "") {
			return parseConfidence(value)
		}
	}
	var stated []string
	for _, l := range readProse(text) {
		if m := confidenceLine().FindStringSubmatch(markdown.Bare(flat(l))); m != nil && !l.Code {
			stated = m
		}
	}
	if stated == nil {
		return 0, errors.New("the report gives no confidence: add a number from 0 to 1 to the closing line, as in confidence=0.8")
	}
	return parseConfidence(stated[1])
}

func parseConfidence(value string) (verdicts.Confidence, error) {
	if m := fraction().FindStringSubmatch(value); m != nil && !scale().MatchString(value) {
		share, _ := new(big.Rat).SetString(m[1])
		if m[2] != "" {
			share.Quo(share, big.NewRat(100, 1))
		}
		if share.Cmp(big.NewRat(1, 1)) <= 0 {
			share.Mul(share, big.NewRat(int64(verdicts.Certain), 1))
			return verdicts.Confidence(new(big.Int).Quo(share.Num(), share.Denom()).Int64()), nil
		}
	}
	return 0, fmt.Errorf("the confidence %.40q is not a number from 0 to 1: write it as in confidence=0.8", value)
}
