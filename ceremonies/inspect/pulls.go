package inspect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/overview"
)

// WatcherState is what is known of a sprint's pull requests without asking GitHub.
type WatcherState struct {
	Sprint sprints.ID `json:"sprint"`
	// Driven means that a driver is alive.
	Driven bool          `json:"driven"`
	Pulls  []WatchedPull `json:"pull_requests"`
}

// WatchedPull is a pull request, with its last poll.
type WatchedPull struct {
	overview.Pull
	// Seen is nil if no driver in this clone has polled it.
	Seen *Poll `json:"seen"`
}

// ReadWatcher returns what the pull-request loop last saw. It writes nothing, and needs no network.
func ReadWatcher(ctx context.Context, repo *gitops.Repository, id sprints.ID) (WatcherState, error) {
	s, err := Status(ctx, repo, id)
	if err != nil {
		return WatcherState{}, err
	}
	watcher := WatcherState{Sprint: id, Driven: s.Driven, Pulls: []WatchedPull{}}
	for _, pull := range s.Pulls {
		seen, err := lastPoll(repo, id, pull.Number)
		if err != nil {
			return watcher, err
		}
		watcher.Pulls = append(watcher.Pulls, WatchedPull{pull, seen})
	}
	return watcher, nil
}

// Poll is what a pull request looked like at the last poll. It is kept in
// a file and not in the journal, which polls would flood.
type Poll struct {
	At           time.Time           `json:"at"`
	State        github.State        `json:"state"`
	Head         gitops.Hash         `json:"head"`
	Mergeability github.Mergeability `json:"mergeability"`
	Approval     github.Decision     `json:"approval"`
	Checks       []PolledCheck       `json:"checks"`
	// Awaited is what the loop then waited for, and empty if it had something to do.
	Awaited string `json:"waits_for"`
}

// PolledCheck is one check of a Poll.
type PolledCheck struct {
	Name     string            `json:"name"`
	State    github.CheckState `json:"state"`
	Required bool              `json:"required"`
}

// lastPoll returns nil if no driver in this clone has polled the pull request.
func lastPoll(repo *gitops.Repository, id sprints.ID, number int) (seen *Poll, err error) {
	if err := jsonfile.Read(journal.PollPath(repo, id, number), &seen); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; the next poll rewrites it", err)
	}
	return seen, nil
}
