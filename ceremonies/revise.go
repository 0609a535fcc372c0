package ceremonies

import (
	"context"
	"errors"

	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// ReopenOptions are for a command that may give a closed sprint more work.
type ReopenOptions struct {
	// Flags override the sprint's settings.
	Flags config.Flags
	// Once stops the sprint where it would wait for its pull request.
	Once    bool
	Watcher Watcher
}

// resume takes the user's own command for their approval to build again. Later moves need their own.
func (o ReopenOptions) resume() ResumeOptions {
	return ResumeOptions{
		Flags: o.Flags, Watcher: o.Watcher, Pull: sprints.PullOptions{Once: o.Once},
		Target: sprints.Target{Approved: []phases.Phase{phases.Iterate}, Reason: "The user reopened the sprint."},
	}
}

// Revise adds a story for the change to a closed sprint, and drives it to a new close
// on the same branch. Asking for a revision that is under way resumes it. It returns as Run does.
func Revise(ctx context.Context, repo *gitops.Repository, id sprints.ID, change string, opts ReopenOptions) (sprints.State, error) {
	if text.OneLine(change) == "" {
		return sprints.State{}, errors.New(`the change is empty: say what to change, as in scrum revise "call the flag --format"`)
	}
	s, err := session.Open(ctx, repo, id, opts.Watcher.Note)
	if err != nil {
		return sprints.State{}, err
	}
	defer s.Close()
	hub, err := pullrequest.Rejoin(ctx, s, sprints.PullOptions{})
	if err == nil {
		s.Journal.Observe = opts.Watcher.Event
		err = recordRevision(ctx, s, hub, change, opts)
	}
	if err != nil {
		return s.Journal.State(), err
	}
	return driveReopened(ctx, s, hub, opts)
}

// recordRevision leaves the sprint closed if anything is wrong with the request.
func recordRevision(ctx context.Context, s *session.Sprint, hub *pullrequest.Hub, change string, opts ReopenOptions) error {
	if err := requireUnmergedPull(ctx, hub, s.Journal.State()); err != nil {
		return err
	}
	reconfigured, err := newSettings(ctx, s, opts.resume())
	if err != nil {
		return err
	}
	// The text becomes a title, and is cut and escaped where a path could no longer be recognized.
	change = s.Journal.Paths().Shorten(change)
	_, err = user.Record(ctx, s.Repo, s.Journal.ID(), user.Action{
		Texts: []*string{&change},
		Decide: func(state sprints.State) ([]sprints.Fact, error) {
			if sprints.RevisionUnderWay(state, change) {
				return reconfigured, nil
			}
			return append([]sprints.Fact{sprints.NewRevision(state, change, stats.Named(state, change)...)}, reconfigured...), nil
		},
	})
	if err != nil {
		return err
	}
	return s.Journal.Refresh(ctx)
}

// requireUnmergedPull asks GitHub, since a pull request is usually merged after its sprint has closed.
func requireUnmergedPull(ctx context.Context, hub *pullrequest.Hub, state sprints.State) error {
	number := state.Pull("").Number
	if hub == nil || number == 0 || !state.Closed() {
		return nil
	}
	pr, err := hub.Pull(ctx, number)
	if err == nil && pr.State == github.StateMerged {
		return sprints.RefuseMerged(state)
	}
	return err
}

// driveReopened drives a sprint whose branch has been in the user's hands since it closed.
func driveReopened(ctx context.Context, s *session.Sprint, hub *pullrequest.Hub, reopen ReopenOptions) (_ sprints.State, err error) {
	opts := reopen.resume()
	if opts.Remedy, err = remedyAfterClose(ctx, s); err != nil {
		return s.Journal.State(), err
	}
	users, err := usersCommits(ctx, s.Repo, s.Journal.State(), opts.Remedy)
	if err == nil {
		err = s.Start(ctx, users...)
	}
	if err != nil {
		return s.Journal.State(), err
	}
	d := newDriver(s, hub, opts.Pull, opts.Watcher)
	d.target = opts.Target
	// The first landing would stop for this too, but only after the story has been paid for.
	err = d.queue.RequireNoCheckout(ctx)
	if stop, stopped := errors.AsType[*sprints.Stop](err); stopped {
		err = d.finish(ctx, stop)
	}
	if err != nil {
		return s.Journal.State(), err
	}
	return d.resume(ctx, opts)
}

// remedyAfterClose brings back a deleted branch, and adopts commits on top of the
// sprint's. A branch that was rewritten stops the sprint, for the user to choose.
func remedyAfterClose(ctx context.Context, s *session.Sprint) (BranchRemedy, error) {
	state := s.Journal.State()
	found, err := s.Repo.ReadRef(ctx, gitops.BranchRef(state.Branch))
	switch {
	case err != nil || found == state.Tip:
		return "", err
	case found == "":
		s.Note.Printf("The branch %s is gone, so it is created again at %s.", state.Branch, state.Tip.Short())
		return RestoreBranch, nil
	}
	if onTop, err := s.Repo.IsAncestor(ctx, state.Tip, found); err != nil || !onTop {
		return "", err
	}
	return AdoptBranch, nil
}
