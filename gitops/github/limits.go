package github

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	headerRemaining = "X-Ratelimit-Remaining"
	headerReset     = "X-Ratelimit-Reset"

	// One request waits this many times at most, and in all a little longer
	// than the hour in which the quota is renewed.
	mostWaits   = 5
	mostWaiting = 65 * time.Minute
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

// patience is what one request has spent on rate limits.
type patience struct {
	waits  int
	waited time.Duration
}

func (p *patience) wait(ctx context.Context, r reply, announce func(Wait)) error {
	pause := r.pause(p.waits)
	until := time.Now().Add(pause)
	if p.waits == mostWaits || pause > mostWaiting-p.waited {
		return fmt.Errorf("%w (the token is over its rate limit): try again after %s", ErrUnavailable, until.Format(time.DateTime))
	}
	p.waits++
	p.waited += pause
	if announce != nil {
		announce(Wait{Until: until, Secondary: !r.quotaSpent()})
	}
	return sleep(ctx, pause)
}
