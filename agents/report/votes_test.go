package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints/roles"
)

const fourVotes = `- VOTE: correctness PASS confidence=0.8 — traced it
- VOTE: edge-case PASS confidence=0.7 — tried nothing and a lot
- VOTE: regression PASS confidence=0.6 — no caller
- VOTE: style PASS confidence=0.5 — tidy
`

func TestVotes(t *testing.T) {
	t.Parallel()
	const unread, stands = "for security", "for security (its FAIL stands)"
	// A form feed starts the reply to a nudge.
	for text, want := range map[string]string{
		"- VOTE: security PASS confidence=0.9 — 3 inputs tried":                    "PASS 0.9 3 inputs tried",
		"- **VOTE:** **Security** — **FAIL** (confidence 85%): a.go:3":             "FAIL 0.85 a.go:3",
		"- VOTE: security-verifier: `PASS` confidence=`.5` - hardly applies":       "PASS 0.5 hardly applies",
		"- VOTE: security PASS confidence=1":                                       "PASS 1 ",
		"- VOTE: security PASS confidence=0.8 — no FAIL here":                      "PASS 0.8 no FAIL here",
		"- VOTE: security FAIL confidence=0.9 — a.go:3\n  runs its input":          "FAIL 0.9 a.go:3 runs its input",
		"- VOTE: security PASS\f- VOTE: security PASS confidence=0.6":              "PASS 0.6 ",
		"- VOTE: security FAIL\f- VOTE: security FAIL confidence=0.6":              "FAIL 0.6 ",
		"```\nleft open\f- VOTE: security PASS confidence=0.6":                     "PASS 0.6 ",
		"- VOTE: security PASS confidence=1\n- VOTE: security FAIL confidence=0.2": "FAIL 0.2 ",
		"- VOTE: security FAIL confidence=0.9\f- VOTE: security PASS confidence=1": "FAIL 0.9 ",
		"- VOTE: security FAIL confidence=0.9\f- VOTE: security FAIL confidence=0": "FAIL 0.9 ",

		"":                                      unread,
		"- VOTE: security PASS — fine":          unread,
		"- VOTE: security PASS confidence=high": unread,
		"- VOTE: security PASS confidence=8":    unread,
		"- VOTE: security PASS confidence=0.5 - 0.9":                  unread,
		"- VOTE: security PASS or FAIL confidence=0.8":                unread,
		"- VOTE: security PASS if it is escaped, confidence=0.8":      unread,
		"- VOTE: security <verdict> confidence=<number> — <why>":      unread,
		"- VOTE: security and style PASS confidence=0.8":              unread,
		"> - VOTE: security PASS confidence=0.8":                      unread,
		"\n```\n- VOTE: security PASS confidence=0.8\n```":            unread,
		"- VOTE: security PASS confidence=1\n- VOTE: security unsure": unread,
		"- VOTE: security FAIL\f- VOTE: security PASS confidence=1":   stands,
		"- VOTE: security PASS confidence=1\n- VOTE: security FAIL":   stands,

		"\n```\n- VOTE: security FAIL confidence=0.9 — a.go:3\n```\nMore.":                     "FAIL 0.9 a.go:3",
		"\n```\n- VOTE: security FAIL confidence=0.9\n```\f- VOTE: security PASS confidence=1": "FAIL 0.9 ",
		"- VOTE: security PASS confidence=1\n\n~~~text\n- VOTE: security FAIL confidence=0.7":  "FAIL 0.7 ",
		"\n```\n- VOTE: security FAIL\n```\f- VOTE: security PASS confidence=1":                stands,
		"- VOTE: security PASS confidence=1\n\n```\n- VOTE: security <verdict>\n```":           "PASS 1 ",
		"- VOTE: security PASS confidence=1\n\n> ```\n> - VOTE: security FAIL\n> ```":          "PASS 1 ",

		"- security: FAIL confidence=0.95 — injection\f- VOTE: security PASS confidence=1":                     "FAIL 0.95 injection",
		"\n**Security: FAIL**\f- VOTE: security PASS confidence=1":                                             stands,
		"**Security:** fails closed, so no FAIL.\nFAIL security/a_test.go\n- VOTE: security PASS confidence=1": "PASS 1 ",
		"- security PASS confidence=1":                                      unread,
		"- Security fails closed here.\n- VOTE: security PASS confidence=1": "PASS 1 ",

		"- VOTE: security verdict=FAIL confidence=0.9\f- VOTE: security PASS confidence=1":                                    stands,
		"- VOTE: security <FAIL> confidence=<0.9>\f- VOTE: security PASS confidence=1":                                        stands,
		"- VOTE: FAIL security confidence=0.9\f- VOTE: security PASS confidence=1":                                            stands,
		"- VOTE: security PASS confidence=1\n- VOTE: style and security: FAIL\f- VOTE: style FAIL confidence=1":               stands,
		"- VOTE: security <PASS or FAIL> confidence=<0 to 1>\f- VOTE: security PASS confidence=1":                             "PASS 1 ",
		"- VOTE: style FAIL confidence=0.6 — security checks are copied\n- VOTE: security PASS confidence=1":                  "PASS 1 ",
		"- VOTE: style FAIL, security checks are copied\f- VOTE: style FAIL confidence=1\n- VOTE: security PASS confidence=1": "PASS 1 ",
	} {
		votes, err := report.Votes(roles.Panel(), strings.Split(fourVotes+text, "\f")...)
		if err != nil {
			if !strings.HasSuffix(err.Error(), "` "+want) {
				t.Errorf("%q: %v, want %q", text, err, want)
			}
		} else if got := fmt.Sprintf("%s %s %s", votes[2].Verdict, votes[2].Confidence, votes[2].Report); got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func TestClosingFailNeedsAFailingVote(t *testing.T) {
	t.Parallel()
	const first = "It runs its input.\n\nRESULT_lean-panel=FAIL"
	if votes, err := report.Votes(roles.Panel(), first, fourVotes+"- VOTE: security PASS confidence=1"); err == nil {
		t.Errorf("five passes take it back: %v", votes)
	}
	if _, err := report.Votes(roles.Panel(), first, fourVotes+"- VOTE: security FAIL confidence=0.9"); err != nil {
		t.Error(err)
	}
}
