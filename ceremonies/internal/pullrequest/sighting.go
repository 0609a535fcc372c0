package pullrequest

import (
	"time"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/gitops/github"
)

// sight keeps a snapshot for inspect.ReadWatcher. The work goes on even if it cannot.
func (l *Loop) sight(pr github.Snapshot, awaited string) {
	seen := inspect.Sighting{
		At: time.Now().UTC(), State: pr.State, Head: pr.Head.Commit, Mergeability: pr.Mergeability, Approval: pr.Approval.Verdict,
		Checks: []inspect.SightedCheck{}, Awaited: l.Secrets.Redact(awaited),
	}
	for _, check := range pr.Checks.All {
		seen.Checks = append(seen.Checks, inspect.SightedCheck{Name: l.Secrets.Redact(check.Name), State: check.State, Required: check.Required})
	}
	for _, name := range pr.Checks.Missing {
		seen.Checks = append(seen.Checks, inspect.SightedCheck{Name: name, State: github.NoneYet, Required: true})
	}
	if err := jsonfile.Write(journal.SightingPath(l.Repo, l.Journal.ID(), pr.Number), seen); err != nil {
		l.tell("`scrum watcher-state` will be out of date: %v", err)
	}
}
