package claude

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/internal/outage"
	"github.com/scrum-cli/scrum/sprints/calls"
)

const loginRefused = "Claude Code's login was refused; " + loginFix

func (s *stream) onResult(e event) {
	s.last = &e
	s.meter.settle(e.result, s.resumed)
	clear(s.tools)
	for _, d := range e.Denials {
		s.refused.Add(d.Tool, d.Input.Subject())
	}
	if e.IsError {
		return
	}
	// A background task that ends starts another turn, whose few words must
	// not displace the report.
	s.report = events.Report(s.report + "\n\n" + e.Text)
	_, err := report.Closing(s.report, s.signature)
	s.closed = err == nil
}

// Usage implements adapter.Meter.
func (s *stream) Usage() calls.Usage { return s.usage(s.last == nil) }

func (s *stream) usage(inFlight bool) calls.Usage {
	usage := s.meter.usage(inFlight)
	if s.flatRate && s.charged {
		usage.Billing = calls.Metered
	}
	return usage
}

// reply takes the outcome from structured fields alone: a report may well speak
// of rate limits and logins.
func (s *stream) reply(ending process.Ending) calls.Reply {
	inFlight := s.session != "" && s.last == nil && ending != process.Exited && s.trouble.status == 0
	reply := calls.Reply{
		Report:       s.report,
		Usage:        s.usage(inFlight),
		Refused:      s.refused,
		Conversation: s.session,
	}
	reply.Outcome, reply.Detail = s.outcome(ending)
	if reply.Outcome.Limited() {
		reply.RetryAt = s.trouble.liftsAt(s.last.WrittenAt)
	}
	return reply
}

func (s *stream) outcome(ending process.Ending) (calls.Outcome, string) {
	r := s.last
	switch {
	case r != nil && !r.IsError, s.closed:
		return calls.Replied, ""
	case s.loginFailed():
		return calls.LoginFailed, loginRefused
	case s.trouble.unreachable() && (ending == process.TimedOut || ending == process.WentIdle):
		return calls.Outage, "Claude Code was still retrying its API when its time was up"
	case r == nil:
		return "", ""
	case strings.HasPrefix(r.TerminalReason, "aborted") && ending != process.Exited:
		// The signal was ours, and the ending says why it was sent.
		return "", ""
	case strings.HasPrefix(r.TerminalReason, "aborted"):
		return calls.Interrupted, "Claude Code was interrupted by a signal"
	}
	words := events.Detail(cmp.Or(r.Text, strings.Join(r.Errors, "; "), r.TerminalReason, r.Subtype))
	switch {
	case r.Subtype == "error_max_budget_usd":
		return calls.OverLimit, words
	case r.Subtype == "error_max_turns":
		return calls.OutOfTurns, words
	case s.trouble.class == authenticationFailed, r.APIErrorStatus == http.StatusUnauthorized:
		return calls.LoginFailed, loginRefused
	case s.trouble.class == cloudCredentialError, r.APIError == string(cloudCredentialError):
		return calls.LoginFailed, "Claude Code's cloud credentials were refused (" + words + "); renew them with your cloud's own command"
	case s.trouble.class == billingError:
		return calls.LoginFailed, "Claude Code's account cannot pay (" + words + "); add credit, or run `claude auth login` for another"
	case r.APIError == "connection_failed":
		return calls.Outage, words
	case r.APIError == "usage_limit_reached", !s.trouble.resetsAt.IsZero():
		return calls.PlanUsedUp, words
	case s.trouble.rateLimited(), r.APIErrorStatus == http.StatusTooManyRequests:
		return calls.RateLimited, words
	case outage.IsStatus(r.APIErrorStatus), r.APIErrorStatus == 0 && s.trouble.unreachable():
		return calls.Outage, words
	}
	if _, found := outage.Sign(words); found && r.APIErrorStatus == 0 {
		return calls.Outage, words
	}
	return calls.Failed, "Claude Code stopped: " + words
}
