package events

import (
	"net/http"
	"strconv"
	"time"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/outage"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// StatusOverloaded is an API's rate limit on everybody at once.
const StatusOverloaded = 529

// maxResetDelay is longer than any plan takes to renew.
const maxResetDelay = 366 * 24 * time.Hour

// Failure is the error on which a CLI gave up. Most pass on their provider's message
// with little structure, so that text is read too. It must never be made from a
// report, which may well mention rate limits and logins.
type Failure struct {
	// Status is the HTTP status, or zero.
	Status  int
	Message string
	// Body is the provider's answer, which is read and not shown.
	Body string
}

var (
	statusInMessage = lazy.Regexp(`(?i)(?:status:?|"code":) ?([45]\d\d)\b`)
	cannotPay       = lazy.Regexp(`(?i)insufficient[_ ](quota|balance|credits)|credit balance|out of credits|hit your spend cap|quota exceeded\. check your plan`)
	planUsedUp      = lazy.Regexp(`(?i)usage[_ ]?limit|daily quota|exhausted your|quota will reset`)
	loginRefused    = lazy.Regexp(`(?i)(invalid|incorrect|missing) (x-)?api[ _-]?key|api key (not valid|is missing|expired)|missing environment variable|not logged in|(log|sign) in again`)
	rateLimited     = lazy.Regexp(`(?i)rate[_ -]?limit|too many requests|overloaded|high demand|at capacity`)
	streamCut       = lazy.Regexp(`(?i)disconnected|socket .*closed|\bterminated\b`)
)

// Outcome classifies the failure.
func (f Failure) Outcome() calls.Outcome {
	status := f.Status
	text := f.Message + "\n" + f.Body
	if match := statusInMessage().FindStringSubmatch(f.Message); status == 0 && match != nil {
		status, _ = strconv.Atoi(match[1])
	}
	switch {
	case status == http.StatusUnauthorized, f.unpaid(), loginRefused().MatchString(text):
		return calls.LoginFailed
	case planUsedUp().MatchString(text):
		return calls.PlanUsedUp
	case status == http.StatusTooManyRequests, status == StatusOverloaded, rateLimited().MatchString(text):
		return calls.RateLimited
	case outage.IsStatus(status):
		return calls.Outage
	case status >= http.StatusBadRequest:
		return calls.Failed
	}
	if _, found := outage.Detect(text); found || streamCut().MatchString(text) {
		return calls.Outage
	}
	return calls.Failed
}

func (f Failure) unpaid() bool {
	return f.Status == http.StatusPaymentRequired || cannotPay().MatchString(f.Message+"\n"+f.Body)
}

// Explain gives the outcome and the detail of a reply, for the CLI of that name.
func (f Failure) Explain(cli, loginFix string) (calls.Outcome, string) {
	switch outcome, text := f.Outcome(), Detail(f.Message); {
	case f.unpaid():
		return outcome, cli + "'s account cannot pay (" + text + "); add credit, or " + loginFix
	case outcome == calls.LoginFailed:
		return outcome, cli + "'s login was refused (" + text + "); " + loginFix
	case outcome == calls.Failed:
		return outcome, cli + " stopped: " + text
	default:
		return outcome, text
	}
}

// RetryAt returns the time at which a limit resets, or zero if that is implausible.
func RetryAt(at time.Time) time.Time {
	if at.Unix() <= 0 || time.Until(at) > maxResetDelay {
		return time.Time{}
	}
	return at.UTC()
}

// FreeIfRefused prices a call that was rejected before it used a token. Any other
// call without tokens may have lost its count.
func FreeIfRefused(reply calls.Reply) calls.Reply {
	u := reply.Usage
	if refused := reply.Outcome == calls.LoginFailed || reply.Outcome.Limited(); refused && u.InputTokens+u.OutputTokens+u.CacheReadTokens == 0 {
		reply.Usage.CostUSD = new(0.0)
	}
	return reply
}
