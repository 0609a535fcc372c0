package events

import (
	"testing"

	"github.com/scrum-cli/scrum/sprints/calls"
)

func TestFailuresAreClassified(t *testing.T) {
	for failure, want := range map[Failure]calls.Outcome{
		{Status: 400, Message: "API key not valid. Please pass a valid API key."}:       calls.LoginFailed,
		{Message: "Your access token could not be refreshed. Please sign in again."}:    calls.LoginFailed,
		{Status: 429, Message: "No.", Body: `{"error":{"code":"insufficient_quota"}}`}:  calls.LoginFailed,
		{Status: 429, Message: "No.", Body: `{"error":{"type":"usage_limit_reached"}}`}: calls.PlanUsedUp,
		{Status: 429, Message: "You exceeded your current quota. Please retry in 7s."}:  calls.RateLimited,
		{Message: "Your workspace is out of credits. Add credits to continue."}:         calls.LoginFailed,
		{Message: "You hit your spend cap set in your workspace."}:                      calls.LoginFailed,
		{Message: "unexpected status 529"}:                                              calls.RateLimited,
		{Message: "stream disconnected before completion: Rate limit reached"}:          calls.RateLimited,
		{Message: "unexpected status 503 Service Unavailable"}:                          calls.Outage,
		{Status: 500, Message: "Sorry."}:                                                calls.Outage,
		{Message: "getaddrinfo ENOTFOUND api.example"}:                                  calls.Outage,
		{Status: 400, Message: "The prompt says: connection reset"}:                     calls.Failed,
		{Message: "unexpected status 404 Not Found: no model gpt-429"}:                  calls.Failed,
		{Status: 400, Message: "Unterminated string, and 401 tokens too many"}:          calls.Failed,
	} {
		if got := failure.Outcome(); got != want {
			t.Errorf("%+v is %s, want %s", failure, got, want)
		}
	}
}
