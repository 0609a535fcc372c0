// Package outage recognises a failure that comes from the network or from a
// service that is down, and says how long to wait for it to pass.
package outage

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/text"
)

const (
	// busyStatus matches the statuses of IsStatus, and 429.
	busyStatus = `(?:408|429|50[0234]|52\d)`
	// beforeStatus tells an HTTP status from any other number.
	beforeStatus = `(?:\bhttp(?:/[\d.]+)?(?: error)?|\bstatus(?:[ _]?code)?|\b(?:response|error) code|\bapi error|returned error|\bgot|"code"|"status")[:= (]+`
)

// transient matches how runtimes, package managers, git and the APIs of models
// report a network or service failure.
var transient = anyOf(
	// The codes are upper case, since ModuleNotFoundError holds one too.
	`(?-i:\b(?:ECONN(?:RESET|REFUSED|ABORTED)|E(?:SOCKET)?TIMEDOUT|ENOTFOUND|EAI_AGAIN|E(?:HOST|NET)UNREACH|ENETDOWN)\b)`,
	`(?-i:\b(?:ERR_SOCKET_TIMEOUT|UND_ERR_(?:SOCKET|\w+_TIMEOUT)|ERR_PNPM_META_FETCH_FAIL)\b)`,
	`(?-i:\b(?:E|ERR_PNPM_FETCH_)`+busyStatus+`\b)`,

	// Names
	`could(?: not|n't) resolve (?:host|proxy)|temporary failure (?:in name resolution|resolving)|name or service not known`,
	`no such host|unknown ?host|nodename nor servname|dns error|server misbehaving|failed to (?:lookup address|resolve address)`,
	`getaddrinfo failed|dns resolution failed`,

	// Connections
	`connection (?:was |has been )?(?:reset|refused|dropped|closed|failed|aborted|broken|timed out|error)`,
	`(?:cannot|can't|could not|couldn't|unable to|failed to) connect|failed to establish a new connection`,
	`network is (?:unreachable|down)|no route to host|network (?:error|timeout|connection|connectivity)|waiting for network`,
	`(?:i/o|handshake) timeout|(?:read|connect|request|operation) timed out|timeout was reached`,
	`fetch failed|socket hang up|socket connection was closed|premature close|error sending request`,
	`stream disconnected|server disconnected|empty reply from server|remote end (?:hung up|closed)|early EOF|RPC failed`,
	`(?:Get|Post|read) "https?://[^"]*": (?:unexpected )?EOF`,
	`\b(?:API|New)Connection(?:Error|Refused)|\bAPITimeoutError|\b(?:Read|Connect)Timeout(?:Error)?\b|\bConnectionRefused\b|IncompleteRead|RemoteDisconnected`,
	`\bConnection(?:Reset|Aborted|Refused)Error|\bexceptions\.ConnectionError|\bhttpx\.(?:Connect|Read|RemoteProtocol)Error|urlopen error timed out`,
	`other side closed|connection lost|upstream connect error|Client\.Timeout exceeded|SSL_ERROR_SYSCALL|non-properly terminated`,

	// Servers
	beforeStatus+busyStatus+`\b`,
	`\b`+busyStatus+` (?:server error|error responses|overloaded|unavailable)|^\W*error: `+busyStatus+`\W*$|too many bad responses`,
	`internal server error|bad gateway|service (?:temporarily )?unavailable|gateway time-?out|too many requests`,
	`\b(?:server|overloaded)_error\b|\b(?:is|are) (?:currently )?overloaded|^\W*overloaded\W*$`,
)

// permanent matches an answer from a service that is up, which waiting will not change.
var permanent = anyOf(
	`(?-i:\b(?:E40[134]|ERR_PNPM_FETCH_40[134]|ETARGET|ERESOLVE|EINTEGRITY)\b)`,
	beforeStatus+`40[0134]\b`,
	`\b40[134] (?:unauthorized|forbidden|not found)`,
	`certificate (?:verify failed|has expired|signed by unknown)|self[- ]signed certificate|CERTIFICATE_VERIFY_FAILED`,
	`authentication failed|permission denied \(publickey|repository not found|invalid (?:x-)?api[ _-]?key`,
)

func anyOf(patterns ...string) func() *regexp.Regexp {
	return lazy.Regexp(`(?i)` + strings.Join(patterns, "|"))
}

// maxLineBytes bounds the line that is returned.
const maxLineBytes = 300

// Detect returns the last line in a failed program's output that reports an outage.
// There is none if a permanent error follows, since the program then reached the
// service.
func Detect(output string) (line string, found bool) {
	for candidate := range strings.Lines(output) {
		switch candidate = strings.TrimSpace(candidate); {
		case permanent().MatchString(candidate):
			line = ""
		case transient().MatchString(candidate):
			line = candidate
		}
	}
	if len(line) > maxLineBytes {
		line = text.Head(line, maxLineBytes) + "…"
	}
	return line, line != ""
}

// IsStatus reports whether an HTTP status means that the server is temporarily failing.
func IsStatus(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	// Proxies use these for a server that they cannot reach.
	return status >= 520 && status <= 529
}

const (
	// minRetryTime is how long an outage is waited out, at least.
	minRetryTime = 10 * time.Minute
	// minFailures gives several tries to a job that takes minutes to fail.
	minFailures = 5

	firstWait = 2 * time.Second
	maxWait   = time.Minute
)

// Backoff paces the retries of one job through one outage. The zero value is ready for use.
type Backoff struct {
	failures    int
	first, last awake.Time
}

// Failed records a failure, and returns how long to wait before the next try.
func (b *Backoff) Failed(now awake.Time) time.Duration {
	if b.failures == 0 {
		b.first = now
	}
	wait := min(firstWait<<min(b.failures, 10), maxWait)
	b.failures++
	b.last = now
	return wait
}

// Elapsed is the time from the first failure to the latest.
func (b Backoff) Elapsed() time.Duration { return b.last.Sub(b.first) }

// Exhausted reports whether it is time to give up.
func (b Backoff) Exhausted() bool { return b.failures >= minFailures && b.Elapsed() >= minRetryTime }
