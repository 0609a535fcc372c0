package github

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/awake"
)

const (
	requestTimeout = time.Minute
	readAttempts   = 4
	// maxCached bounds the replies that are remembered, as each new head
	// brings addresses of its own.
	maxCached = 2000
)

// transport follows GitHub's API guidelines: one request at a time, writes spaced,
// conditional reads, and waiting out rate limits. It alone adds the token. A
// transient failure matches ErrUnavailable.
type transport struct {
	next   http.RoundTripper
	api    *url.URL
	token  string
	onWait func(Wait)
	// interval is the gap between writes, and the first pause before a retry.
	interval time.Duration

	// semaphore is held for a whole request, and guards the fields below it.
	semaphore chan struct{}
	cache     map[string]reply
	lastWrite time.Time
}

func newTransport(api *url.URL, token string, onWait func(Wait)) *transport {
	t := &transport{
		next: http.DefaultTransport, api: api, token: token, onWait: onWait, interval: time.Second,
		semaphore: make(chan struct{}, 1), cache: map[string]reply{},
	}
	if isLoopback(api) {
		t.interval = time.Millisecond
	}
	return t
}

// reply is a response that has been read whole.
type reply struct {
	status int
	header http.Header
	body   []byte
}

// readOnly is the context key that marks a POST as a GraphQL query.
type readOnly struct{}

func isRead(request *http.Request) bool {
	return request.Method == http.MethodGet || request.Context().Value(readOnly{}) != nil
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != t.api.Scheme || request.URL.Host != t.api.Host {
		return nil, fmt.Errorf("%s redirected to %s, which the token is not for: correct the remote's address", t.api.Host, request.URL.Host)
	}
	select {
	case t.semaphore <- struct{}{}:
		defer func() { <-t.semaphore }()
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
	r, err := t.sendWithRetry(request)
	if err != nil {
		return nil, err
	}
	header := r.header.Clone()
	// With these headers, go-github would fail later requests instead of waiting.
	header.Del(headerRemaining)
	header.Del(headerReset)
	return &http.Response{
		StatusCode: r.status, Status: fmt.Sprintf("%d %s", r.status, http.StatusText(r.status)),
		Header: header, Body: io.NopCloser(bytes.NewReader(r.body)), Request: request,
	}, nil
}

// sendWithRetry repeats a request that was limited, and a read that failed. A write
// that failed may have been carried out, so it is never repeated here.
func (t *transport) sendWithRetry(request *http.Request) (reply, error) {
	ctx := request.Context()
	var limits rateLimitWaits
	for failures := 0; ; {
		r, err := t.send(request)
		switch {
		case ctx.Err() != nil:
			return reply{}, ctx.Err()
		case err == nil && r.limited():
			err = limits.wait(ctx, r, t.onWait)
		case err == nil:
			return r, nil
		case !isRead(request) || failures == readAttempts-1:
			// The cause is quoted, not wrapped: its deadline is not the caller's.
			err = fmt.Errorf("%w (%s): check your network, or try again later", ErrUnavailable, err.Error())
		default:
			err = awake.Sleep(ctx, t.interval<<failures)
			failures++
		}
		if err != nil {
			return reply{}, err
		}
	}
}

// send makes one attempt. A 304 comes back as the reply that it confirms.
func (t *transport) send(original *http.Request) (reply, error) {
	if !isRead(original) {
		if err := awake.Sleep(original.Context(), time.Until(t.lastWrite.Add(t.interval))); err != nil {
			return reply{}, err
		}
		defer func() { t.lastWrite = time.Now() }()
	}
	ctx, cancel := context.WithTimeout(original.Context(), requestTimeout)
	defer cancel()
	request := original.Clone(ctx)
	request.Header.Set("Authorization", "Bearer "+t.token)
	if request.Method != http.MethodGet {
		return t.exchange(request)
	}
	address := request.URL.String()
	cached, known := t.cache[address]
	if known {
		request.Header.Set("If-None-Match", cached.header.Get("ETag"))
	}
	r, err := t.exchange(request)
	switch {
	case known && r.status == http.StatusNotModified:
		return cached, nil
	case r.status == http.StatusOK && r.header.Get("ETag") != "":
		if len(t.cache) >= maxCached {
			clear(t.cache)
		}
		t.cache[address] = r
	}
	return r, err
}

func (t *transport) exchange(request *http.Request) (r reply, err error) {
	if request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return reply{}, err
		}
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError {
		return reply{}, fmt.Errorf("it answered %d", response.StatusCode)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{}, err
	}
	return reply{status: response.StatusCode, header: response.Header, body: body}, nil
}

const (
	headerRemaining = "X-Ratelimit-Remaining"
	headerReset     = "X-Ratelimit-Reset"

	// One request waits this many times at most, and in all a little longer
	// than the hour in which the quota is renewed.
	maxWaits     = 5
	maxTotalWait = 65 * time.Minute
)

// Wait is a pause that a rate limit imposes.
type Wait struct {
	Until time.Time
	// Secondary is set where requests came too fast, and unset where the
	// hour's quota is spent.
	Secondary bool
}

func (r reply) quotaSpent() bool { return r.header.Get(headerRemaining) == "0" }

// limited reports whether a rate limit refused the request.
func (r reply) limited() bool {
	switch r.status {
	case http.StatusTooManyRequests:
		return true
	case http.StatusForbidden:
		return r.quotaSpent() || r.header.Get("Retry-After") != "" || bytes.Contains(r.body, []byte("rate limit"))
	}
	// GraphQL reports its limit with a 200.
	var answer graphReply
	return bytes.Contains(r.body, []byte("RATE_LIMIT")) && json.Unmarshal(r.body, &answer) == nil &&
		slices.ContainsFunc(answer.Errors, func(e graphError) bool { return strings.HasPrefix(e.Type, "RATE_LIMIT") })
}

// pause returns how long the reply asks to wait, after that many earlier waits.
func (r reply) pause(waits int) time.Duration {
	if seconds, err := strconv.ParseUint(r.header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	reset, err := strconv.ParseInt(r.header.Get(headerReset), 10, 64)
	if err != nil || !r.quotaSpent() {
		return time.Minute << waits
	}
	// The reset is by GitHub's clock, which this machine's may not match.
	now, err := http.ParseTime(r.header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(time.Unix(reset, 0).Sub(now), 0) + time.Second
}

// rateLimitWaits counts one request's waits for rate limits.
type rateLimitWaits struct {
	waits  int
	waited time.Duration
}

func (w *rateLimitWaits) wait(ctx context.Context, r reply, announce func(Wait)) error {
	pause := r.pause(w.waits)
	until := time.Now().Add(pause)
	if w.waits == maxWaits || pause > maxTotalWait-w.waited {
		return fmt.Errorf("%w (the token is over its rate limit): try again after %s", ErrUnavailable, until.Format(time.DateTime))
	}
	w.waits++
	w.waited += pause
	if announce != nil {
		announce(Wait{Until: until, Secondary: !r.quotaSpent()})
	}
	return awake.Sleep(ctx, pause)
}
