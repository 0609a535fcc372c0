package opencode

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/calls"
)

func TestSilentWaitIsSeenInTheLog(t *testing.T) {
	logged := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	for _, test := range []struct {
		text      string
		lastEvent time.Duration
		linger    time.Duration
		outcome   calls.Outcome
	}{
		{"The usage limit has been reached", -time.Second, events.Linger, calls.PlanUsedUp},
		{`"Rate limit" exceeded`, -time.Second, maxRateLimitWait, calls.RateLimited},
		{"rate limit exceeded", time.Second, 0, ""},
		{"ECONNRESET", -time.Second, 0, ""},
	} {
		dir := t.TempDir()
		line := fmt.Sprintf("timestamp=%s level=ERROR message=\"stream error\" agent=build error.error=%q\n", logged.Format(time.RFC3339), test.text)
		if err := os.WriteFile(process.StderrPath(dir), []byte(line), 0o600); err != nil {
			t.Fatal(err)
		}
		s := newStream(dir, "")
		s.apply(event{Type: "text", UnixMilli: logged.Add(test.lastEvent).UnixMilli()})
		if state, reply := s.State(), s.reply(process.Lingered); state.Linger != test.linger || reply.Outcome != test.outcome {
			t.Errorf("%+v: %+v, %+v", test, state, reply)
		}
	}
}
