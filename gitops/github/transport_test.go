package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	rest "github.com/google/go-github/v60/github"
)

// wire stands in for the network, on synctest's clock. It plays its replies in
// turn and repeats the last. Each is "status|Header: value|…|body", or "hang".
type wire struct {
	replies []string
	start   time.Time
	sent    []time.Duration
	urls    []string
	bodies  []string
}

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	parts := strings.Split(w.replies[min(len(w.sent), len(w.replies)-1)], "|")
	w.sent, w.urls = append(w.sent, time.Since(w.start)), append(w.urls, request.URL.String())
	if request.Body != nil {
		body, _ := io.ReadAll(request.Body)
		w.bodies = append(w.bodies, string(body))
	}
	if parts[0] == "hang" {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	response := &http.Response{Header: http.Header{}, Body: io.NopCloser(strings.NewReader(parts[len(parts)-1]))}
	for _, header := range parts[1 : len(parts)-1] {
		name, value, _ := strings.Cut(header, ": ")
		response.Header.Set(name, value)
	}
	_, err := fmt.Sscan(parts[0], &response.StatusCode)
	return response, err
}

func wired(onWait func(Wait), replies ...string) (*Client, *wire) {
	address := &url.URL{Scheme: "https", Host: "api.invalid", Path: "/"}
	w := &wire{replies: replies, start: time.Now()}
	c := &Client{transport: newTransport(address, "secret", onWait)}
	c.transport.next = w
	c.api = rest.NewClient(&http.Client{Transport: c.transport})
	c.api.BaseURL = address
	return c, w
}

func (w *wire) wantSentAt(t *testing.T, seconds ...int) {
	t.Helper()
	var sent []int
	for _, at := range w.sent {
		sent = append(sent, int(at.Seconds()))
	}
	if diff := cmp.Diff(seconds, sent); diff != "" {
		t.Errorf("seconds at which requests went (-want +got):\n%s", diff)
	}
}

func TestWaitsAndRetries(t *testing.T) {
	const fine = "200|{}"
	// GitHub's clock says 1970 here, and the reset is ten minutes on by it.
	const spent = "X-RateLimit-Remaining: 0|X-RateLimit-Reset: 600|Date: Thu, 01 Jan 1970 00:00:00 GMT"
	for name, c := range map[string]struct {
		method  string
		replies []string
		sent    []int
		want    error
	}{
		"429 with retry-after":         {"POST", []string{"429|Retry-After: 7|", fine}, []int{0, 7}, nil},
		"retry-after before the reset": {"GET", []string{"403|Retry-After: 7|" + spent + "|", fine}, []int{0, 7}, nil},
		"403 with the quota spent":     {"GET", []string{"403|" + spent + "|", fine}, []int{0, 601}, nil},
		"GraphQL's limit in a 200":     {"POST", []string{"200|" + spent + `|{"errors":[{"type":"RATE_LIMITED"}]}`, fine}, []int{0, 601}, nil},
		"a comment about limits":       {"GET", []string{`200|{"body":"RATE_LIMITED, rate limit"}`}, []int{0}, nil},
		"a limit that names no time":   {"GET", []string{"403|a secondary rate limit"}, []int{0, 60, 180, 420, 900, 1860}, ErrUnavailable},
		"a wait past the bound":        {"GET", []string{"429|Retry-After: 86400|"}, []int{0}, ErrUnavailable},
		"a read that fails once":       {"GET", []string{"502|", fine}, []int{0, 1}, nil},
		"a read that hangs once":       {"GET", []string{"hang", fine}, []int{0, 61}, nil},
		"a read that keeps failing":    {"GET", []string{"500|"}, []int{0, 1, 3, 7}, ErrUnavailable},
		"a write that fails":           {"POST", []string{"502|", fine}, []int{0}, ErrUnavailable},
		"a write that hangs":           {"PUT", []string{"hang", fine}, []int{0}, ErrUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, w := wired(nil, c.replies...)
				_, err := client.call(t.Context(), c.method, "x", "body", nil)
				if !errors.Is(err, c.want) || errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("error = %v, want %v", err, c.want)
				}
				w.wantSentAt(t, c.sent...)
				if last := w.bodies[len(w.bodies)-1]; last != w.bodies[0] {
					t.Errorf("the request was repeated with the body %q", last)
				}
			})
		})
	}
}

func TestTheLastOfTheQuotaDoesNotFailTheNextRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spent := fmt.Sprintf("|X-RateLimit-Remaining: 0|X-RateLimit-Reset: %d|{}", time.Now().Unix()+99)
		var waits []Wait
		client, w := wired(func(wait Wait) { waits = append(waits, wait) }, "200"+spent, "403"+spent, "200|{}")
		for range 2 {
			if _, err := client.call(t.Context(), "GET", "x", nil, nil); err != nil {
				t.Fatal(err)
			}
		}
		w.wantSentAt(t, 0, 0, 100)
		if diff := cmp.Diff([]Wait{{Until: w.start.Add(100 * time.Second)}}, waits); diff != "" {
			t.Errorf("waits (-want +got):\n%s", diff)
		}
	})
}

func TestAWaitHoldsOthersBackAndEachCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, w := wired(nil, "429|Retry-After: 600|")
		var callers sync.WaitGroup
		for _, timeout := range []time.Duration{time.Minute, time.Second} {
			callers.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), timeout)
				defer cancel()
				if _, err := client.call(ctx, "GET", "x", nil, nil); !errors.Is(err, context.DeadlineExceeded) || time.Since(w.start) != timeout {
					t.Errorf("error = %v after %s, want the deadline after %s", err, time.Since(w.start), timeout)
				}
			})
			synctest.Wait()
		}
		callers.Wait()
		w.wantSentAt(t, 0)
	})
}

func TestWritesAreSpacedAndQueriesAreNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, w := wired(nil, "200|{}")
		for _, operation := range []string{resolveMutation, viewerQuery, resolveMutation, resolveMutation} {
			if err := client.graph(t.Context(), operation, variables{}, nil); err != nil {
				t.Fatal(err)
			}
		}
		w.wantSentAt(t, 0, 0, 1, 2)
		if w.urls[0] != "https://api.invalid/graphql" {
			t.Errorf("GraphQL went to %s", w.urls[0])
		}
	})
}

func TestARedirectIsFollowedOnlyOnTheTokensHost(t *testing.T) {
	for target, requests := range map[string]int{"https://api.invalid/y": 2, "https://other.invalid/y": 1, "http://api.invalid/y": 1} {
		client, w := wired(nil, "301|Location: "+target+"|", "200|{}")
		_, err := client.call(t.Context(), "GET", "x", nil, nil)
		if len(w.sent) != requests || (err == nil) != (requests == 2) {
			t.Errorf("to %s: sent %q, error = %v", target, w.urls, err)
		}
	}
}

func TestAnUnreadablePermissionCountsAsNone(t *testing.T) {
	for _, reply := range []string{"403|{}", "404|{}", `200|{"permission":"none"}`, "200|{}"} {
		client, _ := wired(nil, reply)
		if author, err := client.author(t.Context(), &rest.User{Login: new("someone")}, authors{}); author.MaySteer || err != nil {
			t.Errorf("after %s: author = %+v, %v", reply, author, err)
		}
	}
}

func TestDetailsAreReadAgainAfterTenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, w := wired(nil, "200|{}")
		for range 12 {
			if _, err := client.detailsOf(t.Context(), PullRequest{Number: 1}, conversation{}); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Minute)
		}
		w.wantSentAt(t, 0, 600)
	})
}
