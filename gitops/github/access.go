package github

import (
	"context"
	"net/http"
	"strings"
)

// Access is who the token is, and what the repository allows it.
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

func (c *Client) learnAccess(ctx context.Context) error {
	repo, _, err := c.api.Repositories.Get(ctx, c.Repo.Owner, c.Repo.Name)
	if err != nil {
		return c.failed(err, "read the repository %s", c.Repo)
	}
	login, err := c.login(ctx)
	if err != nil {
		return c.failed(err, "ask whose the token is")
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
	if !refused(err, http.StatusForbidden) {
		return user.GetLogin(), err
	}
	// An App may not read /user, but GraphQL names it.
	var data struct{ Viewer struct{ Login string } }
	err = c.graph(ctx, viewerQuery, variables{}, &data)
	return strings.TrimSuffix(data.Viewer.Login, botSuffix) + botSuffix, err
}
