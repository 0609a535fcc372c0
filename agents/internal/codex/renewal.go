package codex

import (
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/internal/lazy"
)

// tryAgain matches "try again at 8:03 PM" and "Try again at Jan 2nd, 2027 8:03 PM".
var tryAgain = lazy.Regexp(`ry again at (?:(\w{3} \d+)[a-z]{2}, (\d{4}) )?(\d+:\d\d [AP]M)`)

// renewal reads when a plan renews from an error that was written at a time.
// The CLI gives local time, and a date only if that is not today's.
func renewal(words string, written time.Time) time.Time {
	match := tryAgain().FindStringSubmatch(words)
	if match == nil {
		return time.Time{}
	}
	day := match[1] + " " + match[2]
	if match[1] == "" {
		day = written.Local().Format("Jan 2 2006")
	}
	at, err := time.ParseInLocation("Jan 2 2006 3:04 PM", day+" "+match[3], time.Local)
	// The seconds were left out.
	if at = at.Add(time.Minute); err != nil || at.Before(written) {
		return time.Time{}
	}
	return events.RetryAt(at)
}
