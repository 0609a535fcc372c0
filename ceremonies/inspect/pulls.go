package inspect

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/pulls"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Sighting is what a pull request looked like when it was last polled.
type Sighting = pulls.Sighting

// WatcherState is what is known of a sprint's pull requests without asking GitHub.
type WatcherState struct {
	Sprint sprints.ID `json:"sprint"`
	// Driven means that a driver is alive.
	Driven bool          `json:"driven"`
	Pulls  []WatchedPull `json:"pull_requests"`
}

// WatchedPull is one pull request: a story's, or with no story the sprint's.
type WatchedPull struct {
	Story  sprints.StoryID `json:"story"`
	Number int             `json:"number"`
	URL    string          `json:"url"`
	// Pushed is the head that the sprint last put there.
	Pushed  gitops.Hash         `json:"pushed"`
	Outcome sprints.PullOutcome `json:"outcome"`
	// Owed counts the feedback that has been taken up and not yet answered.
	Owed   int `json:"open_feedback"`
	Rounds int `json:"rounds"`
	// Seen is nil if no driver in this clone has polled it.
	Seen *Sighting `json:"seen"`
}

// ReadWatcher returns what the pull-request loop last saw. It writes nothing, and needs no network.
func ReadWatcher(ctx context.Context, repo *gitops.Repository, id sprints.ID) (WatcherState, error) {
	s, err := Status(ctx, repo, id)
	if err != nil {
		return WatcherState{}, err
	}
	watcher := WatcherState{Sprint: id, Driven: s.Driven, Pulls: []WatchedPull{}}
	for _, story := range append([]sprints.StoryID{""}, s.StoryIDs()...) {
		pull := s.Pull(story)
		if pull.Number == 0 {
			continue
		}
		seen, err := pulls.LastSighting(repo, id, pull.Number)
		if err != nil {
			return watcher, err
		}
		watcher.Pulls = append(watcher.Pulls, WatchedPull{
			Story: story, Number: pull.Number, URL: pull.URL, Pushed: pull.Pushed, Outcome: pull.Outcome,
			Owed: len(pull.Untriaged()) + len(pull.Unsettled()), Rounds: len(pull.Rounds), Seen: seen,
		})
	}
	return watcher, nil
}
