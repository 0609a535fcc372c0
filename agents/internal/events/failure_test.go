package events

import (
	"testing"

	"github.com/scrum-cli/scrum/sprints"
)

func TestFailuresAreSorted(t *testing.T) {
	for failure, want := range map[Failure]sprints.Outcome{
		{Status: 400, Words: "API key not valid. Please pass a valid API key."}:       sprints.LoginFailed,
		{Words: "Your access token could not be refreshed. Please sign in again."}:    sprints.LoginFailed,
		{Status: 429, Words: "No.", Body: `{"error":{"code":"insufficient_quota"}}`}:  sprints.LoginFailed,
		{Status: 429, Words: "No.", Body: `{"error":{"type":"usage_limit_reached"}}`}: sprints.PlanUsedUp,
		{Status: 429, Words: "You exceeded your current quota. Please retry in 7s."}:  sprints.RateLimited,
		{Words: "Your workspace is out of credits. Add credits to continue."}:         sprints.LoginFailed,
		{Words: "You hit your spend cap set in your workspace."}:                      sprints.LoginFailed,
		{Words: "unexpected status 529"}:                                              sprints.RateLimited,
		{Words: "stream disconnected before completion: Rate limit reached"}:          sprints.RateLimited,
		{Words: "unexpected status 503 Service Unavailable"}:                          sprints.Outage,
		{Status: 500, Words: "Sorry."}:                                                sprints.Outage,
		{Words: "getaddrinfo ENOTFOUND api.example"}:                                  sprints.Outage,
		{Status: 400, Words: "The prompt says: connection reset"}:                     sprints.Failed,
		{Words: "unexpected status 404 Not Found: no model gpt-429"}:                  sprints.Failed,
		{Status: 400, Words: "Unterminated string, and 401 tokens too many"}:          sprints.Failed,
	} {
		if got := failure.Outcome(); got != want {
			t.Errorf("%+v is %s, want %s", failure, got, want)
		}
	}
}
