package steer

import (
	"cmp"
	"context"
	"errors"

	"github.com/scrum-cli/scrum/ceremonies/internal/user"

	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// RebindSpec binds the file anew, or with no path the one that is bound, if the
// bound revision is the expected one. It returns that earlier binding too.
func RebindSpec(ctx context.Context, repo *gitops.Repository, id sprints.ID, path, expected, reason string) (_ sprints.State, old sprints.Binding, _ error) {
	state, err := changePlan(ctx, repo, id, user.Action{Texts: []*string{&reason}}, func(state sprints.State) (sprints.Fact, error) {
		if old = state.Binding; path == "" && old.Revision == "" {
			return nil, errors.New("no spec is bound yet: name the file with --spec")
		}
		binding, err := settings.Bind(ctx, repo, state.Config, cmp.Or(path, settings.SpecFile(repo, old)))
		if err != nil || old == binding && old.Is(expected) {
			return nil, err
		}
		return sprints.SpecRebound{Expected: expected, Binding: binding, Reason: reason}, nil
	})
	return state, old, err
}
