package inspect

import (
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/record"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// Find returns the sprint that the user named. With no name it is the only
// open sprint, or else the newest, and a journal from a newer release is an error.
func Find(ctx context.Context, repo *gitops.Repository, name string) (sprints.ID, error) {
	ids, err := journal.List(ctx, repo)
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
	readings := journal.ReadAll(ctx, repo, ids)
	if err := journal.Newer(readings); err != nil {
		return "", fmt.Errorf("%w, or name another sprint", err)
	}
	states := journal.Readable(readings)
	if open := slices.DeleteFunc(slices.Clone(states), sprints.State.Finished); len(open) == 1 {
		return open[0].ID, nil
	}
	if len(states) == 0 {
		return ids[len(ids)-1], nil
	}
	return states[len(states)-1].ID, nil
}

// NoJournal explains a repository that holds no journal, as a plain clone does not.
func NoJournal(ctx context.Context, repo *gitops.Repository) sprints.Refusal {
	// The advice stands without the manifests.
	if volumes, _ := record.Shelf(ctx, repo); len(volumes) > 0 {
		return sprints.Refusal(fmt.Sprintf("this clone has the manifest of %s, and no journal: `scrum report` reads a manifest, and `scrum sync` carries journals between clones",
			templates.Line(string(volumes[len(volumes)-1].Sprint))))
	}
	return `this repository has no sprint yet: start one with scrum "<goal>"`
}
