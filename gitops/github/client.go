// Package github drives pull requests on GitHub and GitHub Enterprise. It knows
// nothing of sprints, and exposes only its own types.
//
// Every write can be repeated after a crash. What is posted carries a hidden marker
// made from the caller's key, and is looked for before it is posted. Bodies are cut
// to size but not sanitized: pass what an agent or a user wrote through [Sanitize].
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	rest "github.com/google/go-github/v60/github"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/credentials"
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

// token is a secret, with its source for error messages.
type token struct {
	secret string
	source string
}

// findToken looks where gh does, in gh's order.
func findToken(ctx context.Context, repo Repo) (token, error) {
	for _, name := range variablesFor(repo.host()) {
		if secret := strings.TrimSpace(os.Getenv(name)); secret != "" {
			return token{secret: secret, source: name}, nil
		}
	}
	if secret := storedToken(ctx, repo.host()); secret != "" {
		return token{secret: secret, source: "gh's login"}, nil
	}
	variables := "GH_TOKEN"
	switch host := repo.host(); {
	case isTenant(host):
		variables = "GH_TOKEN and GH_HOST=" + host
	case host != publicHost:
		variables = "GH_ENTERPRISE_TOKEN and GH_HOST=" + host
	}
	return token{}, cmp.Or(ctx.Err(), fmt.Errorf("there is no GitHub token for %s: run `gh auth login --hostname %[1]s`, or set %s", repo.host(), variables))
}

// variablesFor returns the variables whose tokens belong to the host. A remote or a
// URL can name any host, so one other than github.com gets a token only where
// GH_HOST or GitHub Actions names it.
func variablesFor(host string) []string {
	named, runner := hostIn("GH_HOST"), hostIn("GITHUB_SERVER_URL")
	var names []string
	if host != publicHost && !isTenant(host) && host == cmp.Or(named, runner) {
		names = credentials.GitHubEnterprise
	}
	cloud := cmp.Or(runner, publicHost)
	if isTenant(named) {
		cloud = named
	}
	if host == cloud {
		return slices.Concat(names, credentials.GitHub)
	}
	return names
}

// isTenant reports whether the host is GitHub Enterprise Cloud with data residency.
func isTenant(host string) bool { return strings.HasSuffix(host, ".ghe.com") }

// hostIn reads a variable that holds a host, with or without a scheme.
func hostIn(variable string) string {
	value := strings.ToLower(strings.TrimSpace(os.Getenv(variable)))
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(value, "https://"), "http://"), "/")
}

// storedToken asks gh for its login on the host, and returns "" if it has none.
func storedToken(ctx context.Context, host string) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("GH_PATH"), "gh"), "auth", "token", "--hostname", host)
	cmd.WaitDelay = time.Second
	// With these set, gh would hand them back for any host.
	cmd.Env = gitops.Environ(credentials.Variables()...)
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

var (
	// ErrUnavailable means that GitHub did not answer, failed, or limited the token for
	// longer than the client waits. Calling again later is safe and may work.
	ErrUnavailable = errors.New("GitHub is unavailable")
	// ErrNotFound means that the thing does not exist or the token cannot see it.
	ErrNotFound = errors.New("not found")
)

// apiError is an error response from GitHub.
type apiError struct {
	status  int
	message string
	advice  string
}

func (e *apiError) Error() string {
	return fmt.Sprintf("GitHub answered %q%s", e.message, e.advice)
}

func (e *apiError) Is(target error) bool {
	return target == ErrNotFound && (e.status == http.StatusNotFound || e.status == http.StatusGone)
}

// apiErrorIn returns the apiError that err wraps, or one with no status.
func apiErrorIn(err error) apiError {
	if own, ok := errors.AsType[*apiError](err); ok {
		return *own
	}
	reply, ok := errors.AsType[*rest.ErrorResponse](err)
	if !ok {
		return apiError{}
	}
	// The cause of a 422 is in its list of errors, or else in its message.
	parts := []string{reply.Message}
	for _, detail := range reply.Errors {
		if detail.Message == "" {
			detail.Message = detail.Field + " " + detail.Code
		}
		parts = append(parts, detail.Message)
	}
	if reply.Message == "" {
		parts[0] = reply.Response.Status
	}
	return apiError{status: reply.Response.StatusCode, message: strings.Join(parts, ": ")}
}

// hasStatus reports whether err is an apiError with one of the statuses.
func hasStatus(err error, statuses ...int) bool {
	return slices.Contains(statuses, apiErrorIn(err).status)
}

// hasMessage reports whether err is an apiError that contains the lower-case phrase.
func hasMessage(err error, phrase string) bool {
	return strings.Contains(strings.ToLower(apiErrorIn(err).message), phrase)
}

// failed wraps err with the step that failed, and drops go-github's error types.
func (c *Client) failed(err error, step string, args ...any) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	step = fmt.Sprintf(step, args...)
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	r := apiErrorIn(err)
	switch {
	case r.status == 0:
		return fmt.Errorf("%s: %w", step, err)
	case r.status == http.StatusUnauthorized:
		r.advice = fmt.Sprintf(": renew the token in %s, or run `gh auth login --hostname %s`", c.token.source, c.Repo.host())
	case r.status == http.StatusForbidden:
		r.advice = fmt.Sprintf(": give the token in %s that permission on %s", c.token.source, c.Repo)
	case r.status == http.StatusNotFound:
		r.advice = fmt.Sprintf(": check that it exists, and that the token in %s can see %s", c.token.source, c.Repo)
	case hasMessage(err, "one pending review"):
		r.advice = fmt.Sprintf(": submit or discard the review that %s has started on GitHub", c.Access.Login)
	}
	return fmt.Errorf("%s: %w", step, &r)
}
