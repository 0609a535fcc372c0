package github

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	rest "github.com/google/go-github/v60/github"
)

// Access is the token's user, and what the repository allows it.
type Access struct {
	Login string
	// App is set for the token of a GitHub App, as Actions' GITHUB_TOKEN is.
	App bool
	// CanPush is unset where the repository is archived or the user may only
	// read it. GitHub does not say what an App or a fine-grained token may do:
	// [gitops.Remote.CheckPush] finds out.
	CanPush       bool
	DefaultBranch string
	// MergeMethods are those that the repository allows. A branch's [Rules] may
	// allow fewer.
	MergeMethods []MergeMethod
}

func (c *Client) loadAccess(ctx context.Context) error {
	repo, _, err := c.api.Repositories.Get(ctx, c.Repo.Owner, c.Repo.Name)
	if err != nil {
		return c.failed(err, "read the repository %s", c.Repo)
	}
	login, err := c.login(ctx)
	if err != nil {
		return c.failed(err, "read the token's user")
	}
	app := strings.HasSuffix(login, botSuffix)
	c.Repo.Owner, c.Repo.Name = repo.GetOwner().GetLogin(), repo.GetName()
	c.Access = Access{
		Login: login, App: app, DefaultBranch: repo.GetDefaultBranch(),
		CanPush: !repo.GetArchived() && (app || repo.Permissions["push"]),
	}
	// GitHub leaves these settings out for some tokens.
	for i, allowed := range []*bool{repo.AllowMergeCommit, repo.AllowSquashMerge, repo.AllowRebaseMerge} {
		if allowed == nil || *allowed {
			c.Access.MergeMethods = append(c.Access.MergeMethods, mergeMethods[i])
		}
	}
	return nil
}

func (c *Client) login(ctx context.Context) (string, error) {
	user, _, err := c.api.Users.Get(ctx, "")
	if !hasStatus(err, http.StatusForbidden) {
		return user.GetLogin(), err
	}
	// An App may not read /user, but GraphQL names it.
	var data struct{ Viewer struct{ Login string } }
	err = c.graph(ctx, viewerQuery, variables{}, &data)
	return strings.TrimSuffix(data.Viewer.Login, botSuffix) + botSuffix, err
}

const botSuffix = "[bot]"

// Author is whoever wrote something.
type Author struct {
	// Login is "ghost" for an account that was deleted.
	Login string
	Bot   bool
	// MaySteer is set for a person with write or admin permission, and for a bot in
	// [Options.Bots]. Nobody else's text may reach an agent.
	MaySteer bool
}

func loginOf(user *rest.User) string { return cmp.Or(user.GetLogin(), "ghost") }

// authors remembers the permissions that have been asked for, by login.
type authors map[string]Author

// author decides whether the user may steer. If GitHub refuses to tell, they may
// not. If GitHub is unreachable, it returns an error.
func (c *Client) author(ctx context.Context, user *rest.User, known authors) (Author, error) {
	author := Author{Login: loginOf(user), Bot: user.GetType() == "Bot"}
	if answer, ok := known[author.Login]; ok {
		return answer, nil
	}
	switch {
	case author.Bot:
		author.MaySteer = slices.ContainsFunc(c.bots, func(listed string) bool {
			return strings.EqualFold(strings.TrimSuffix(listed, botSuffix), strings.TrimSuffix(author.Login, botSuffix))
		})
	case user != nil:
		level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.Repo.Owner, c.Repo.Name, url.PathEscape(author.Login))
		if err != nil && !hasStatus(err, http.StatusForbidden, http.StatusNotFound) {
			return Author{}, c.failed(err, "read the permission of %s", author.Login)
		}
		author.MaySteer = level.GetPermission() == "admin" || level.GetPermission() == "write"
	}
	known[author.Login] = author
	return author, nil
}

// MaySteer reports whether text from that login may reach an agent.
func (c *Client) MaySteer(ctx context.Context, login string) (bool, error) {
	user := &rest.User{Login: &login}
	if strings.HasSuffix(login, botSuffix) {
		user.Type = new("Bot")
	}
	author, err := c.author(ctx, user, authors{})
	return author.MaySteer, err
}

// trustsMarkerFrom reports whether a marker from this author can be trusted. Anyone
// can type one; but work may pass from a laptop to CI, and so to another login.
func (c *Client) trustsMarkerFrom(author Author) bool {
	return author.MaySteer || strings.EqualFold(author.Login, c.Access.Login)
}
