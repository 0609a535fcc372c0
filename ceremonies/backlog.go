package ceremonies

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/team"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// readBacklog parses a backlog, and lists why a sprint could not run it.
func readBacklog(data []byte, baseRed bool) (sprints.Backlog, []string) {
	parsed, err := backlog.Parse(data)
	if err != nil {
		return parsed, []string{err.Error()}
	}
	parsed.Text = strings.TrimSpace(report.WithoutClosing(parsed.Text, string(sprints.ProductOwner)))
	faults := backlog.Faults(parsed)
	if first := parsed.Stories[0]; baseRed && len(first.DependsOn) > 0 {
		faults = append(faults, fmt.Sprintf("%s comes first and so has to mend the base: it cannot depend on another story.", first.ID))
	}
	return parsed, faults
}

// ownersBacklog reads the latest reply that holds a backlog. An owner who is
// asked only for its verdict may or may not write the stories again.
func ownersBacklog(answer team.Report, baseRed bool) (latest sprints.Backlog, faults []string) {
	for _, part := range slices.Backward(answer.Parts) {
		if latest, faults = readBacklog([]byte(part), baseRed); len(latest.Stories) > 0 {
			break
		}
	}
	return latest, faults
}
