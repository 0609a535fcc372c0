package github

import (
	"context"
	"fmt"
)

// Issue is an issue, without its comments.
type Issue struct {
	Number int
	URL    string
	Title  string
	Body   string
	Open   bool
	Author Author
}

// Issue reads an issue and its author's permission. A pull request's number is refused.
func (c *Client) Issue(ctx context.Context, number int) (Issue, error) {
	wire, _, err := c.api.Issues.Get(ctx, c.Repo.Owner, c.Repo.Name, number)
	if err != nil {
		return Issue{}, c.failed(err, "read issue #%d", number)
	}
	if wire.IsPullRequest() {
		return Issue{}, fmt.Errorf("#%d in %s is a pull request: give the number of an issue", number, c.Repo)
	}
	author, err := c.author(ctx, wire.User, authors{})
	if err != nil {
		return Issue{}, err
	}
	return Issue{Number: wire.GetNumber(), URL: wire.GetHTMLURL(), Title: wire.GetTitle(), Body: wire.GetBody(), Open: wire.GetState() == "open", Author: author}, nil
}
