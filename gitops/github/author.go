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

const botSuffix = "[bot]"

// Author is whoever wrote something.
type Author struct {
	// Login is "ghost" for an account that was deleted.
	Login string
	Bot   bool
	// MaySteer is set for a person with write or admin permission, and for a
	// bot in [Options.Bots]. Nobody else's words may reach an agent.
	MaySteer bool
}

func loginOf(user *rest.User) string { return cmp.Or(user.GetLogin(), "ghost") }

// authors remembers the permissions that have been asked for, by login.
type authors map[string]Author

// author decides whether the user may steer. Where GitHub will not say, they may
// not; where it cannot be asked, that is an error and no decision.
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
		if err != nil && !refused(err, http.StatusForbidden, http.StatusNotFound) {
			return Author{}, c.failed(err, "read the permission of %s", author.Login)
		}
		author.MaySteer = level.GetPermission() == "admin" || level.GetPermission() == "write"
	}
	known[author.Login] = author
	return author, nil
}

// MaySteer reports whether the words of whoever has the login may reach an agent.
func (c *Client) MaySteer(ctx context.Context, login string) (bool, error) {
	user := &rest.User{Login: &login}
	if strings.HasSuffix(login, botSuffix) {
		user.Type = new("Bot")
	}
	author, err := c.author(ctx, user, authors{})
	return author.MaySteer, err
}

// owns reports whether a marker from this author is to be believed. Anyone can
// type one; but work may pass from a laptop to CI, and so to another login.
func (c *Client) owns(author Author) bool {
	return author.MaySteer || strings.EqualFold(author.Login, c.Access.Login)
}
