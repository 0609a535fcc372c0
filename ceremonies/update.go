package ceremonies

import (
	"context"
	"errors"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// UpdateResult says how far Update went.
type UpdateResult string

// The results.
const (
	// UpdateAsked means that the sprint is running, and that its driver makes the check.
	UpdateAsked UpdateResult = "asked"
	// UpdateChecked means that the state has the new check, and that no agent was called.
	UpdateChecked UpdateResult = "checked"
	// UpdateDriven means that the sprint was closed, and was reopened to bring the base in.
	UpdateDriven UpdateResult = "driven"
)

// Update checks a sprint against its base again. If the merge is broken, it adds a story
// that brings the base in. It drives only a sprint that was closed, and then returns as Run does.
func Update(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts ReopenOptions) (sprints.State, UpdateResult, error) {
	s, err := session.Open(ctx, repo, id, opts.Watcher.Note)
	if errors.Is(err, journal.ErrDriven) {
		ask := func(sprints.State) ([]sprints.Fact, error) { return []sprints.Fact{sprints.UpdateAsked{}}, nil }
		state, err := user.Record(ctx, repo, id, user.Action{Decide: ask})
		return state, UpdateAsked, err
	} else if err != nil {
		return sprints.State{}, "", err
	}
	defer s.Close()
	hub, reconfigured, err := prepareUpdate(ctx, s, opts)
	if err != nil {
		return s.Journal.State(), "", err
	}
	wasClosed := s.Journal.State().Closed()
	s.Journal.Observe = opts.Watcher.Event
	d := newDriver(s, hub, sprints.PullOptions{}, opts.Watcher)
	if err := d.update(ctx, reconfigured); err != nil || !wasClosed || s.Journal.State().Closed() {
		return s.Journal.State(), UpdateChecked, err
	}
	// The story runs with the new settings, and so needs a runner of its own.
	s.Runner.Close()
	state, err := driveReopened(ctx, s, hub, opts)
	return state, UpdateDriven, err
}

// prepareUpdate checks the request, and readies the sprint to run its checks. The facts record new settings.
func prepareUpdate(ctx context.Context, s *session.Sprint, opts ReopenOptions) (*pullrequest.Hub, []sprints.Fact, error) {
	if err := sprints.RequireBase(s.Journal.State()); err != nil {
		return nil, nil, err
	}
	hub, err := pullrequest.Rejoin(ctx, s, sprints.PullOptions{})
	if err != nil {
		return nil, nil, err
	}
	if err := requireUnmergedPull(ctx, hub, s.Journal.State()); err != nil {
		return nil, nil, err
	}
	reconfigured, err := newSettings(ctx, s, opts.resume())
	if err != nil {
		return nil, nil, err
	}
	return hub, reconfigured, s.Start(ctx)
}

// update checks the base of a sprint that nothing drives. One that is open afterwards gets the new settings.
func (d *driver) update(ctx context.Context, reconfigured []sprints.Fact) error {
	defer d.pushJournal(ctx)
	d.Caller.DespiteHalt = true
	if err := d.noteUncheckedCommits(ctx); err != nil {
		return err
	}
	err := gitops.RetryOnPrune(func() error { return d.checkBase(ctx) })
	switch {
	case d.Journal.State().Closed():
		return errors.Join(err, d.finish(ctx, nil))
	case err != nil:
		return err
	default:
		return d.Journal.Record(ctx, reconfigured...)
	}
}

func (d *driver) noteUncheckedCommits(ctx context.Context) error {
	state := d.Journal.State()
	found, err := d.Repo.ReadRef(ctx, gitops.BranchRef(state.Branch))
	if found != "" && found != state.Tip {
		d.Note.Printf("%s is at %s. The check is of the sprint's own last commit, %s.", state.Branch, found.Short(), state.Tip.Short())
	}
	return err
}

// checkBase checks the sprint's merge with its base as that stands now, and records the result.
func (d *driver) checkBase(ctx context.Context) error {
	state := d.Journal.State()
	branch := sprints.FollowedBranch(state)
	base, err := d.readBase(ctx, branch)
	var checked sprints.BaseChecked
	switch {
	case errors.Is(err, gitops.ErrUnreachable):
		checked, err = mergequeue.SkippedBase(state, branch, "the remote cannot be reached"), nil
	case err != nil:
	case base == "":
		checked = mergequeue.SkippedBase(state, branch, "that branch no longer exists")
	default:
		checked, err = d.queue.CheckBase(ctx, branch, base)
	}
	if err != nil {
		return err
	}
	return d.Journal.Record(ctx, checked)
}

// readBase returns "" for a branch that does not exist.
func (d *driver) readBase(ctx context.Context, branch string) (gitops.Hash, error) {
	switch {
	case branch == "":
		return "", nil
	case d.pulls != nil:
		return d.pulls.Hub.Fetch(ctx, gitops.BranchRef(branch))
	default:
		return d.Repo.ReadRef(ctx, gitops.BranchRef(branch))
	}
}
