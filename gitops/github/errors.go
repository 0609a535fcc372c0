package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	rest "github.com/google/go-github/v60/github"
)

var (
	// ErrUnavailable means that GitHub did not answer, failed, or limited the
	// token for longer than is waited. Calling again later is safe and may work.
	ErrUnavailable = errors.New("GitHub is unavailable")
	// ErrNotFound means that the thing does not exist or the token cannot see it.
	ErrNotFound = errors.New("not found")
)

// refusal is GitHub's answer that it will not do what was asked.
type refusal struct {
	status  int
	message string
	advice  string
}

func (r *refusal) Error() string {
	return fmt.Sprintf("GitHub answered %q%s", r.message, r.advice)
}

func (r *refusal) Is(target error) bool {
	return target == ErrNotFound && (r.status == http.StatusNotFound || r.status == http.StatusGone)
}

// refusalIn returns the refusal that err holds, or one with no status.
func refusalIn(err error) refusal {
	if own, ok := errors.AsType[*refusal](err); ok {
		return *own
	}
	reply, ok := errors.AsType[*rest.ErrorResponse](err)
	if !ok {
		return refusal{}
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
	return refusal{status: reply.Response.StatusCode, message: strings.Join(parts, ": ")}
}

// refused reports whether err is a refusal with one of the statuses.
func refused(err error, statuses ...int) bool {
	return slices.Contains(statuses, refusalIn(err).status)
}

// said reports whether err is a refusal that holds the lower-case phrase.
func said(err error, phrase string) bool {
	return strings.Contains(strings.ToLower(refusalIn(err).message), phrase)
}

// failed names the step that err ended, and leaves go-github's types behind.
func (c *Client) failed(err error, step string, args ...any) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	step = fmt.Sprintf(step, args...)
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	r := refusalIn(err)
	switch {
	case r.status == 0:
		return fmt.Errorf("%s: %w", step, err)
	case r.status == http.StatusUnauthorized:
		r.advice = fmt.Sprintf(": renew the token in %s, or run `gh auth login --hostname %s`", c.token.source, c.Repo.host())
	case r.status == http.StatusForbidden:
		r.advice = fmt.Sprintf(": give the token in %s that permission on %s", c.token.source, c.Repo)
	case r.status == http.StatusNotFound:
		r.advice = fmt.Sprintf(": check that it exists, and that the token in %s can see %s", c.token.source, c.Repo)
	case said(err, "one pending review"):
		r.advice = fmt.Sprintf(": submit or discard the review that %s has started on GitHub", c.Access.Login)
	}
	return fmt.Errorf("%s: %w", step, &r)
}
