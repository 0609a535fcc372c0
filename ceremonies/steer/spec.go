package steer

import (
	"cmp"
	"context"
	"errors"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// RebindSpec binds the file anew, or with no path the one that is bound, if the
// bound revision is the expected one. It returns that earlier binding too.
func RebindSpec(ctx context.Context, repo *gitops.Repository, id sprints.ID, path, expected, reason string) (_ sprints.State, old sprints.Binding, _ error) {
	j, err := journal.Open(ctx, repo, id, sprints.User)
	if err != nil {
		return sprints.State{}, old, err
	}
	if old = j.State().Binding; path == "" && old.Revision == "" {
		return j.State(), old, errors.New("no spec is bound yet: name the file with --spec")
	}
	binding, err := settings.Bind(ctx, repo, j.State().Config, cmp.Or(path, settings.SpecFile(repo, old)))
	if err != nil {
		return j.State(), old, err
	}
	state, err := restructure(ctx, repo, id, reason, func(state sprints.State, reason string) (sprints.Fact, error) {
		if old = state.Binding; old == binding && old.Is(expected) {
			return nil, nil
		}
		return sprints.SpecRebound{Expected: expected, Binding: binding, Reason: reason}, nil
	})
	return state, old, err
}
