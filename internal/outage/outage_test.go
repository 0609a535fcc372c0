package outage

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/internal/awake"
)

var outages = []string{
	"fetch failed: ECONNRESET",
	"npm error code ECONNREFUSED\nnpm error syscall connect\nnpm error A complete log of this run can be found in: x.log",
	"npm error code E503\nnpm error 503 Service Unavailable - GET https://registry.example/left-pad",
	"npm error code EAI_AGAIN",
	" ERR_PNPM_FETCH_502  GET https://registry.example/a: Bad Gateway - 502",
	"info There appears to be trouble with your network connection. Retrying...",
	"YN0035: Response Code: 500 (Internal Server Error)",
	"error: ConnectionRefused downloading package manifest left-pad",
	"WARNING: Retrying (Retry(total=0)) after connection broken by 'NewConnectionError(x)'\nERROR: No matching distribution found for requests",
	"ResponseError('too many 503 error responses')",
	"  Caused by: error sending request for url (https://registry.example/simple/a/)",
	`go: example.com/a@v1.0.0: Get "https://proxy.example/a.mod": dial tcp: lookup proxy.example: no such host`,
	"go: example.com/a@v1.0.0: reading https://proxy.example/a.mod: 502 Bad Gateway",
	"warning: spurious network error (2 tries remaining): [6] Couldn't resolve host name",
	"failed to get successful HTTP response from `https://registry.example/config.json`, got 503",
	"[ERROR] Could not transfer artifact a:b:pom:1 from/to central: status code: 502, reason phrase: x",
	"Caused by: java.net.UnknownHostException: registry.example",
	"fatal: unable to access 'https://git.example/a.git/': The requested URL returned error: 503",
	"fatal: unable to access 'https://git.example/a.git/': Failed to connect to git.example port 443",
	"ssh: Could not resolve hostname git.example: Temporary failure in name resolution",
	"curl: (52) Empty reply from server",
	`API Error: 529 {"type":"error","error":{"type":"overloaded_error"}}`,
	"openai.APIConnectionError: Connection error.",
	"urllib.error.HTTPError: HTTP Error 503: x",
	"ConnectionResetError",
	"httpx.ConnectError: All connection attempts failed",
	"requests.exceptions.ConnectionError: HTTPSConnectionPool(host='model.example', port=443): Max retries exceeded",
	"urllib.error.URLError: <urlopen error timed out>",
	"socket.gaierror: [Errno 11001] getaddrinfo failed",
	"TypeError: terminated\n  [cause]: SocketError: other side closed",
	"upstream connect error or disconnect/reset before headers",
	`Get "https://proxy.example/a.mod": context deadline exceeded (Client.Timeout exceeded while awaiting headers)`,
	`Post "https://model.example/v1": http2: client connection lost`,
	"fatal: unable to access 'https://git.example/a.git/': OpenSSL SSL_connect: SSL_ERROR_SYSCALL in connection to git.example:443",
	"gnutls_handshake() failed: The TLS connection was non-properly terminated.",
	"Could not fetch specs from https://registry.example/ due to underlying error <too many bad responses>",
	"Error: 529 Overloaded",
	"Error: 503",
	"GET /a: 404 Not Found\nGET /b: connection reset by peer",
}

func TestDetect(t *testing.T) {
	for _, output := range outages {
		if line, found := Detect(output); !found || !strings.Contains(output, line) {
			t.Errorf("%q gives %q, %v", output, line, found)
		}
	}
	for _, output := range []string{
		"",
		"ModuleNotFoundError: No module named 'requests'",
		"sh: 1: npm: not found",
		"ERROR: No matching distribution found for no-such-package",
		"npm warn retry ECONNRESET\nnpm error code E404",
		"npm error code ERESOLVE",
		"src/a.ts:503:12 - error TS2322, and 500 more",
		"error: call of overloaded 'f(int)' is ambiguous",
		"fatal: unable to access 'https://git.example/a.git/': The requested URL returned error: 403",
		"connection broken by 'SSLError(SSLCertVerificationError(certificate verify failed))'",
		"error: 500 tests failed",
		"exit status 1",
	} {
		if line, found := Detect(output); found {
			t.Errorf("%q is taken for an outage by %q", output, line)
		}
	}
}

func FuzzDetect(f *testing.F) {
	for _, output := range outages {
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		line, found := Detect(output)
		if found != (line != "") || len(line) > maxLineBytes+len("…") || strings.Contains(line, "\n") || utf8.ValidString(output) && !utf8.ValidString(line) {
			t.Errorf("%q gives %q, %v", output, line, found)
		}
	})
}

func TestBackoffLastsTenMinutesAndFiveTries(t *testing.T) {
	for name, test := range map[string]struct {
		tryTakes time.Duration
		tries    int
	}{"quick failures": {0, 15}, "slow failures": {time.Hour, minFailures}} {
		var backoff Backoff
		now, tries := awake.Time(time.Hour), 0
		for ; !backoff.Exhausted(); tries++ {
			now += awake.Time(test.tryTakes + backoff.Failed(now))
		}
		if tries != test.tries || backoff.Elapsed() < minRetryTime {
			t.Errorf("%s: gave up after %d tries and %s", name, tries, backoff.Elapsed())
		}
	}
}
