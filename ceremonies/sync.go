package ceremonies

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pulls"
	"github.com/scrum-cli/scrum/ceremonies/internal/queue"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// SyncOptions say what to exchange with the remote.
type SyncOptions struct {
	// Sprint is pushed and fetched. With none, every sprint on the remote is,
	// and so is the one that commands default to.
	Sprint string
	// Theirs takes the remote's journal even where this clone has paid for
	// calls that it lacks. This clone's is kept on a ref.
	Theirs bool
}

// Synced tells what happened to one sprint.
type Synced struct {
	ID sprints.ID `json:"id"`
	// Fetched means that the remote was ahead.
	Fetched bool `json:"fetched"`
}

// Sync pushes and fetches sprints' journals with the commits that they need,
// so that another clone can carry on. It needs a git remote, and no GitHub.
func Sync(ctx context.Context, repo *gitops.Repository, opts SyncOptions) ([]Synced, error) {
	config, _, err := readConfig(settingsFiles(ctx, repo))
	if err != nil {
		return nil, err
	}
	remote, err := pulls.FindRemote(ctx, repo, config.PR)
	if err != nil {
		return nil, err
	}
	ids, err := sprintsToSync(ctx, repo, remote, opts.Sprint)
	if err != nil {
		return nil, err
	}
	var synced []Synced
	for _, id := range ids {
		fetched, err := fetchSprint(ctx, repo, remote, id, opts.Theirs)
		if err == nil {
			err = pushSprint(ctx, repo, remote, id)
		}
		if stop, ok := errors.AsType[*sprints.Stop](err); ok {
			err = sprints.Refusal(stop.Detail)
		}
		if err != nil {
			return synced, err
		}
		synced = append(synced, Synced{id, fetched})
	}
	return synced, nil
}

func sprintsToSync(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, name string) ([]sprints.ID, error) {
	ids, err := remoteSprints(ctx, remote)
	if err != nil {
		return nil, err
	}
	if named := sprints.ParseID(name); slices.Contains(ids, named) {
		return []sprints.ID{named}, nil
	}
	local, err := Find(ctx, repo, name)
	switch {
	case name != "" || err != nil && len(ids) == 0:
		return []sprints.ID{local}, err
	case err == nil && !slices.Contains(ids, local):
		ids = append(ids, local)
	}
	return ids, nil
}

func remoteSprints(ctx context.Context, remote *gitops.Remote) ([]sprints.ID, error) {
	refs, err := remote.Refs(ctx, journal.RefRoot)
	var ids []sprints.ID
	for ref := range refs {
		if id, name, _ := strings.Cut(strings.TrimPrefix(string(ref), journal.RefRoot), "/"); name == "journal" {
			ids = append(ids, sprints.ID(id))
		}
	}
	slices.SortFunc(ids, sprints.ID.Compare)
	return ids, err
}

// fetchSprint takes the remote's journal if that is ahead. A driver that runs here sees to its own.
func fetchSprint(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, id sprints.ID, theirs bool) (bool, error) {
	release, err := journal.Lock(ctx, repo, id)
	if errors.Is(err, journal.ErrDriven) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer release()
	j := journal.New(repo, id, sprints.Program)
	if known, err := List(ctx, repo); err != nil {
		return false, err
	} else if slices.Contains(known, id) {
		if j, err = journal.Open(ctx, repo, id, sprints.Program); err != nil {
			return false, err
		}
	}
	return receive(ctx, repo, remote, j, theirs)
}

func pushSprint(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, id sprints.ID) error {
	j, err := journal.Open(ctx, repo, id, sprints.User)
	if err != nil {
		return err
	}
	known, err := knownSecrets(ctx, repo, j.State().Config)
	if err != nil {
		return err
	}
	return (&pulls.Sharer{Repo: repo, Remote: remote, Journal: j, Secrets: known}).Share(ctx)
}

// receive fetches a sprint's refs, and makes the remote's journal this clone's
// if it is ahead. The caller has the sprint's lock.
func receive(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, j *journal.Journal, theirs bool) (bool, error) {
	id := j.ID()
	if err := remote.Fetch(ctx, gitops.Refspec{From: string(journal.Ref(id, "*")), To: journal.Ref(id, "remote", "*")}); err != nil {
		return false, err
	}
	taken, err := j.Take(ctx, journal.Ref(id, "remote", "journal"), theirs)
	if errors.Is(err, journal.ErrDiverged) {
		detail := fmt.Sprintf("This clone and %s have each carried %s on, or have two sprints of that name. "+
			"`scrum sync %s --theirs` takes the remote's, and keeps this clone's on a ref.", remote.Name, id, id)
		return false, &sprints.Stop{Cause: sprints.CauseElsewhere, Detail: detail}
	}
	if err != nil || !taken {
		return false, err
	}
	return true, placeRefs(ctx, repo, j)
}

// placeRefs brings the close tag, and the branch if this clone has one, in line
// with a journal that was fetched. It overwrites nothing of the user's.
func placeRefs(ctx context.Context, repo *gitops.Repository, j *journal.Journal) error {
	state := j.State()
	if state.Tag != "" {
		err := repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: gitops.TagRef(state.ID.Tag()), New: state.Tag})
		if err != nil && !errors.Is(err, gitops.ErrRefMoved) {
			return err
		}
	}
	if at, err := repo.ReadRef(ctx, gitops.BranchRef(state.Branch)); err != nil || at == "" {
		return err
	}
	err := (&queue.Queue{Repo: repo, Journal: j}).Sync(ctx)
	if isStop(err, sprints.CauseBranchMoved, sprints.CauseBranchCheckedOut) {
		return nil
	}
	return err
}

// tellOfAbsentWork names the stories whose commits another clone kept to itself.
func (d *driver) tellOfAbsentWork(ctx context.Context) {
	for _, story := range d.journal.State().Stories {
		if !story.Unfinished() || len(story.Rounds) == 0 {
			continue
		}
		if _, err := d.repo.Resolve(ctx, string(story.Round().Head)); errors.Is(err, gitops.ErrNotFound) {
			d.watcher.note("The commits of %s are not in this clone, as happens when they hold a secret. It starts again from the sprint branch.", story.ID)
		}
	}
}
