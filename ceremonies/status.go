package ceremonies

import (
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/local"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// Standup is how a sprint stands now.
type Standup struct {
	sprints.State
	// Driven means that a driver is alive.
	Driven    bool
	Worktrees []string
	// BranchAt is where the sprint branch really is, and empty if it is gone.
	BranchAt gitops.Hash
	// Drift says how the spec's file differs from what is bound, if it does.
	Drift string
}

// Status reads a sprint, and writes nothing.
func Status(ctx context.Context, repo *gitops.Repository, id sprints.ID) (Standup, error) {
	// The lock is looked at first, so that a sprint which closes meanwhile is not shown as crashed.
	standup := Standup{Driven: journal.Driven(repo, id)}
	j, err := journal.Open(ctx, repo, id, sprints.User)
	if err != nil {
		return standup, err
	}
	if standup.State = j.State(); !standup.Finished() {
		standup.Drift = drift(repo, standup.Binding)
	}
	if standup.BranchAt, err = repo.ReadRef(ctx, gitops.BranchRef(standup.Branch)); err != nil {
		return standup, err
	}
	standup.Worktrees, err = local.Worktrees(ctx, repo, id)
	return standup, err
}

// List returns the ids of the repository's sprints, oldest first.
func List(ctx context.Context, repo *gitops.Repository) ([]sprints.ID, error) {
	return journal.List(ctx, repo)
}

// NoJournal explains a repository that holds no journal, as a plain clone does not.
func NoJournal(ctx context.Context, repo *gitops.Repository) sprints.Refusal {
	// The advice stands without the manifests.
	if volumes, _ := shelved(ctx, repo); len(volumes) > 0 {
		return sprints.Refusal(fmt.Sprintf("this clone has the manifest of %s, and no journal: `scrum report` reads a manifest, and `scrum sync` carries journals between clones",
			templates.Line(string(volumes[len(volumes)-1].Sprint))))
	}
	return `this repository has no sprint yet: start one with scrum "<goal>"`
}

// Find returns the sprint that the user named. With no name it is the only
// open sprint, or else the newest.
func Find(ctx context.Context, repo *gitops.Repository, name string) (sprints.ID, error) {
	ids, err := List(ctx, repo)
	switch id := sprints.ParseID(name); {
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", NoJournal(ctx, repo)
	case slices.Contains(ids, id):
		return id, nil
	case name != "":
		return "", fmt.Errorf("there is no sprint %q: the newest is %s", templates.Line(name), ids[len(ids)-1])
	}

	if len(ids) == 1 {
		return ids[0], nil
	}
	states := readAll(ctx, repo, ids)
	if open := slices.DeleteFunc(slices.Clone(states), sprints.State.Finished); len(open) == 1 {
		return open[0].ID, nil
	}
	if len(states) == 0 {
		return ids[len(ids)-1], nil
	}
	return states[len(states)-1].ID, nil
}

// readAll returns the sprints' states, oldest first. One journal that cannot be
// read must not keep the user from the others, and is left out.
func readAll(ctx context.Context, repo *gitops.Repository, ids []sprints.ID) []sprints.State {
	var states []sprints.State
	for _, reading := range journal.ReadAll(ctx, repo, ids) {
		if reading.Err == nil {
			states = append(states, reading.State)
		}
	}
	slices.SortStableFunc(states, func(a, b sprints.State) int { return a.Began.Compare(b.Began) })
	return states
}
