package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
)

// Features reads the lines such as "- FEATURE: auth lines=1200 depends=db —
// summary". A later line on a feature replaces an earlier one. Lines is 0
// where no size can be read.
func Features(text string) []sprints.SizedFeature {
	var features []sprints.SizedFeature
	for _, item := range Items(text, "FEATURE") {
		parts := append(summaryStart().Split(item, 2), "")
		name, rest, _ := strings.Cut(parts[0], " ")
		fields := inlineFields(rest)
		feature := sprints.SizedFeature{Name: strings.Trim(name, "*`:"), DependsOn: List(fields["depends"]), Summary: parts[1]}
		feature.Lines, _ = strconv.Atoi(strings.NewReplacer(",", "", "_", "", "~", "").Replace(fields["lines"]))
		if i := slices.IndexFunc(features, func(f sprints.SizedFeature) bool { return strings.EqualFold(f.Name, feature.Name) }); i >= 0 {
			features[i] = feature
		} else {
			features = append(features, feature)
		}
	}
	return features
}
