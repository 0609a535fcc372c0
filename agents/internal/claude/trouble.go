package claude

import (
	"net/http"
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/internal/outage"
)

// apiTrouble is what the stream has said of an API error.
type apiTrouble struct {
	class   errorClass
	status  int
	attempt int
	// delay is the wait that the CLI last announced, which ends at retryAt.
	delay   time.Duration
	retryAt time.Time
	// resetsAt is when a plan that is used up can be used again.
	resetsAt time.Time
}

func (t apiTrouble) rateLimited() bool {
	return t.class == rateLimit || t.status == http.StatusTooManyRequests || t.status == events.StatusOverloaded
}

// unreachable reports whether the API is down. A retry with no status got no answer at all.
func (t apiTrouble) unreachable() bool {
	unanswered := t.attempt > 0 && t.status == 0 && t.class != authenticationFailed
	return !t.rateLimited() && (t.class == serverError || outage.IsStatus(t.status) || unanswered)
}

// liftsAt is when to try again after giving up. It is zero if nothing was said,
// or nothing that can be believed.
func (t apiTrouble) liftsAt(gaveUp time.Time) time.Time {
	at := t.resetsAt
	if at.IsZero() && t.delay > 0 && !gaveUp.IsZero() {
		at = gaveUp.Add(t.delay)
	}
	return events.RetryAt(at)
}
