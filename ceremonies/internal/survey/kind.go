package survey

import (
	"context"
	"regexp"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

var conventionalType = regexp.MustCompile(`^(\w+)(\([^)]*\))?!?: `)

// kindsWithoutTest are the types of Conventional Commits that owe no test.
var kindsWithoutTest = map[string]backlog.Kind{
	"refactor": backlog.Refactor, "perf": backlog.Refactor, "style": backlog.Refactor,
	"docs": backlog.Docs, "test": backlog.Test,
	"chore": backlog.Chore, "build": backlog.Chore, "ci": backlog.Chore,
}

// KindOf is backlog.Feature, unless there are commits and the subject of each has a type
// that owes no test. Merges do not count, and a mix of such types is a chore.
func KindOf(ctx context.Context, repo *gitops.Repository, work gitops.Range) (backlog.Kind, error) {
	commits, err := repo.Commits(ctx, work)
	if err != nil {
		return "", err
	}
	kind := backlog.Feature
	for _, commit := range commits {
		if len(commit.Parents) > 1 {
			continue
		}
		switch own := kindOfSubject(commit.Subject()); {
		case own.OwesTest():
			return own, nil
		case kind.OwesTest():
			kind = own
		case kind != own:
			kind = backlog.Chore
		}
	}
	return kind, nil
}

func kindOfSubject(subject string) backlog.Kind {
	if match := conventionalType.FindStringSubmatch(subject); match != nil {
		if kind, found := kindsWithoutTest[strings.ToLower(match[1])]; found {
			return kind
		}
	}
	return backlog.Feature
}
