package fakehub

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// FaultKind is a way for a request to go wrong.
type FaultKind string

// The kinds of fault. The limits ask for a wait of one second.
const (
	// TooManyRequests is a 429.
	TooManyRequests FaultKind = "429"
	// SecondaryLimit is a 403 with Retry-After.
	SecondaryLimit FaultKind = "secondary-limit"
	// QuotaSpent is a 403 with nothing remaining, or GraphQL's error in a 200.
	QuotaSpent FaultKind = "quota-spent"
	// ServerError is a 502.
	ServerError FaultKind = "502"
	// LostReply carries the request out, and drops the connection.
	LostReply FaultKind = "lost-reply"
	// BaseModified is the 405 of a merge that lost a race for the base.
	BaseModified FaultKind = "base-modified"
)

// Fault makes future requests fail.
type Fault struct {
	Kind FaultKind
	// On is a part of the [Request.Line] to match. Empty is any call of the API.
	On string
	// Times is how many requests it affects, and at least one.
	Times int
}

// Inject adds a fault for future requests. Faults apply in the order added.
func (h *Hub) Inject(fault Fault) {
	defer h.lock()()
	fault.Times = max(fault.Times, 1)
	h.faults = append(h.faults, &fault)
}

// UnusedFaults returns the faults that have not been triggered, so that a script can
// tell that it tested what it meant to.
func (h *Hub) UnusedFaults() []Fault {
	defer h.lock()()
	var left []Fault
	for _, fault := range h.faults {
		if fault.Times > 0 {
			left = append(left, *fault)
		}
	}
	return left
}

func (h *Hub) takeFault(line string) FaultKind {
	for _, fault := range h.faults {
		if fault.Times > 0 && strings.Contains(line, fault.On) && (fault.On != "" || !strings.HasPrefix(line, "git ")) {
			fault.Times--
			return fault.Kind
		}
	}
	return ""
}

// refuse answers in place of the handler, and reports whether it did.
func (t FaultKind) refuse(w http.ResponseWriter, r *http.Request) bool {
	var a answer
	switch t {
	case TooManyRequests:
		w.Header().Set("Retry-After", "1")
		a = refuse(http.StatusTooManyRequests, "Too many requests")
	case SecondaryLimit:
		w.Header().Set("Retry-After", "1")
		a = refuse(http.StatusForbidden, "You have exceeded a secondary rate limit.")
	case QuotaSpent:
		w.Header().Set("X-Ratelimit-Remaining", "0")
		w.Header().Set("X-Ratelimit-Reset", strconv.FormatInt(time.Now().Unix(), 10))
		a = refuse(http.StatusForbidden, "API rate limit exceeded")
		if r.URL.Path == graphPath {
			a = graphError("RATE_LIMITED", "API rate limit exceeded")
		}
	case ServerError:
		a = refuse(http.StatusBadGateway, "Server Error")
	case BaseModified:
		a = refuse(http.StatusMethodNotAllowed, "Base branch was modified. Review and try the merge again.")
	default:
		return false
	}
	a.write(w)
	return true
}
