package pulls

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
)

// Sighting is what a pull request looked like at the last poll. It is kept in
// a file and not in the journal, which polls would flood.
type Sighting struct {
	At           time.Time           `json:"at"`
	State        github.State        `json:"state"`
	Head         gitops.Hash         `json:"head"`
	Mergeability github.Mergeability `json:"mergeability"`
	Approval     github.Decision     `json:"approval"`
	Checks       []SightedCheck      `json:"checks"`
	// Awaited is what the loop then waited for, and empty if it had something to do.
	Awaited string `json:"waits_for"`
}

// SightedCheck is one check of a Sighting.
type SightedCheck struct {
	Name     string            `json:"name"`
	State    github.CheckState `json:"state"`
	Required bool              `json:"required"`
}

func sightingPath(repo *gitops.Repository, id sprints.ID, number int) string {
	return filepath.Join(journal.Folder(repo, id), fmt.Sprintf("pull-%d.json", number))
}

// sight keeps a snapshot for LastSighting. The work goes on even if it cannot.
func (l *Loop) sight(pr github.Snapshot, awaited string) {
	seen := Sighting{
		At: time.Now().UTC(), State: pr.State, Head: pr.Head.Commit, Mergeability: pr.Mergeability, Approval: pr.Approval.Verdict,
		Checks: []SightedCheck{}, Awaited: l.Secrets.Redact(awaited),
	}
	for _, check := range pr.Checks.All {
		seen.Checks = append(seen.Checks, SightedCheck{l.Secrets.Redact(check.Name), check.State, check.Required})
	}
	for _, name := range pr.Checks.Missing {
		seen.Checks = append(seen.Checks, SightedCheck{name, github.NoneYet, true})
	}
	if err := jsonfile.Write(sightingPath(l.Hub.repo, l.Journal.ID(), pr.Number), seen); err != nil {
		l.tell("`scrum watcher-state` will be out of date: %v", err)
	}
}

// LastSighting returns nil if no driver in this clone has polled the pull request.
func LastSighting(repo *gitops.Repository, id sprints.ID, number int) (seen *Sighting, err error) {
	if err := jsonfile.Read(sightingPath(repo, id, number), &seen); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; the next poll writes it afresh", err)
	}
	return seen, nil
}
