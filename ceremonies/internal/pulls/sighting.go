package pulls

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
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
	if err := seen.save(sightingPath(l.Hub.repo, l.Journal.ID(), pr.Number)); err != nil {
		l.tell("`scrum watcher-state` will be out of date: %v", err)
	}
}

func (s Sighting) save(path string) error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", text, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// LastSighting returns nil if no driver in this clone has polled the pull request.
func LastSighting(repo *gitops.Repository, id sprints.ID, number int) (*Sighting, error) {
	path := sightingPath(repo, id, number)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var seen Sighting
	if err := json.Unmarshal(text, &seen); err != nil {
		return nil, fmt.Errorf("read %s, which the next poll writes afresh: %w", path, err)
	}
	return &seen, nil
}
