package fleet

import (
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/internal/jobtest"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
)

const keyHeader, keyFooter = "-----BEGIN " + "PRIVATE KEY-----", "-----END " + "PRIVATE KEY-----"

// tell says one line between each two heartbeats, and returns what the last of them and the parcel would carry.
func tell(t *testing.T, lines ...string) (live, whole string) {
	t.Helper()
	folder := t.TempDir()
	jobtest.Must(t, agents.Relay(folder, nil))
	feed := &transcriptFeed{secrets: &secrets.Set{}, reader: agents.Transcript(folder)}
	for _, line := range lines {
		jobtest.Must(t, agents.Relay(folder, []transcript.Entry{{Kind: transcript.Message, Text: line}}))
		_, entries, latest := feed.since(0)
		live = fmt.Sprint(entries, latest)
	}
	return live, fmt.Sprint(feed.all())
}

func TestKeyThatIsPrintedSlowlyIsRedacted(t *testing.T) {
	t.Parallel()
	var body []string
	for i := range byte(5) {
		sum := sha512.Sum384([]byte{i})
		body = append(body, base64.StdEncoding.EncodeToString(sum[:]))
	}
	key := append([]string{keyHeader}, body...)
	for _, lines := range [][]string{key, append(key, keyFooter, "done")} {
		live, whole := tell(t, lines...)
		jobtest.Contains(t, "the parcel", whole, "[redacted")
		for _, line := range body {
			if strings.Contains(live+whole, line) {
				t.Fatalf("a line of the key leaves the worker:\n%s\n%s", live, whole)
			}
		}
	}
}

func TestTranscriptGoesOnAfterAKeysHeader(t *testing.T) {
	t.Parallel()
	for _, between := range []string{keyFooter, strings.Repeat("no key ", maxKey)} {
		live, _ := tell(t, keyHeader, between, "onward")
		jobtest.Contains(t, "the heartbeat", live, "onward")
	}
}
