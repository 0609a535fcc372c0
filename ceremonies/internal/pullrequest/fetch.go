package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/rebase"
)

// RemoteSprints lists the sprints whose journals are on the remote.
func RemoteSprints(ctx context.Context, remote *gitops.Remote) ([]sprints.ID, error) {
	refs, err := remote.Refs(ctx, journal.RefRoot)
	return slices.SortedFunc(maps.Keys(journal.Named(refs, "journal")), sprints.ID.Compare), err
}

// FetchSprint takes the remote's journal of a sprint if that is ahead.
func FetchSprint(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, id sprints.ID, theirs bool) (journal.Taken, error) {
	return Fetch(ctx, repo, remote, id, theirs, rebase.Onto, placeRefs)
}

// Placer brings refs in line with a state that was fetched.
type Placer[S any] func(context.Context, *gitops.Repository, S) error

// Fetch is FetchSprint for a journal of any kind. A driver that runs here sees to its own.
func Fetch[S journal.State[S]](ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, id sprints.ID, theirs bool, onto journal.Rebase[S], place Placer[S]) (journal.Taken, error) {
	release, err := journal.Lock(ctx, repo, id)
	if errors.Is(err, journal.ErrDriven) {
		return journal.Taken{}, nil
	} else if err != nil {
		return journal.Taken{}, err
	}
	defer release()
	j := journal.New[S](repo, id)
	exists, err := journal.Exists(ctx, repo, id)
	if exists {
		j, err = journal.OpenOf[S](ctx, repo, id)
	}
	if err != nil {
		return journal.Taken{}, err
	}
	return receive(ctx, repo, remote, j, theirs, onto, place)
}

// Receive fetches a sprint's refs, and makes the remote's journal this clone's
// if it is ahead, with the user's decisions carried over. The caller has the sprint's lock.
func Receive(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, j *journal.Journal) (journal.Taken, error) {
	return receive(ctx, repo, remote, j, false, rebase.Onto, placeRefs)
}

func receive[S journal.State[S]](ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, j *journal.Of[S], theirs bool, onto journal.Rebase[S], place Placer[S]) (journal.Taken, error) {
	id := j.ID()
	if err := remote.Fetch(ctx, gitops.Refspec{From: string(journal.Ref(id, "*")), To: journal.Ref(id, "remote", "*")}); err != nil {
		return journal.Taken{}, err
	}
	taken, err := j.Take(ctx, journal.Ref(id, "remote", "journal"), theirs, onto)
	if errors.Is(err, journal.ErrDiverged) {
		return journal.Taken{}, diverged(id, remote.Name, taken.Result)
	}
	if err != nil || !taken.Replaced {
		return journal.Taken{}, err
	}
	return taken, place(ctx, repo, j.State())
}

// diverged names what taking the remote's journal would lose, and how to go on.
func diverged(id sprints.ID, remote string, rebase rebase.Result) *sprints.Stop {
	detail := fmt.Sprintf("%s has changed both here and on %s.", id, remote)
	switch {
	case rebase.Unrelated:
		detail = fmt.Sprintf("This clone and %s have two different sprints named %s.", remote, id)
	case rebase.HasCalls:
		detail += " This clone has paid for calls that the remote lacks."
	}
	for _, conflict := range rebase.Conflicts {
		detail += fmt.Sprintf(" Your decision does not apply there: %s.", conflict)
	}
	detail += fmt.Sprintf(" Nothing was changed. `scrum sync %s --theirs` takes the remote's journal with those of your decisions that still apply, and keeps this clone's on a ref.", id)
	return &sprints.Stop{Cause: sprints.CauseElsewhere, Detail: detail}
}

// placeRefs brings the close tag, and the branch if this clone has one, in line
// with a journal that was fetched. It overwrites nothing of the user's.
func placeRefs(ctx context.Context, repo *gitops.Repository, state sprints.State) error {
	if state.Tag != "" {
		err := repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: gitops.TagRef(state.ID.Tag()), New: state.Tag})
		if err != nil && !errors.Is(err, gitops.ErrRefMoved) {
			return err
		}
	}
	if state.Purpose == sprints.ForReview {
		// A review writes no code, and has no branch.
		return nil
	}
	return mergequeue.BranchOf(repo, state).SyncIfPresent(ctx)
}

// AllJournals returns the states of all sprints, after fetching those that are ahead on the remote.
func AllJournals(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote) ([]sprints.State, error) {
	shared, err := RemoteSprints(ctx, remote)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.DeleteFunc(shared, sprints.ID.IsPlan) {
		// One that has diverged says so if it is the one that is resumed.
		if _, err := FetchSprint(ctx, repo, remote, id, false); err != nil && !caller.IsStop(err, sprints.CauseElsewhere) {
			return nil, err
		}
	}
	ids, err := journal.List(ctx, repo)
	return journal.States(ctx, repo, ids), err
}
