package github

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	rest "github.com/google/go-github/v60/github"

	"github.com/scrum-cli/scrum/internal/text"
)

const (
	// MaxExcerpt is the most characters that Excerpt returns.
	maxExcerpt = 16_000

	maxLogBytes   = 32 << 20
	maxLineLength = 300
)

// Excerpt returns the output of a failed check: for a job of GitHub Actions the
// parts of its log around the errors, and else, or if the log is gone, its output
// and annotations. The text has at most 16,000 characters, and is untrusted.
func (c *Client) Excerpt(ctx context.Context, check Check) (string, error) {
	var missing string
	if check.actions {
		log, err := c.jobLog(ctx, check.run)
		if err == nil {
			return excerpt(log), nil
		}
		if ctx.Err() != nil || errors.Is(err, ErrUnavailable) {
			return "", c.failed(cmp.Or(ctx.Err(), err), "read the log of %s", check.Name)
		}
		missing = fmt.Sprintf("The log could not be read: %v.", err)
	}
	annotations, err := c.annotations(ctx, check.run)
	if err != nil {
		return "", c.failed(err, "read the annotations of %s", check.Name)
	}
	hasMessage := paragraphs(strings.TrimSpace(fmt.Sprintf("%s: %s %s", check.Name, check.Detail, check.URL)), missing, annotations, check.output)
	return text.Truncate(text.Plain(hasMessage), maxExcerpt, "…"), nil
}

func (c *Client) annotations(ctx context.Context, run int64) (string, error) {
	if run == 0 {
		return "", nil
	}
	notes, _, err := c.api.Checks.ListCheckRunAnnotations(ctx, c.Repo.Owner, c.Repo.Name, run, &rest.ListOptions{PerPage: pageSize})
	var lines []string
	for _, note := range notes {
		lines = append(lines, fmt.Sprintf("%s:%d: %s: %s", note.GetPath(), note.GetStartLine(), note.GetAnnotationLevel(), note.GetMessage()))
	}
	return strings.Join(lines, "\n"), err
}

// jobLog follows GitHub's redirect to another host, without the token. That
// address is a secret for a minute, so no error quotes it.
func (c *Client) jobLog(ctx context.Context, job int64) (string, error) {
	address, _, err := c.api.Actions.GetWorkflowJobLogs(ctx, c.Repo.Owner, c.Repo.Name, job, 1)
	if err != nil {
		return "", err
	}
	if _, err := siteOf(address); err != nil {
		return "", errors.New("it is not served over https")
	}
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", errors.New("its address is malformed")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", fmt.Errorf("%s did not answer", address.Host)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answered %d", address.Host, response.StatusCode)
	}
	return readEnd(response.Body, maxLogBytes)
}

// readEnd returns the last bytes of a stream, which is where a log reports a failure.
func readEnd(stream io.Reader, limit int) (string, error) {
	var end bytes.Buffer
	for {
		_, err := io.CopyN(&end, stream, 1<<20)
		end.Next(max(end.Len()-limit, 0))
		if errors.Is(err, io.EOF) {
			return end.String(), nil
		} else if err != nil {
			return "", err
		}
	}
}

var timestamp = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)

const errorTag = "##[error]"

// failureMarkers are how Actions and the common test runners begin to report one.
var failureMarkers = []string{errorTag, "--- FAIL", "FAILED", "FAIL ", "panic:", "not ok ", "Traceback (most recent call last)", "error:", "error["}

// excerpt keeps the lines around a log's first failure, and those before its
// last error. What follows that is the runner cleaning up.
func excerpt(log string) string {
	lines := strings.Split(strings.TrimRight(log, "\r\n"), "\n")
	for i, line := range slices.Backward(lines) {
		if strings.Contains(line, errorTag) {
			lines = lines[:i+1]
			break
		}
	}
	first := slices.IndexFunc(lines, func(line string) bool {
		return slices.ContainsFunc(failureMarkers, func(sign string) bool { return strings.Contains(line, sign) })
	})
	const before, after, tail, share = 10, 50, 80, maxExcerpt/2 - 2
	start := max(len(lines)-tail, 0)
	if first < 0 {
		return text.Tail(tidy(lines[start:]), maxExcerpt)
	}
	from, to := max(first-before, 0), min(first+after, len(lines))
	if to >= start {
		if whole := tidy(lines[min(from, start):]); len(whole) <= maxExcerpt {
			return whole
		}
	}
	return text.Truncate(tidy(lines[from:to]), share, "") + "\n…\n" + text.Tail(tidy(lines[start:]), share)
}

func tidy(lines []string) string {
	tidied := make([]string, len(lines))
	for i, line := range lines {
		line = timestamp.ReplaceAllString(strings.TrimRight(line, "\r"), "")
		tidied[i] = text.Truncate(text.Plain(line), maxLineLength, "…")
	}
	return strings.Join(tidied, "\n")
}
