package ceremonies

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/team"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// backlogRules are what a backlog's faults depend on, besides its text.
type backlogRules struct {
	baseRed bool
	// landed are stories outside the backlog that it may depend on.
	landed []sprints.StoryID
}

// usersBacklog reads a backlog that the user wrote, without its secrets, or refuses it.
func usersBacklog(ctx context.Context, repo *gitops.Repository, config sprints.Config, data []byte, rules backlogRules) (sprints.Backlog, error) {
	known, err := knownSecrets(ctx, repo, config)
	if err != nil {
		return sprints.Backlog{}, err
	}
	parsed, faults := readBacklog(data, rules)
	if len(faults) == 0 {
		// Only the parsed text is sure to be UTF-8, so that is what is searched for secrets.
		parsed, faults = readBacklog([]byte(known.Redact(parsed.Text)), rules)
	}
	if len(faults) > 0 {
		return parsed, sprints.Refusal("the backlog cannot be run: " + strings.Join(faults, " "))
	}
	return parsed, nil
}

// readBacklog parses a backlog, and lists why a sprint could not run it.
func readBacklog(data []byte, rules backlogRules) (sprints.Backlog, []string) {
	parsed, err := backlog.Parse(data)
	if err != nil {
		return parsed, []string{err.Error()}
	}
	parsed.Text = strings.TrimSpace(report.WithoutClosing(parsed.Text, string(sprints.ProductOwner)))
	judged := parsed
	judged.Stories = slices.Clone(parsed.Stories)
	for i, spec := range judged.Stories {
		judged.Stories[i].External = slices.DeleteFunc(slices.Clone(spec.External), func(id sprints.StoryID) bool { return slices.Contains(rules.landed, id) })
	}
	faults := backlog.Faults(judged)
	if first := parsed.Stories[0]; rules.baseRed && len(first.DependsOn) > 0 {
		faults = append(faults, fmt.Sprintf("%s comes first and so has to mend the base: it cannot depend on another story.", first.ID))
	}
	return parsed, faults
}

// ownersBacklog reads the latest reply that holds a backlog. An owner who is
// asked only for its verdict may or may not write the stories again.
func ownersBacklog(answer team.Report, baseRed bool) (latest sprints.Backlog, faults []string) {
	for _, part := range slices.Backward(answer.Parts) {
		if latest, faults = readBacklog([]byte(part), backlogRules{baseRed: baseRed}); len(latest.Stories) > 0 {
			break
		}
	}
	return latest, faults
}
