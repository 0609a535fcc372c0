package inspect

import (
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// Find returns the sprint that the user named. With no name it is the only
// open sprint, or else the newest, and a journal from a newer release is an error.
func Find(ctx context.Context, repo *gitops.Repository, name string) (sprints.ID, error) {
	id, _, err := Choose(ctx, repo, name)
	return id, err
}

// Choose is Find. Where it took the newest of its own accord, it also returns the open sprints that it passed over.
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

	// Most repositories are settled without folding a journal.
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
		if id = state.ID; !state.Finished() {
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
	// The advice stands without the manifests.
	if volumes, _ := tags.Shelf(ctx, repo); len(volumes) > 0 {
		return sprints.Refusal(fmt.Sprintf("this clone has the manifest of %s, and no journal: `scrum report` reads a manifest, and `scrum sync` carries journals between clones",
			templates.Line(string(volumes[len(volumes)-1].Sprint))))
	}
	return `this repository has no sprint yet: start one with scrum "<goal>"`
}
