// Package inspect reads how a repository's sprints stand, from any process and
// while they run. It writes nothing, and needs no network.
//
// [Find] turns what the user typed into a sprint's id. [State] reads one sprint's
// journal, [Status] says how it stands, and [Follow] reads it as it goes.
package inspect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/overview"
	"github.com/scrum-cli/scrum/templates"
)

// Find returns the sprint that the user named. With no name it is the only
// open sprint, or else the newest, and a journal from a newer release is an error.
func Find(ctx context.Context, repo *gitops.Repository, name string) (sprints.ID, error) {
	id, _, err := Choose(ctx, repo, name)
	return id, err
}

// Choose is Find. If it picked the newest itself, it also returns the other open sprints.
func Choose(ctx context.Context, repo *gitops.Repository, name string) (id sprints.ID, passedOver []sprints.ID, err error) {
	ids, err := journal.List(ctx, repo)
	switch id := sprints.ParseID(name); {
	case err != nil:
		return "", nil, err
	case len(ids) == 0:
		return "", nil, NoJournal(ctx, repo)
	case slices.Contains(ids, id):
		return id, nil, nil
	case name != "":
		return "", nil, fmt.Errorf("there is no sprint %q: the newest is %s", templates.Line(name), ids[len(ids)-1])
	case len(ids) == 1:
		return ids[0], nil, nil
	}

	// In most repositories the choice needs no journal to be folded.
	id = ids[len(ids)-1]
	switch unfinished, sure := journal.Unfinished(ctx, repo, ids); {
	case !sure:
	case len(unfinished) == 1:
		return unfinished[0], nil, nil
	case len(unfinished) == 0 && !slices.ContainsFunc(ids, sprints.ID.IsNamed):
		return id, nil, nil
	}

	readings := journal.ReadAll(ctx, repo, ids)
	if err := journal.Newer(readings); err != nil {
		return "", nil, fmt.Errorf("%w, or name another sprint", err)
	}
	var open []sprints.ID
	for _, state := range journal.Readable(readings) {
		id = state.ID
		if !state.Finished() {
			open = append(open, id)
		}
	}
	if len(open) == 1 {
		return open[0], nil, nil
	}
	return id, slices.DeleteFunc(open, func(other sprints.ID) bool { return other == id }), nil
}

// NoJournal explains a repository that holds no journal, as a plain clone does not.
func NoJournal(ctx context.Context, repo *gitops.Repository) sprints.Refusal {
	// The manifests only improve the advice, so an error is ignored.
	if closed, _ := tags.All(ctx, repo); len(closed) > 0 {
		return sprints.Refusal(fmt.Sprintf("this clone has the manifest of %s, and no journal: `scrum report` reads a manifest, and `scrum sync` carries journals between clones",
			templates.Line(string(closed[len(closed)-1].Sprint))))
	}
	return `this repository has no sprint yet: start one with scrum "<goal>"`
}

// Unreadable is a sprint whose journal cannot be read.
type Unreadable struct {
	ID    sprints.ID `json:"id"`
	Error string     `json:"error"`
}

// Sprints reads all of the repository's sprints, oldest first, as Feed.Refresh
// does. One that cannot be read does not keep the user from the others.
func Sprints(ctx context.Context, repo *gitops.Repository) (all []overview.Summary, unreadable []Unreadable, err error) {
	ids, err := journal.List(ctx, repo)
	if err != nil {
		return nil, nil, err
	}
	// The locks are looked at first, as in Status.
	driven := make([]bool, len(ids))
	for i, id := range ids {
		driven[i] = journal.Driven(repo, id)
	}
	for i, reading := range journal.ReadAll(context.WithoutCancel(ctx), repo, ids) {
		if reading.Err != nil {
			unreadable = append(unreadable, Unreadable{ID: ids[i], Error: reading.Err.Error()})
		} else {
			all = append(all, overview.Summarize(reading.State, driven[i]))
		}
	}
	slices.SortStableFunc(all, func(a, b overview.Summary) int { return a.State.Began.Compare(b.State.Began) })
	return all, unreadable, nil
}

// List returns the ids of the repository's sprints, oldest first.
func List(ctx context.Context, repo *gitops.Repository) ([]sprints.ID, error) {
	return journal.List(ctx, repo)
}

// Driven reports whether a sprint's driver is alive.
func Driven(repo *gitops.Repository, id sprints.ID) bool { return journal.Driven(repo, id) }

// State reads a sprint's journal.
func State(ctx context.Context, repo *gitops.Repository, id sprints.ID) (sprints.State, error) {
	j, err := journal.Open(context.WithoutCancel(ctx), repo, id)
	if err != nil {
		return sprints.State{}, err
	}
	return j.State(), nil
}

// Status says how a sprint stands now, in its journal and in the repository.
func Status(ctx context.Context, repo *gitops.Repository, id sprints.ID) (overview.Sprint, error) {
	// The lock is looked at first, so that a sprint which closes meanwhile is not shown as crashed.
	driven := journal.Driven(repo, id)
	state, err := State(ctx, repo, id)
	if err != nil {
		return overview.Sprint{}, err
	}
	sprint := overview.Of(state, driven, time.Now())
	if sprint.Spec != nil && !sprint.Finished {
		sprint.Spec.Drift = settings.SpecDrift(repo, state.Binding)
	}
	if sprint.BranchAt, err = repo.ReadRef(ctx, gitops.BranchRef(sprint.Branch)); err != nil {
		return sprint, err
	}
	worktrees, err := pool.Worktrees(repo, id)
	sprint.Worktrees = immutable.OrEmpty(worktrees)
	return sprint, err
}
