package steer

import (
	"context"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
)

// ReconcileOptions name a pull request of an aborted sprint, and the lane that is to have it.
type ReconcileOptions struct {
	// Repository, as OWNER/NAME, has to be the remote's if it is given.
	Repository string
	// Pull is a number or a URL.
	Pull   string
	Story  backlog.StoryID
	Reason string
}

// Reconciled is the result of ReconcilePull.
type Reconciled struct {
	To      sprints.ID      `json:"to"`
	ToStory backlog.StoryID `json:"to_story"`
	sprints.Takeover
	Authority sprints.Actor `json:"authority"`
	// Changed is unset if the lane had the pull request already.
	Changed bool `json:"changed"`
}

// ReconcilePull moves an aborted sprint's pull request to a lane of the paused
// sprint id. It writes nothing to GitHub: the lane does, with its first push.
func ReconcilePull(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts ReconcileOptions) (Reconciled, error) {
	target, err := inspect.Status(ctx, repo, id)
	if err != nil {
		return Reconciled{}, err
	}
	opts.Story = sprints.CanonicalID(target.State, opts.Story)
	done := Reconciled{To: id, ToStory: opts.Story, Authority: sprints.User}
	if target.Driven {
		return done, sprints.Refusal(id + " is running: `scrum pause` it first")
	}
	hub, pr, err := pullToReconcile(ctx, repo, target.State.Config.PR, opts)
	if err != nil {
		return done, err
	}
	if done.Takeover = target.State.Pull(opts.Story).Takeover; done.Number == pr.Number {
		return done, nil
	}
	source, story, err := abortedOwner(ctx, repo, hub.Remote, pr.Number)
	if err != nil {
		return done, err
	}
	if pr.State == github.StateClosed {
		return done, sprints.Refusal(pr.URL + " was closed without a merge: reopen it, or let the lane open its own")
	}
	if done.Takeover, err = hub.TakeOver(ctx, target.State, source, pr); err != nil {
		return done, err
	}
	done.FromStory = story
	_, err = user.Record(ctx, repo, id, user.Action{
		Texts:     []*string{&opts.Reason},
		Exclusive: true,
		Decide: func(state sprints.State) ([]sprints.Fact, error) {
			return sprints.WithPause(state, sprints.PullTakenOver{Story: opts.Story, Takeover: done.Takeover, Reason: opts.Reason}), nil
		},
	})
	done.Changed = err == nil
	return done, err
}

func pullToReconcile(ctx context.Context, repo *gitops.Repository, config config.PullConfig, opts ReconcileOptions) (*pullrequest.Hub, github.PullRequest, error) {
	hub, err := pullrequest.Connect(ctx, repo, config, nil)
	if err != nil {
		return nil, github.PullRequest{}, err
	}
	if here := hub.Repo.Owner + "/" + hub.Repo.Name; opts.Repository != "" && !strings.EqualFold(opts.Repository, here) {
		return nil, github.PullRequest{}, sprints.Refuse("this is a clone of %s, and not of %q: run scrum in a clone of that repository", here, templates.Line(opts.Repository))
	}
	pr, err := pullrequest.NamedPull(ctx, hub, opts.Pull)
	return hub, pr, err
}

// abortedOwner returns the newest sprint that had a pull request, if all that had it are aborted.
func abortedOwner(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, number int) (id sprints.ID, story backlog.StoryID, err error) {
	known, err := pullrequest.AllJournals(ctx, repo, remote)
	if err != nil {
		return "", "", err
	}
	for _, state := range known {
		lane, owns := state.Pulls.Owner(number)
		if !owns || state.IsReview() {
			continue
		}
		if status := state.Status(false); status != sprints.StatusAborted {
			owner := strings.TrimSpace(fmt.Sprint(state.ID, " ", lane))
			return "", "", sprints.Refuse("#%d belongs to %s, which is not aborted: only an aborted sprint gives up a pull request", number, owner)
		}
		id, story = state.ID, lane
	}
	if id == "" {
		return "", "", sprints.Refuse("#%d belongs to no sprint: `scrum pr fix %[1]d` works on anyone's pull request", number)
	}
	return id, story, nil
}
