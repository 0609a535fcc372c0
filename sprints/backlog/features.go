package backlog

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/internal/text"
)

// maxFeatureName is in bytes.
const maxFeatureName = 64

// ParseFeatures reads names of features, which keep their spelling and count once.
func ParseFeatures(names []string) ([]string, error) {
	var features []string
	for _, name := range names {
		name = strings.TrimSpace(name)
		unfit := func(r rune) bool {
			return !unicode.In(r, unicode.L, unicode.N, unicode.M) && !strings.ContainsRune("-_.", r)
		}
		if name == "" || len(name) > maxFeatureName || strings.ContainsFunc(name, unfit) {
			return nil, fmt.Errorf(`%.70q is no name for a feature: use one word of letters, digits, "-", "_" and ".", such as csv-export`, name)
		}
		if text.IndexFold(features, name) < 0 {
			features = append(features, name)
		}
	}
	return features, nil
}
