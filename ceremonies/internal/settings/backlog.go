package settings

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// BacklogRules are what a backlog's faults depend on, besides its text.
type BacklogRules struct {
	// BaseRed means that the first story has to mend the base.
	BaseRed bool
	// Landed are stories outside the backlog that it may depend on.
	Landed []backlog.StoryID
}

// UsersBacklog reads a backlog that the user wrote, without its secrets, or refuses it.
func UsersBacklog(ctx context.Context, repo *gitops.Repository, config config.Config, data []byte, rules BacklogRules) (backlog.Backlog, error) {
	known, err := pool.KnownSecrets(ctx, repo, config)
	if err != nil {
		return backlog.Backlog{}, err
	}
	parsed, faults := ReadBacklog(data, rules)
	if len(faults) == 0 {
		// Only the parsed text is sure to be UTF-8, so that is what is searched for secrets.
		parsed, faults = ReadBacklog([]byte(known.Redact(parsed.Text)), rules)
	}
	if len(faults) > 0 {
		return parsed, sprints.Refusal("the backlog cannot be run: " + strings.Join(faults, " "))
	}
	return parsed, nil
}

// ReadBacklog parses a backlog, and lists why a sprint could not run it.
func ReadBacklog(data []byte, rules BacklogRules) (backlog.Backlog, []string) {
	parsed, err := backlog.Parse(data)
	if err != nil {
		return parsed, []string{err.Error()}
	}
	parsed.Text = strings.TrimSpace(report.WithoutClosing(parsed.Text, string(roles.ProductOwner)))
	judged := parsed
	judged.Stories = slices.Clone(parsed.Stories)
	for i, spec := range judged.Stories {
		judged.Stories[i].External = slices.DeleteFunc(slices.Clone(spec.External), func(id backlog.StoryID) bool { return slices.Contains(rules.Landed, id) })
	}
	faults := backlog.Faults(judged)
	if first := parsed.Stories[0]; rules.BaseRed && len(first.DependsOn) > 0 {
		faults = append(faults, fmt.Sprintf("%s comes first and so has to mend the base: it cannot depend on another story.", first.ID))
	}
	return parsed, faults
}
