package report

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// maxLanes bounds the lanes that one audit adds.
const maxLanes = 10

var kindField = lazy.Regexp(styling + `\bkind=(\w+)` + styling)

// Lanes reads the lines such as "- NEW_LANE: kind=fix title — what must be true".
func Lanes(text string) []sprints.NewLane {
	var lanes []sprints.NewLane
	for _, item := range Items(text, "NEW_LANE") {
		parts := summaryStart().Split(item, 2)
		lane := sprints.NewLane{Kind: backlog.Feature, Criterion: parts[len(parts)-1]}
		if m := kindField().FindStringSubmatch(parts[0]); m != nil && backlog.Kind(m[1]).Known() {
			lane.Kind = backlog.Kind(m[1])
		}
		if lane.Title = strings.TrimSpace(kindField().ReplaceAllString(parts[0], "")); lane.Title == "" {
			lane.Title = lane.Criterion
		}
		if lane.Criterion != "" && !slices.Contains(lanes, lane) && len(lanes) < maxLanes {
			lanes = append(lanes, lane)
		}
	}
	return lanes
}
