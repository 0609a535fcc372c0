package github

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	rest "github.com/google/go-github/v60/github"
)

// ErrNoCommits means that a branch has nothing that its base lacks.
var ErrNoCommits = errors.New("the branch has no commits that its base lacks")

// NewPull describes a pull request between two branches of the repository.
type NewPull struct {
	// Key tells this pull request from an old one whose branch had the same name.
	Key   string
	Head  string
	Base  string
	Title string
	Body  string
}

// EnsurePull returns the pull request from Head that has the Key, even if it is
// closed or merged; else an open one from Head to Base; and else opens one. It
// returns ErrNoCommits if there is nothing to propose.
func (c *Client) EnsurePull(ctx context.Context, want NewPull) (PullRequest, error) {
	request := &rest.NewPullRequest{Title: new(asTitle(want.Title)), Head: &want.Head, Base: &want.Base, Body: new(mark(want.Key, want.Body))}
	find := func() (*rest.PullRequest, error) { return c.findPull(ctx, want) }
	wire, err := once(ctx, c, want.Key, find, func() (*rest.PullRequest, error) {
		wire, _, err := c.api.PullRequests.Create(ctx, c.Repo.Owner, c.Repo.Name, request)
		switch {
		case said(err, "already exists"):
			return nil, fmt.Errorf("%w (it has the pull request, but does not list it yet)", ErrUnavailable)
		case said(err, "no commits between"):
			return nil, ErrNoCommits
		}
		return wire, err
	})
	if err != nil {
		return PullRequest{}, c.failed(err, "open a pull request from %s to %s", want.Head, want.Base)
	}
	return c.Pull(ctx, wire.GetNumber()) // A list says nothing of merging.
}

func (c *Client) findPull(ctx context.Context, want NewPull) (*rest.PullRequest, error) {
	// Without the owner, GitHub ignores the filter.
	candidates, err := list[*rest.PullRequest](ctx, c, c.path("pulls?state=all&head=%s", url.QueryEscape(c.Repo.Owner+":"+want.Head)))
	if err != nil {
		return nil, err
	}
	var open *rest.PullRequest
	for _, wire := range candidates {
		pull := pullOf(wire)
		if pull.Fork || pull.Head.Name != want.Head {
			continue
		}
		if ours, err := c.postedWith(ctx, want.Key, wire); ours || err != nil {
			return wire, err
		}
		if pull.State == StateOpen && pull.Base.Name == want.Base {
			open = wire
		}
	}
	return open, nil
}

// UpdateBody replaces the description, unless it already reads so. The key is
// the one that the pull request was opened with.
func (c *Client) UpdateBody(ctx context.Context, number int, key, body string) error {
	pull, err := c.Pull(ctx, number)
	if err != nil {
		return err
	}
	body = strings.TrimSpace(mark(key, body))
	if strings.TrimSpace(mark(pull.Marker, pull.Body)) == body {
		return nil
	}
	_, _, err = c.api.PullRequests.Edit(ctx, c.Repo.Owner, c.Repo.Name, number, &rest.PullRequest{Body: &body})
	return c.failed(err, "update the description of #%d", number)
}

// Retarget gives a pull request another base, and a title to go with it.
func (c *Client) Retarget(ctx context.Context, number int, base, title string) error {
	edit := &rest.PullRequest{Title: new(asTitle(title)), Base: &rest.PullRequestBranch{Ref: &base}}
	_, _, err := c.api.PullRequests.Edit(ctx, c.Repo.Owner, c.Repo.Name, number, edit)
	return c.failed(err, "point #%d at %s", number, base)
}

// ClosePull closes a pull request without a merge.
func (c *Client) ClosePull(ctx context.Context, number int) error {
	_, _, err := c.api.PullRequests.Edit(ctx, c.Repo.Owner, c.Repo.Name, number, &rest.PullRequest{State: new(string(StateClosed))})
	return c.failed(err, "close #%d", number)
}
