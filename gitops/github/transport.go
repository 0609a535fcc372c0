package github

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

const (
	requestTimeout = time.Minute
	readAttempts   = 4
	// mostCached bounds the replies that are remembered, as each new head
	// brings addresses of its own.
	mostCached = 2000
)

// transport is GitHub's etiquette: one request at a time, writes spaced,
// conditional reads, and patience with rate limits. It alone adds the token. A
// failure that may pass is an error that matches ErrUnavailable.
type transport struct {
	next   http.RoundTripper
	api    *url.URL
	token  string
	onWait func(Wait)
	// beat is the gap between writes, and the first pause before a retry.
	beat time.Duration

	// turn is held for a whole request, and guards the fields below it.
	turn      chan struct{}
	cache     map[string]reply
	lastWrite time.Time
}

func newTransport(api *url.URL, token string, onWait func(Wait)) *transport {
	t := &transport{
		next: http.DefaultTransport, api: api, token: token, onWait: onWait, beat: time.Second,
		turn: make(chan struct{}, 1), cache: map[string]reply{},
	}
	if isLoopback(api) {
		t.beat = time.Millisecond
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
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
	r, err := t.persist(request)
	if err != nil {
		return nil, err
	}
	header := r.header.Clone()
	// With these in sight, go-github would fail later requests instead of waiting.
	header.Del(headerRemaining)
	header.Del(headerReset)
	return &http.Response{
		StatusCode: r.status, Status: fmt.Sprintf("%d %s", r.status, http.StatusText(r.status)),
		Header: header, Body: io.NopCloser(bytes.NewReader(r.body)), Request: request,
	}, nil
}

// persist repeats a request that was limited, and a read that failed. A write
// that failed may have been carried out, so it is never repeated here.
func (t *transport) persist(request *http.Request) (reply, error) {
	ctx := request.Context()
	var limits patience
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
			err = sleep(ctx, t.beat<<failures)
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
		if err := sleep(original.Context(), time.Until(t.lastWrite.Add(t.beat))); err != nil {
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
		if len(t.cache) >= mostCached {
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

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
