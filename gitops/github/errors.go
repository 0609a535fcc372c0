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

func (r *apiError) Error() string {
	return fmt.Sprintf("GitHub answered %q%s", r.message, r.advice)
}

func (r *apiError) Is(target error) bool {
	return target == ErrNotFound && (r.status == http.StatusNotFound || r.status == http.StatusGone)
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
