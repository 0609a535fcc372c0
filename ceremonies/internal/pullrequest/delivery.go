package pullrequest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
)

// PlanDelivery reads a new sprint's issue into its params, and makes sure that
// its pull request can be opened. The hub is nil if there is to be none.
func PlanDelivery(ctx context.Context, repo *gitops.Repository, params *sprints.Params, opts sprints.PullOptions, issue string, note progress.Note) (*Hub, sprints.Delivery, error) {
	delivery, err := opts.Over(sprints.Delivery{})
	if err == nil && params.Config.ChecksRemotely() && delivery.Mode != sprints.StoryPulls {
		err = errors.New("with pr.checks: remote, CI checks each story on a pull request of its own: add --pr=story")
	}
	if err != nil || !delivery.On() && issue == "" {
		return nil, delivery, err
	}
	hub, err := Connect(ctx, repo, params.Config.PR, note)
	if err == nil && issue != "" {
		err = readIssue(ctx, repo, hub, params, issue)
	}
	if err != nil || !delivery.On() {
		return nil, delivery, err
	}
	delivery.Target = cmp.Or(params.Config.PR.Base, params.BaseBranch)
	delivery, err = hub.Plan(ctx, delivery, params.Base, note)
	return hub, delivery, err
}

func readIssue(ctx context.Context, repo *gitops.Repository, hub *Hub, params *sprints.Params, name string) error {
	home, number, err := github.ParseIssue(name, hub.Repo)
	if err != nil {
		return err
	}
	if !home.Is(hub.Repo) {
		return fmt.Errorf("that issue is in %s, and this is a clone of %s: run scrum in a clone of that repository", home, hub.Repo)
	}
	issue, err := hub.Issue(ctx, number)
	params.Issue = number
	if err != nil || params.Goal != "" {
		return err
	}
	if !issue.Author.MaySteer {
		return sprints.Refuse(`%s wrote #%d and has no write access, so its text may not steer an agent: read it, and give the goal in your own words with scrum run --issue %d "<goal>"`,
			issue.Author.Login, number, number)
	}
	known, err := secrets.Known(ctx, repo, params.Config)
	if err == nil {
		params.Goal = known.Redact(strings.TrimSpace(issue.Title + "\n\n" + issue.Body))
	}
	return err
}

// Rejoin connects a resumed sprint to GitHub: it fetches what another
// clone has done since, and records a change of delivery.
// The hub is nil if the sprint has no pull request.
func Rejoin(ctx context.Context, s *session.Sprint, opts sprints.PullOptions) (*Hub, error) {
	repo, j, note := s.Repo, s.Journal, s.Note
	state := j.State()
	delivery, err := opts.Over(state.Delivery)
	if err != nil {
		return nil, err
	}
	var hub *Hub
	if delivery.On() {
		if hub, err = Connect(ctx, repo, state.Config.PR, note); err != nil {
			return nil, err
		}
		if _, err := receiveSprint(ctx, repo, hub.Remote, j, false); err != nil {
			return nil, err
		}
		state = j.State()
		if delivery, err = opts.Over(state.Delivery); err != nil {
			return nil, err
		}
	}
	if number := state.Pull("").Number; hub != nil && number != 0 && opts.Merge != "" {
		// The request to merge is for the base that the pull request has now.
		pr, err := hub.Pull(ctx, number)
		if err != nil {
			return nil, err
		}
		if pr.State == github.StateOpen {
			delivery.Target = pr.Base.Name
		}
	}
	reopens := state.Closed() && opts.Mode != sprints.NoPull && state.Pull("").Outcome != sprints.PullMerged
	if !reopens && (delivery == state.Delivery || state.Pull("").Outcome == sprints.PullMerged) {
		return hub, nil
	}
	if delivery.On() {
		delivery.Head, delivery.Target = cmp.Or(delivery.Head, state.Branch), cmp.Or(delivery.Target, state.Config.PR.Base, state.BaseBranch)
		if delivery, err = hub.Plan(ctx, delivery, state.Base, note); err != nil {
			return nil, err
		}
	}
	if delivery.On() && !state.Delivery.On() {
		if err := noteClosedIssues(ctx, repo, state, note); err != nil {
			return nil, err
		}
	}
	return hub, j.Record(ctx, sprints.DeliveryChosen{Delivery: delivery})
}

// noteClosedIssues names the issues that the work so far would close. Its lanes let
// that pass while there was no pull request, and landed commits are never reworded.
func noteClosedIssues(ctx context.Context, repo *gitops.Repository, state sprints.State, note progress.Note) error {
	commits, err := repo.Commits(ctx, gitops.Range{From: state.DiffBase(), To: state.Tip})
	for _, commit := range commits {
		for _, issue := range github.ClosesIssues(commit.Message) {
			note.Printf("The message of %s makes GitHub close the issue %s once the pull request is merged.", commit.Hash.Short(), issue)
		}
	}
	return err
}
