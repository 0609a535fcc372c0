// Package github drives pull requests on GitHub and GitHub Enterprise. It knows
// nothing of sprints, and exposes only its own types.
//
// Every write can be repeated after a crash. What is posted carries a hidden marker
// made from the caller's key, and is looked for before it is posted. Bodies are cut
// to size but not sanitized: pass what an agent or a user wrote through [Sanitize].
package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync"

	rest "github.com/google/go-github/v60/github"

	"github.com/scrum-cli/scrum/gitops"
)

// Options adjusts a Client.
type Options struct {
	// Bots are the logins of the bots that may steer, with or without "[bot]".
	Bots []string
	// OnWait, if set, is told of each wait for a rate limit before it begins.
	// It must not call the Client.
	OnWait func(Wait)
}

// Client works on one repository. It is safe for concurrent use, and sends one
// request at a time. Keep it for as long as a pull request is watched: it
// remembers what it has read, which is what makes an idle poll free.
type Client struct {
	// Repo is the repository under its current name, which may be newer than the remote's.
	Repo Repo
	// Access is as it was when the Client connected.
	Access Access

	bots      []string
	token     token
	api       *rest.Client
	transport *transport

	// details holds the last details read, by pull request number.
	details sync.Map
	// unavailableLists holds the names of the optional lists that GitHub has refused.
	// Asking again would cost quota at every poll.
	unavailableLists sync.Map
	// posting makes looking for a post and making it one step.
	posting sync.Mutex
}

// Connect finds the host's token as gh does, and learns what it may do. The errors
// for a missing or rejected token and an inaccessible repository name the fix.
func Connect(ctx context.Context, repo Repo, opts Options) (*Client, error) {
	address, err := apiAddress(repo)
	if err != nil {
		return nil, err
	}
	token, err := findToken(ctx, repo)
	if err != nil {
		return nil, err
	}
	c := &Client{Repo: repo, bots: opts.Bots, token: token, transport: newTransport(address, token.secret, opts.OnWait)}
	c.api = rest.NewClient(&http.Client{Transport: c.transport})
	c.api.BaseURL, c.api.UserAgent = address, "scrum"
	if err := c.loadAccess(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// GitLogin returns the token as a login for git, to be a remote's Fallback.
func (c *Client) GitLogin() gitops.Login {
	return gitops.Login{Site: c.Repo.Site, User: "x-access-token", Password: c.token.secret}
}

// path returns the address of something in the repository.
func (c *Client) path(format string, args ...any) string {
	return "repos/" + c.Repo.String() + "/" + fmt.Sprintf(format, args...)
}

// call makes a request for which go-github has no method, or one that misreads the reply.
func (c *Client) call(ctx context.Context, method, path string, body, reply any) (*rest.Response, error) {
	request, err := c.api.NewRequest(method, path, body)
	if err != nil {
		return nil, err
	}
	return c.api.Do(ctx, request, reply)
}

const pageSize = 100

// list reads every page of a list that is a JSON array.
func list[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	return listIn(ctx, c, path, func(page []T) []T { return page })
}

// listIn reads every page of a list that items finds inside each reply.
func listIn[Page, T any](ctx context.Context, c *Client, path string, items func(Page) []T) ([]T, error) {
	address, err := url.Parse(path)
	if err != nil {
		return nil, err
	}
	query := address.Query()
	query.Set("per_page", strconv.Itoa(pageSize))
	var all []T
	for number := 1; ; number++ {
		query.Set("page", strconv.Itoa(number))
		address.RawQuery = query.Encode()
		var page Page
		response, err := c.call(ctx, http.MethodGet, address.String(), nil, &page)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
		// A full page keeps its ETag when the list grows past it, and the Link
		// remembered with it then names no next page.
		if response.NextPage == 0 && len(items(page)) < pageSize {
			return all, nil
		}
	}
}

// optional reads a list that some plans, servers and tokens do not have. It is
// empty for them, and is not asked for again.
func optional[T any](c *Client, name string, read func() ([]T, error)) ([]T, error) {
	if _, ok := c.unavailableLists.Load(name); ok {
		return nil, nil
	}
	items, err := read()
	if hasStatus(err, http.StatusForbidden, http.StatusNotFound) {
		c.unavailableLists.Store(name, true)
		return nil, nil
	}
	return items, err
}
