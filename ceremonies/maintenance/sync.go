package maintenance

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/rebase"
)

// SyncOptions say what to exchange with the remote.
type SyncOptions struct {
	// Sprint is pushed and fetched. With none, every sprint on the remote is,
	// and so is the one that commands default to.
	Sprint string
	// Theirs takes the remote's journal even where this clone has paid for
	// calls that it lacks, or has decisions that do not apply there. This clone's is kept on a ref.
	Theirs bool
}

// Synced tells what happened to one sprint.
type Synced struct {
	ID sprints.ID `json:"id"`
	// Fetched means that the remote was ahead.
	Fetched bool `json:"fetched"`
	// Tags are the close tags that were recreated for a journal which this clone had already.
	Tags []string `json:"restored_tags,omitempty"`
	// Carried names the user's decisions that were recorded again after the
	// remote's events, and Dropped those that Theirs gave up, each with the reason.
	Carried []string `json:"carried,omitempty"`
	Dropped []string `json:"dropped,omitempty"`
}

// Sync pushes and fetches sprints' journals with the commits that they need,
// so that another clone can continue. It needs a git remote, and no GitHub.
// With an error, it still returns what it has changed here.
func Sync(ctx context.Context, repo *gitops.Repository, opts SyncOptions) ([]Synced, error) {
	config, err := settings.Config(ctx, repo)
	if err != nil {
		return nil, err
	}
	remote, err := pullrequest.FindRemote(ctx, repo, config.PR)
	if err != nil {
		return nil, err
	}
	ids, err := sprintsToSync(ctx, repo, remote, opts.Sprint)
	if err != nil {
		return nil, err
	}
	var (
		synced   []Synced
		refusals []string
	)
	for _, id := range ids {
		one, err := syncSprint(ctx, repo, remote, id, opts.Theirs)
		if err == nil || one.Fetched || len(one.Tags) > 0 {
			synced = append(synced, one)
		}
		// One sprint's collision does not keep the others back.
		if stop, ok := errors.AsType[*sprints.Stop](err); ok {
			refusals = append(refusals, stop.Detail)
		} else if sprints.IsRefusal(err) {
			refusals = append(refusals, err.Error())
		} else if err != nil {
			return synced, err
		}
	}
	if len(refusals) > 0 {
		return synced, sprints.Refusal(strings.Join(refusals, "\n"))
	}
	return synced, nil
}

func syncSprint(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, id sprints.ID, theirs bool) (Synced, error) {
	taken, err := pullrequest.Sync(ctx, repo, remote, id, theirs)
	synced := summarize(id, taken)
	if err != nil || id.IsPlan() {
		return synced, err
	}
	state, err := inspect.State(ctx, repo, id)
	if err == nil {
		synced.Tags, err = tags.Restore(ctx, repo, state)
	}
	return synced, err
}

func summarize(id sprints.ID, taken journal.Taken) Synced {
	synced := Synced{ID: id, Fetched: taken.Replaced}
	for _, decision := range taken.Carried {
		synced.Carried = append(synced.Carried, rebase.Command(decision))
	}
	for _, conflict := range taken.Conflicts {
		synced.Dropped = append(synced.Dropped, conflict.String())
	}
	return synced
}

func sprintsToSync(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, name string) ([]sprints.ID, error) {
	ids, err := pullrequest.RemoteSprints(ctx, remote)
	if err != nil {
		return nil, err
	}
	if named := sprints.ParseID(name); slices.Contains(ids, named) {
		return []sprints.ID{named}, nil
	}
	local, err := inspect.Find(ctx, repo, name)
	switch {
	case name != "" || err != nil && len(ids) == 0:
		return []sprints.ID{local}, err
	case err == nil && !slices.Contains(ids, local):
		ids = append(ids, local)
	}
	return ids, nil
}
