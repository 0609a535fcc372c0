package inspect

import (
	"context"
	"encoding/json"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/overview"
)

// Feed reads a sprint as it goes, from any process, and writes nothing.
type Feed struct {
	repo    *gitops.Repository
	journal *journal.Journal
}

// Follow returns a feed whose Refresh gives observe each event, from the
// sprint's first, with the state after it.
func Follow(repo *gitops.Repository, id sprints.ID, observe func(sprints.Event, sprints.State)) *Feed {
	j := journal.New[sprints.State](repo, id)
	j.Observe = observe
	return &Feed{repo: repo, journal: j}
}

// Refresh takes in the events since the last call, at almost no cost if there
// are none.
func (f *Feed) Refresh(ctx context.Context) (overview.Summary, error) {
	id := f.journal.ID()
	driven := journal.Driven(f.repo, id)
	if err := f.journal.Refresh(context.WithoutCancel(ctx)); err != nil {
		return overview.Summary{}, err
	}
	if f.journal.State().ID != id {
		// Opening it says what is missing.
		state, err := State(ctx, f.repo, id)
		return overview.Summarize(state, driven), err
	}
	return overview.Summarize(f.journal.State(), driven), nil
}

// Stored returns an event as the journal stores it, with markers for this machine's paths.
func Stored(repo *gitops.Repository, event sprints.Event, state sprints.State) (json.RawMessage, error) {
	line, err := json.Marshal(event)
	return pool.Paths(repo, state.Config).HideJSON(line), err
}

// CallDir is where a call's transcript is, in the clone that made the call.
func (f *Feed) CallDir(id calls.ID) string {
	return journal.CallDir(f.repo, f.journal.ID(), id)
}

// Progress returns what a fleet's last heartbeat said of a running call, and what that has cost.
// It has no Worker for a call on this machine, or for one that no worker has taken.
func (f *Feed) Progress(id calls.ID) (heartbeat job.Progress, spend calls.Spend) {
	state, heartbeat := f.journal.State(), job.ReadProgress(f.CallDir(id))
	if call, running := state.Calls.Find(id); running {
		for _, usage := range heartbeat.Spent {
			spend = spend.Add(calls.Reply{Usage: call.Priced(state.Config.Prices, usage)})
		}
	}
	return heartbeat, spend
}

// Redactor returns what takes the sprint's secrets out of a text. Whoever shows
// a transcript needs it, since a secret may be spread over several of its events.
func (f *Feed) Redactor(ctx context.Context) (func(string) string, error) {
	known, err := secrets.Known(ctx, f.repo, f.journal.State().Config)
	if err != nil {
		return nil, err
	}
	return known.Redact, nil
}
